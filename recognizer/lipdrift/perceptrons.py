"""Two-layer networks, feedforward or recurrent.

These are the networks of Ma and Ji, "A Unified Approach on Fast Training of Feedforward and
Recurrent Networks Using EM Algorithm" (1998), section II:

    h(n+1) = tanh(x(n) W1 + h(n) W3 + bias),    y(n+1) = h(n+1) . w2 + bias.

Row n of every array here holds x(n) or the h(n+1) and y(n+1) that follow from it. Learning is in
`lipdrift_training.perceptrons`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.numeric.checks import finite
from lipdrift.numeric.compiled import kernel

__all__ = ["Perceptron", "predict"]


@dataclass(frozen=True, eq=False)
class Perceptron:
    """One layer of tanh units and one linear output.

    Attributes:
        input_weights: (inputs, hidden) W1.
        hidden_bias: (hidden,).
        output_weights: (hidden,) w2.
        output_bias: The output's bias.
        recurrent_weights: (hidden, hidden) W3, or None for a feedforward network.
    """

    input_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: float
    recurrent_weights: Floats | None = None

    def check(self) -> None:
        """Refuse weights that are not finite or do not fit together."""
        hidden = len(finite("hidden_bias", self.hidden_bias, (None,)))
        shapes: dict[str, tuple[int | None, ...]] = {
            "input_weights": (None, hidden),
            "hidden_bias": (hidden,),
            "output_weights": (hidden,),
            "output_bias": (),
        }
        if self.recurrent_weights is not None:
            shapes["recurrent_weights"] = (hidden, hidden)
        for name, shape in shapes.items():
            finite(name, getattr(self, name), shape)

    def step(self, inputs: Floats, hidden: Floats) -> Floats:
        """The hidden outputs that follow (..., inputs) and the previous (..., hidden)."""
        drive = inputs @ self.input_weights + self.hidden_bias
        if self.recurrent_weights is not None:
            drive = drive + hidden @ self.recurrent_weights
        return np.asarray(np.tanh(drive))

    def output(self, hidden: Floats) -> Floats:
        """y, from hidden outputs (..., hidden)."""
        return hidden @ self.output_weights + self.output_bias

    def run(self, inputs: Floats, starts: Bools) -> Floats:
        """(rows, hidden) outputs of a free run, which restarts from 0 at the rows in `starts`."""
        drive = inputs @ self.input_weights + self.hidden_bias
        if self.recurrent_weights is None:
            return np.asarray(np.tanh(drive))
        return recur(drive, self.recurrent_weights, starts)


def predict(network: Perceptron, inputs: ArrayLike, lengths: Sequence[int] | None = None) -> Floats:
    """(rows,) outputs for (rows, inputs): one sequence, or several of `lengths`, end to end."""
    network.check()
    rows = finite("the inputs", inputs, (None, len(network.input_weights)))
    return network.output(network.run(rows, sequence_starts(len(rows), lengths)))


def sequence_starts(rows: int, lengths: Sequence[int] | None) -> Bools:
    """(rows,) whether each row begins a sequence."""
    if lengths is None:
        return np.isin(np.arange(rows), 0)
    if sum(lengths) != rows or min(lengths, default=1) < 1:
        raise LipdriftError(f"lengths must be positive and add up to the {rows} rows")
    return np.isin(np.arange(rows), np.cumsum([0, *lengths]))


@kernel
def recur(drive: Floats, recurrent: Floats, starts: Bools) -> Floats:
    """(rows, hidden) h(n) = tanh(drive(n) + h(n-1) recurrent), from h = 0 at each start."""
    rows, units = drive.shape
    hidden = drive.copy()
    for n in range(rows):
        if not starts[n]:
            for i in range(units):
                for j in range(units):
                    hidden[n, j] += hidden[n - 1, i] * recurrent[i, j]
        for j in range(units):
            hidden[n, j] = math.tanh(hidden[n, j])
    return hidden
