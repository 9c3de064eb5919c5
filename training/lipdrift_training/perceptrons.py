"""Ma and Ji's EM training of two-layer networks (1998), whose equation numbers are cited here.

The model gives the hidden layer unseen targets z. They are Gaussian around its outputs (2), and
the label is Gaussian around w2 . z (3). The E-step moves each z by a share of the output's error.
The M-step fits each unit to its own target, apart from all others. The mean-field approximation
(17) unfolds a recurrent network into this form, with the previous z as further inputs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.numeric.checks import at_least, finite
from lipdrift.perceptrons import Perceptron, recur, sequence_starts

__all__ = ["Fit", "Precisions", "fit"]

# Both are set by hand, for standardised data.
_DAMPING = 1e-4  # of the Gauss-Newton step, for each row
_HALVINGS = 8  # of a step that raises a unit's error, before it is dropped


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


# The defaults for standardised data, set by hand. The paper gives no values.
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
    """The mean squared error of a free run, in which the network never sees a label."""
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
    drive = inputs @ network.input_weights + network.hidden_bias
    if (feedback := network.recurrent_weights) is None:
        hidden = np.tanh(drive)
    else:
        # The network feeds back z = h + (t - y) shares, which is linear in h and in t. So this is
        # a free run with other recurrent weights, and with the previous label as one more input.
        pull = shares @ feedback
        drive += np.outer(np.where(starts, 0.0, np.roll(targets, 1) - network.output_bias), pull)
        hidden = recur(drive, feedback - np.outer(network.output_weights, pull), starts)
    return np.asarray(hidden + np.outer(targets - network.output(hidden), shares))


def _fit_units(design: Floats, wanted: Floats, weights: Floats) -> Floats:
    """Equation 22: one Gauss-Newton step for each unit, halved until its error does not rise."""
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
