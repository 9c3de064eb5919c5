"""The lip model: a small convolutional network that describes speech on any face.

1. Ten *shape columns* are read off the contour: widths, openings, curves and thicknesses.
2. At each tick the inputs are those columns less their running mean, their change, and the two
   openings themselves, since an opening of 0 means the same on every face.
3. One convolution over time, then some residual ones, each three ticks wide, give the outputs.

The network is causal, but it was taught to describe the tick `LOOK_AHEAD` before its newest.
`lipdrift_training.lip_model` trains it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files
from typing import Self, TypeAlias

import numpy as np
import safetensors.numpy

from lipdrift.errors import LipdriftError
from lipdrift.measurements import CONTOUR_POINTS, CONTOUR_WIDTH
from lipdrift.numeric.arithmetic import product, transposed
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import finite
from lipdrift.numeric.compiled import kernel

RATE = 25.0
"""Ticks a second: the frame rate of the GRID corpus."""
LOOK_AHEAD = 3  # ticks, or 120 ms; the bundled weights and those in banks were trained with it
COLUMNS = 10  # the measures of shape that `COLUMN_MAP` lists
OPENINGS = (4, 5)  # those of them that measure the mouth's opening
INPUTS = 2 * COLUMNS + len(OPENINGS)
TAPS = 3  # the width of each convolution, in ticks
BUNDLED_FILE = "lip_model.safetensors"

SPREADS = np.array([0.03, 0.017, 0.016, 0.025, 0.05, 0.04, 0.004, 0.02, 0.009, 0.01], np.float32)
"""Each column's standard deviation within one of GRID's training speakers, in eye distances."""
_MEMORY = 50  # ticks: the running mean's time constant, as for the other features of a face
_HEAD = 1 + 2 * COLUMNS  # of a state: a count of ticks, the running mean and the last tick
# These limits keep every sum within float32. No real face has a column over 2.
_LARGEST_COLUMN, _LARGEST_WEIGHT, _MOST_UNITS, _MOST_BLOCKS = 2.0, 50.0, 256, 5

Weights: TypeAlias = tuple[Floats, Floats, Floats, Floats, Floats]


def _column_map() -> Floats:
    x, y = np.eye(CONTOUR_WIDTH, dtype=np.float32).reshape(CONTOUR_POINTS, 2, -1).swapaxes(0, 1)
    beside = (y[23] + y[27]) / 2
    widths = [x[30] - x[20], x[27] - x[23], x[33] - x[37]]
    openings = [y[35] - y[25], (y[33] + y[37]) / 2 - beside]
    curves = [beside - y[25], (y[20] + y[30]) / 2 - y[25]]
    # Heights, not distances: a turning head slides the outer ring sideways along the inner.
    thicknesses = [y[25] - y[5], y[15] - y[35]]
    return np.array([*widths, y[25], *openings, *curves, *thicknesses])


COLUMN_MAP = _column_map()
"""(COLUMNS, CONTOUR_WIDTH). The columns are the width at the corners, the upper lip and the lower
lip; the upper lip's height; the opening in the middle and beside it; the upper lip's curve and the
corners' drop; and the thickness of the upper and the lower lip."""


def shape_columns(values: Floats) -> Floats:
    """(..., COLUMNS) from (..., width) `lips` measurements."""
    return np.asarray(values[..., :CONTOUR_WIDTH] @ COLUMN_MAP.T, np.float32)


