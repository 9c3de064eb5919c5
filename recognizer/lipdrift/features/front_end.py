"""The causal front end, from measurements to features.

1. Project each frame onto a few principal components.
2. Resample them by timestamp to the bank's rate. A resampled frame is a *tick*.
3. Subtract a running mean, which takes out most of what a face or a lamp adds.
4. For a face, append the outputs of the lip model.
5. Append each component's change since the tick before.

Steps 1 and 2 are both linear, so doing the projection first changes only the cost.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.features.kinds import Vector, layout_of
from lipdrift.features.lip_model import COLUMNS, LOOK_AHEAD, RATE, LipModel
from lipdrift.features.resampling import EARLY, LARGEST_VALUE, Projector, Resampler
from lipdrift.measurements import LONGEST_GAP, Kind
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.numeric.checks import finite
from lipdrift.numeric.compiled import kernel

__all__ = ["LARGEST_VALUE", "UNUSABLE_VALUE", "FrontEnd", "span_ticks"]

UNUSABLE_VALUE = f"a value is not finite, or is larger than {LARGEST_VALUE:g}"
_LARGEST_GAIN = 1e22  # its product with the largest value must fit in float32
# Gaps and waits are meant for speech. In a slower series than this they last as many ticks as at
# this rate, which is set by hand so that a gap of four ticks is always bridged.
_SLOWEST_RATE = 8.0


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """The settings that the trainer fitted.

    Attributes:
        kind: The measurements that it reads.
        rate: Ticks a second.
        origin: (inputs,) the usual face, where the running mean starts.
        projection: (components, inputs). The inputs are what the kind's `describe` gives.
        memory: The running mean's time constant. 0 leaves the mean in.
        lead_in: How long a stream is taken to have rested at `origin` before its first frame.
        lip_model: The bank's own copy, if its outputs follow the projection's components.
        curved: Whether ticks lie on curves through the frames, and not on lines.
    """

    kind: Kind
    rate: float
    origin: Floats
    projection: Floats
    memory: Seconds = 0.0
    lead_in: Seconds = 0.0
    lip_model: LipModel | None = None
    curved: bool = False

    def __post_init__(self) -> None:
        origin = finite("the origin", self.origin, (self.layout.inputs,))
        projection = finite("the projection", self.projection, (None, len(origin)))
        if (np.abs(origin) > 2 * LARGEST_VALUE).any() or (np.abs(projection) > _LARGEST_GAIN).any():
            raise LipdriftError("the front end's values are too large to compute with")
        object.__setattr__(self, "origin", origin.astype(np.float32))
        object.__setattr__(self, "projection", np.ascontiguousarray(projection, np.float32))
        if not (projection.size and 1e-6 <= self.rate <= 1e6):
            raise LipdriftError(f"a front end needs components and a usable rate, not {self.rate}")
        if not (0 <= self.memory < np.inf and 0 <= self.lead_in < np.inf):
            raise LipdriftError("the running mean's times must be finite and not negative")
        if self.lip_model and (self.layout.shape_map is None or self.rate != RATE):
            raise LipdriftError(f"the lip model reads the lips of a face, {RATE:g} times a second")

    @cached_property
    def layout(self) -> Vector:
        """How its measurements are read."""
        return layout_of(self.kind, np.size(self.origin))

    @cached_property
    def width(self) -> int:
        """The number of measurements in a frame."""
        return self.layout.width or len(self.origin)

    @cached_property
    def components(self) -> int:
        """The number of values in a tick. There are twice as many features."""
        return len(self.projection) + (self.lip_model.outputs if self.lip_model else 0)

    @property
    def look_ahead(self) -> int:
        """How many later ticks each one waits for."""
        return LOOK_AHEAD if self.lip_model else 0

    @cached_property
    def longest_gap(self) -> Seconds:
        """The longest time between two frames that is bridged."""
        return LONGEST_GAP * max(_SLOWEST_RATE / self.rate, 1)

    def wait_ticks(self, duration: Seconds) -> int:
        """The ticks that stand for a wait of this length in speech. There is at least one."""
        return max(round(duration * max(self.rate, _SLOWEST_RATE)), 1)

    @cached_property
    def projector(self) -> Projector:
        """The linear part. A tick's columns are the components, and then a face's shape columns.

        The last components are the lip model's outputs, which the projection leaves at 0.
        """
        shapes, blank = self.layout.shape_map, (0, self.components - len(self.projection))
        matrix = np.pad(self.projection, (blank, (0, 0)))
        matrix = matrix if shapes is None else np.vstack([matrix, shapes])
        used = matrix != 0
        ends = (used.shape[1] - used[:, ::-1].argmax(1)) * used.any(1)
        extents = np.column_stack([used.argmax(1), ends]).astype(np.uint64)
        offsets = matrix @ self.origin * (np.arange(len(matrix)) >= self.components)
        return Projector(self.origin, matrix, extents, offsets, float(self.rate), bool(self.curved))

    def model_start(self) -> Floats:
        """The lip model's state before the first tick; empty if there is no such model."""
        return self.lip_model.start() if self.lip_model else np.empty(0, np.float32)

    def ticks(self, times: Floats, inputs: Floats) -> Floats:
        """(ticks, columns) of a whole recording, from what `describe` gave for its frames."""
        ticks, _ = Resampler(self.projector).push(np.array(times, np.float64), inputs, last=True)
        if self.lip_model:
            outputs = self.lip_model.encode(ticks[:, -COLUMNS:])
            ticks[:, len(self.projection) : self.components] = outputs
        return ticks

    def start(self) -> Floats:
        """The state before the first tick: a count, the running mean, the last tick and delta."""
        return np.zeros(1 + 3 * self.components)

    def features(self, state: Floats, ticks: Floats) -> Floats:
        """The features of n ticks, advancing `state` in place.

        Returns:
            (n + 1, 2 components). Row 0 is the tick before, so that the increment into the first
            tick is there too. A stream's first tick stands in for the one before it.
        """
        return _features(state, ticks, *self._centring)

    @cached_property
    def _centring(self) -> tuple[int, float, float]:
        return len(self.projection), float(self.memory * self.rate), float(self.lead_in * self.rate)


@kernel
def _features(state: Floats, ticks: Floats, centred: int, memory: float, lead_in: float) -> Floats:
    count, size = len(ticks), len(state) // 3
    mean, last, delta = state[1 : 1 + size], state[1 + size : 1 + 2 * size], state[1 + 2 * size :]
    features = np.empty((count + 1, 2 * size), np.float32)
    for k in range(size if state[0] == 0 and count else 0):
        last[k] = ticks[0, k]
    for t in range(count + 1):
        if t:
            state[0] += 1
            share = 1 / max(min(state[0] + lead_in, memory), 1.0) if memory else 0.0
            for k in range(size):
                delta[k] = ticks[t - 1, k] - last[k]
                last[k] = ticks[t - 1, k]
            for k in range(centred):  # the lip model has a running mean of its own
                mean[k] += share * (last[k] - mean[k])
        for k in range(size):
            features[t, k] = last[k] - mean[k]
        for k in range(size):
            features[t, size + k] = delta[k]
    return features


def span_ticks(start: Seconds, end: Seconds, rate: float, margin: int) -> tuple[int, int]:
    """The first tick of a span timed from the first frame, and the one after its last, widened."""
    first = math.floor(start * rate + 0.5 + EARLY)
    last = max(math.floor(end * rate + 0.5 + EARLY), first + 1)
    return max(first - margin, 0), max(last + margin, 0)
