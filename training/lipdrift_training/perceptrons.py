"""Ma and Ji's EM training of two-layer networks (1998), whose equation numbers are cited here.

Pretend that the hidden layer has noisy targets z, which lie near its outputs (2) and from which
the output's target follows (3). The E-step shares the output's error out among the z. The M-step
then has no layers left: each unit is fitted to its own target, alone. The mean-field
approximation (17) unfolds a recurrent network into this form, with the last z as further inputs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.numeric.checks import at_least, finite
from lipdrift.numeric.compiled import kernel
from lipdrift.perceptrons import Perceptron, sequence_starts

__all__ = ["Fit", "Precisions", "fit"]

_DAMPING = 1e-4  # of the Gauss-Newton step, for each row
_HALVINGS = 8


@dataclass(frozen=True)
class Precisions:
    """How tightly the model ties its layers together.

    Attributes:
        hidden: lambda_1, between the hidden outputs and their targets (2).
        output: lambda_2, between the output and its target (3).
    """

    hidden: float
    output: float

    def __post_init__(self) -> None:
        if not (0 < self.hidden < np.inf and 0 < self.output < np.inf):
            raise LipdriftError(f"precisions must be above 0, not {self.hidden}, {self.output}")

    def shares(self, output_weights: Floats) -> Floats:
        """(hidden,) how far each hidden target moves for a unit of output error (6)."""
        total = self.hidden + self.output * (output_weights @ output_weights)
        return np.asarray(self.output * output_weights / total)

    def covariance(self, output_weights: Floats) -> Floats:
        """(hidden, hidden) Sigma, the posterior covariance of the hidden targets (5)."""
        explained = np.outer(self.shares(output_weights), output_weights)
        return (np.eye(len(output_weights)) - explained) / (2 * self.hidden)


FEEDFORWARD = Precisions(30.0, 300.0)
RECURRENT = Precisions(1e4, 100.0)


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained network, and how training went.

    Attributes:
        network: The network of the iteration with the least error.
        errors: (iterations + 1,) the mean squared error of a free run, at the start and after
            each iteration.
    """

    network: Perceptron
    errors: Floats


def fit(
    inputs: ArrayLike,
    targets: ArrayLike,
    rng: np.random.Generator,
    *,
    hidden: int = 10,
    recurrent: bool = False,
    lengths: Sequence[int] | None = None,
    iterations: int = 200,
    precisions: Precisions | None = None,
    start: Perceptron | None = None,
) -> Fit:
    """Train a network to map (rows, inputs) to (rows,) targets, both in any units.

    Args:
        lengths: The lengths of the sequences that the rows form, if there are several.
        precisions: Those for the standardised data, if not the defaults.
        start: Go on from this network, with its hidden units, instead of from random weights.
            A feedforward fit is a good start for a recurrent one.
    """
    at_least(1, hidden=hidden)
    at_least(0, iterations=iterations)
    if start is not None:
        start.check()
    x = finite("the inputs", inputs, (None, None if start is None else len(start.input_weights)))
    t = finite("the targets", targets, (len(x),))
    at_least(2, rows=len(x))
    starts = sequence_starts(len(x), lengths)
    origin, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
    level, size = float(t.mean()), float(t.std()) or 1.0
    x, t = (x - origin) / scale, (t - level) / size

    if start is None:
        network = random_network(x.shape[1], hidden, recurrent, rng)
    else:
        network = _rescaled(start, -origin / scale, 1 / scale, -level / size, 1 / size)
        if recurrent and network.recurrent_weights is None:
            network = replace(network, recurrent_weights=np.zeros(2 * network.hidden_bias.shape))
    recurrent = network.recurrent_weights is not None
    precisions = precisions or (RECURRENT if recurrent else FEEDFORWARD)
    best, errors = network, [free_error(network, x, t, starts)]
    for _ in range(iterations):
        network = em_step(network, x, t, starts, precisions)
        # The hidden targets contain the label, and the recurrent E-step ignores later labels.
        # So only a free run shows how good a network is, and it does not always improve.
        error = free_error(network, x, t, starts)
        if error < min(errors):
            best = network
        errors.append(error)
    return Fit(_rescaled(best, origin, scale, level, size), np.array(errors) * size**2)


