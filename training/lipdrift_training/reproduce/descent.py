"""The baselines for Ma and Ji's EM: full-batch gradient descent and Adam, by backpropagation."""

from collections.abc import Callable, Iterator

import numpy as np

from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.numeric.compiled import kernel
from lipdrift.perceptrons import Perceptron
from lipdrift_training.adam import Adam


def flatten(network: Perceptron) -> Floats:
    """Every weight, in one vector."""
    parts = [network.input_weights, network.hidden_bias, network.output_weights]
    feedback = [] if network.recurrent_weights is None else [network.recurrent_weights]
    return np.concatenate([*parts, [network.output_bias], *feedback], axis=None)


def unflatten(values: Floats, like: Perceptron) -> Perceptron:
    """The inverse of `flatten`."""
    inputs, units = like.input_weights.shape
    last = (inputs + 2) * units
    rows = values[:last].reshape(-1, units)
    feedback = None if like.recurrent_weights is None else values[last + 1 :].reshape(units, units)
    return Perceptron(rows[:-2], rows[-2], rows[-1], values[last], feedback)


def error_gradient(network: Perceptron, inputs: Floats, targets: Floats, starts: Bools) -> Floats:
    """The flat gradient of the mean squared error, through time if the network is recurrent."""
    hidden = network.run(inputs, starts)
    misses = 2 * (network.output(hidden) - targets) / len(targets)
    deltas = np.outer(misses, network.output_weights)
    if network.recurrent_weights is None:
        deltas *= 1 - hidden**2
        feedback = []
    else:
        _through_time(deltas, hidden, network.recurrent_weights, starts)
        feedback = [hidden[:-1].T @ (deltas * ~starts[:, None])[1:]]
    parts = [inputs.T @ deltas, deltas.sum(axis=0), misses @ hidden, [misses.sum()]]
    return np.concatenate([*parts, *feedback], axis=None)


def descend(
    network: Perceptron,
    inputs: Floats,
    targets: Floats,
    starts: Bools,
    rate: float,
    direction: Callable[[Floats], Floats] = lambda gradient: gradient,
) -> Iterator[Perceptron]:
    """The networks after each step against `direction(gradient)`, without end."""
    values = flatten(network)
    while True:
        values = values - rate * direction(error_gradient(network, inputs, targets, starts))
        yield (network := unflatten(values, network))


def adam(
    network: Perceptron, inputs: Floats, targets: Floats, starts: Bools, rate: float
) -> Iterator[Perceptron]:
    """The same with Kingma and Ba's Adam."""
    return descend(network, inputs, targets, starts, rate, Adam().direction)


@kernel
def _through_time(deltas: Floats, hidden: Floats, recurrent: Floats, starts: Bools) -> None:
    """Turn derivatives by the hidden outputs into total derivatives by their drives, in place."""
    rows, units = deltas.shape
    for n in range(rows - 1, -1, -1):
        for j in range(units):
            deltas[n, j] *= 1 - hidden[n, j] ** 2
        if not starts[n]:
            for i in range(units):
                for j in range(units):
                    deltas[n - 1, i] += recurrent[i, j] * deltas[n, j]