@dataclass(frozen=True, eq=False)
class LipModel:
    """The network's float32 weights. A convolution's rows run from its oldest tap to its newest.

    Attributes:
        entry: (TAPS x INPUTS, units) the first convolution.
        blocks: (blocks, TAPS x units, units) the residual convolutions.
        biases: (1 + blocks, units) of all those.
        readout: (units, outputs). The outputs that tell most about speech come first.
        readout_bias: (outputs,).
    """

    entry: Floats
    blocks: Floats
    biases: Floats
    readout: Floats
    readout_bias: Floats

    def __post_init__(self) -> None:
        units = self._check_field("entry", (TAPS * INPUTS, None))[1]
        blocks = self._check_field("blocks", (None, TAPS * units, units))[0]
        self._check_field("biases", (1 + blocks, units))
        outputs = self._check_field("readout", (units, None))[1]
        self._check_field("readout_bias", (outputs,))
        if not (0 < outputs <= units <= _MOST_UNITS and blocks <= _MOST_BLOCKS):
            raise LipdriftError(
                f"a lip model has at most {_MOST_BLOCKS} blocks of {_MOST_UNITS} units, and no "
                f"more outputs than units, not {blocks} of {units} with {outputs} outputs"
            )

    def _check_field(self, name: str, shape: tuple[int | None, ...]) -> tuple[int, ...]:
        weights = finite(f"the lip model's {name}", getattr(self, name), shape)
        if (np.abs(weights) > _LARGEST_WEIGHT).any():
            raise LipdriftError(f"the lip model's {name} is too large to compute with")
        object.__setattr__(self, name, weights.astype(np.float32))
        return weights.shape

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats]) -> Self:
        """Rebuild a model from its `tensors()`, which may be damaged."""
        names = [field.name for field in fields(cls)]
        if set(tensors) != set(names):
            raise LipdriftError(f"a lip model has the tensors {', '.join(names)}, and no others")
        return cls(**tensors)

    @staticmethod
    @cache
    def bundled() -> "LipModel":
        """The model that comes with the package, trained on 18 speakers of the GRID corpus."""
        stored = files("lipdrift.features").joinpath(BUNDLED_FILE).read_bytes()
        return LipModel.from_tensors(safetensors.numpy.load(stored))

    def tensors(self) -> dict[str, Floats]:
        """The weights by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _weights(self) -> Weights:
        entry, blocks, readout = map(transposed, (self.entry, self.blocks, self.readout))
        return entry, blocks, self.biases, readout, self.readout_bias

    @property
    def outputs(self) -> int:
        """The number of values that a tick gives."""
        return len(self.readout_bias)

    @property
    def state_size(self) -> int:
        """The length of a stream's state."""
        blocks, _, units = self.blocks.shape
        return int(_HEAD + (TAPS - 1) * (INPUTS + blocks * units))

    def start(self) -> Floats:
        """The state of a new stream. Its first tick will stand in for all earlier ones."""
        return np.zeros(self.state_size, np.float32)

    def advance(self, state: Floats, columns: Floats) -> Floats:
        """(ticks, outputs) for (ticks, COLUMNS), advancing `state` in place.

        Row t describes tick t - LOOK_AHEAD. The outputs are the same for any split into calls.
        """
        if state.shape != (self.state_size,) or columns.shape[1:] != (COLUMNS,):
            raise LipdriftError(
                f"the lip model takes {self.state_size} values of state and {COLUMNS} columns, "
                f"not {state.shape} and {columns.shape}"
            )
        ticks = np.empty((LOOK_AHEAD + len(columns), self.outputs + COLUMNS), np.float32)
        ticks[LOOK_AHEAD:, -COLUMNS:] = columns
        self.fill_in(state, ticks, LOOK_AHEAD, len(ticks))
        return ticks[: len(columns), :-COLUMNS]

    def fill_in(self, state: Floats, ticks: Floats, start: int, end: int) -> None:
        """`advance` in place, for `ticks` whose rows end with the outputs and then the columns.

        It reads the columns of rows `start` to `end`, and writes outputs LOOK_AHEAD rows earlier.
        """
        _fill_in(self._weights, state, ticks, start, end)

    def skip(self, state: Floats, columns: Floats) -> None:
        """Advance `state` exactly as `advance` would, at the cost of only the last few ticks."""
        # Only the running mean remembers further back than the convolutions reach.
        forgotten = max(len(columns) - (TAPS - 1) * len(self.biases), 0)
        _inputs(state, np.ascontiguousarray(columns[:forgotten], np.float32))
        self.advance(state, columns[forgotten:])

    def encode(self, columns: Floats) -> Floats:
        """(ticks, outputs) of a whole recording. Row t describes tick t."""
        held = np.concatenate([columns, *[columns[-1:]] * LOOK_AHEAD])
        return self.advance(self.start(), held)[LOOK_AHEAD:]


def network_inputs(columns: Floats) -> Floats:
    """(streams, ticks, INPUTS) what the first convolution sees of (streams, ticks, COLUMNS)."""
    return np.array([_inputs(np.zeros(_HEAD, np.float32), stream) for stream in columns])


@kernel
def _fill_in(weights: Weights, state: Floats, ticks: Floats, start: int, end: int) -> None:
    entry, blocks, biases, readout, readout_bias = weights
    fresh, (layers, units), hidden = state[0] == 0, biases.shape, np.empty_like(biases[:1])
    inputs = _inputs(state, ticks[start:end, -COLUMNS:].copy())
    window = np.empty((1, TAPS * max(INPUTS, units)), np.float32)
    for t in range(len(inputs)):
        at = _HEAD
        for layer in range(layers):
            newest = hidden[0] if layer else inputs[t]
            _slide(state[at:], newest, window[0], fresh and t == 0)
            at += (TAPS - 1) * len(newest)
            drives = product(window, blocks[layer - 1] if layer else entry)
            middle = window[0, units:]  # a residual block adds its middle tap to its output
            for j in range(units):
                active = max(drives[0, j] + biases[layer, j], np.float32(0))
                hidden[0, j] = middle[j] + active if layer else active
        if start + t >= LOOK_AHEAD:
            drives = product(hidden, readout)
            outputs = ticks[start + t - LOOK_AHEAD, -COLUMNS - len(readout) :]
            for j in range(len(readout)):
                outputs[j] = drives[0, j] + readout_bias[j]


@kernel
def _inputs(state: Floats, columns: Floats) -> Floats:
    """(ticks, INPUTS) from (ticks, COLUMNS), advancing the head of `state`."""
    inputs = np.empty((len(columns), INPUTS), np.float32)
    for t in range(len(columns)):
        first = state[0] == 0
        state[0] = min(abs(state[0]) + 1, _MEMORY)
        for k in range(COLUMNS):
            column = min(max(columns[t, k], -_LARGEST_COLUMN), _LARGEST_COLUMN)
            now = np.float32(column / SPREADS[k])
            mean, last = (now, now) if first else (state[1 + k], state[1 + COLUMNS + k])
            state[1 + k] = mean + (now - mean) / state[0]
            state[1 + COLUMNS + k] = now
            inputs[t, k] = now - state[1 + k]
            inputs[t, COLUMNS + k] = 2 * (now - last)  # a tick's change is about half a spread
        for i, k in enumerate(OPENINGS):
            # The square root separates lips that touch from lips that nearly do.
            opening = max(state[1 + COLUMNS + k], 0.0)
            inputs[t, 2 * COLUMNS + i] = 2 * math.sqrt(opening + 0.05) - 2
    return inputs


@kernel
def _slide(taps: Floats, newest: Floats, window: Floats, first: bool) -> None:
    """Fill `window` with the two earlier `taps` and `newest`, and move the taps on."""
    size = len(newest)
    old, middle, last = taps[size:], window[size:], window[2 * size :]
    if first:
        for j in range(size):
            taps[j] = old[j] = newest[j]
    for j in range(size):
        window[j], middle[j], last[j] = taps[j], old[j], newest[j]
    for j in range(size):
        taps[j], old[j] = middle[j], last[j]