def _rescaled(
    network: Perceptron, origin: Floats, scale: Floats, level: float, size: float
) -> Perceptron:
    """The same network for inputs origin + scale x and outputs level + size y."""
    return replace(
        network,
        input_weights=network.input_weights / scale[:, None],
        hidden_bias=network.hidden_bias - (origin / scale) @ network.input_weights,
        output_weights=network.output_weights * size,
        output_bias=network.output_bias * size + level,
    )


def random_network(
    inputs: int, hidden: int, recurrent: bool, rng: np.random.Generator
) -> Perceptron:
    """A starting point for standardised data, with no unit saturated."""

    def draw(*shape: int) -> Floats:
        return rng.normal(0, 0.5 / math.sqrt(max(shape[0], 1)), shape)

    feedback = draw(hidden, hidden) if recurrent else None
    return Perceptron(draw(inputs, hidden), rng.normal(0, 0.5, hidden), draw(hidden), 0.0, feedback)


def free_error(network: Perceptron, inputs: Floats, targets: Floats, starts: Bools) -> float:
    """The mean squared error of a network that is never shown its targets."""
    return float(np.mean((network.output(network.run(inputs, starts)) - targets) ** 2))


def em_step(
    network: Perceptron, inputs: Floats, targets: Floats, starts: Bools, precisions: Precisions
) -> Perceptron:
    """One E-step and one M-step."""
    wanted = expected_targets(network, inputs, targets, starts, precisions)
    width, ones = inputs.shape[1], np.ones((len(inputs), 1))
    columns, rows = [inputs, ones], [network.input_weights, network.hidden_bias[None]]
    if network.recurrent_weights is not None:
        columns.append(np.where(starts[:, None], 0.0, np.roll(wanted, 1, axis=0)))
        rows.append(network.recurrent_weights)
    first = _fit_units(np.hstack(columns), wanted, np.vstack(rows))

    # Equation 23. The term E_p acts as a ridge on the weights, but not on the bias.
    design = np.hstack([wanted, ones])
    normal = design.T @ design
    normal[:-1, :-1] += len(inputs) * precisions.covariance(network.output_weights)
    second = np.linalg.solve(normal, design.T @ targets)
    feedback = None if network.recurrent_weights is None else first[width + 1 :]
    return Perceptron(first[:width], first[width], second[:-1], second[-1], feedback)


def expected_targets(
    network: Perceptron, inputs: Floats, targets: Floats, starts: Bools, precisions: Precisions
) -> Floats:
    """(rows, hidden) the expected hidden targets: equation 6, or 18 and 19 if recurrent."""
    shares = precisions.shares(network.output_weights)
    if network.recurrent_weights is None:
        hidden = network.run(inputs, starts)
        return hidden + np.outer(targets - network.output(hidden), shares)
    return _mean_field(
        inputs @ network.input_weights + network.hidden_bias,
        network.recurrent_weights,
        network.output_weights,
        shares,
        targets - network.output_bias,
        starts,
    )


@kernel
def _mean_field(
    drive: Floats, recurrent: Floats, output: Floats, shares: Floats, targets: Floats, starts: Bools
) -> Floats:
    rows, units = drive.shape
    wanted = drive.copy()
    for n in range(rows):
        if not starts[n]:
            for i in range(units):
                for j in range(units):
                    wanted[n, j] += wanted[n - 1, i] * recurrent[i, j]
        error = targets[n]
        for j in range(units):
            wanted[n, j] = math.tanh(wanted[n, j])
            error -= wanted[n, j] * output[j]
        for j in range(units):
            wanted[n, j] += shares[j] * error
    return wanted


def _fit_units(design: Floats, wanted: Floats, weights: Floats) -> Floats:
    """Equation 22: a weighted linear regression for each unit, shortened until it does no harm."""
    outputs = np.tanh(design @ weights)
    slopes, misses = 1 - outputs**2, wanted - outputs
    jacobians = (design * slope[:, None] for slope in slopes.T)
    normal = np.stack([jacobian.T @ jacobian for jacobian in jacobians])
    normal += _DAMPING * len(design) * np.eye(len(weights))
    change = np.linalg.solve(normal, ((slopes * misses).T @ design)[..., None])[..., 0].T
    before = (misses**2).sum(axis=0)
    for _ in range(_HALVINGS):
        worse = ((wanted - np.tanh(design @ (weights + change))) ** 2).sum(axis=0) > before
        if not worse.any():
            break
        change[:, worse] /= 2
    return weights + np.where(worse, 0.0, change)
