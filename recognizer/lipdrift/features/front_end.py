"""The causal front end, from measurements to features.

1. Project each frame onto a few principal components.
2. Resample them by timestamp to the bank's rate. A resampled frame is a *tick*.
3. Subtract a running mean, which takes out most of what a face or a lamp adds.
4. Append each component's change since the tick before.

Steps 1 and 2 are both linear, so doing the projection first changes only the cost.
"""

import math
from dataclasses import dataclass

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.checks import finite
from lipdrift.compiled import kernel
from lipdrift.errors import LipdriftError
from lipdrift.features.edges import EDGES_WIDTH, edges
from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH, Kind

LONGEST_GAP: Seconds = 0.5
"""Missing frames are bridged up to this long."""
LARGEST_VALUE = 1e12
UNUSABLE_VALUE = f"a value is not finite, or is larger than {LARGEST_VALUE:g}"
_LARGEST_GAIN = 1e22  # its product with the largest value must fit in float32
_SHORTEST_GAP_TICKS = 4
_EARLY = 0.05  # of a tick: timestamps are often rounded to milliseconds


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """The settings that the trainer fitted.

    Attributes:
        kind: The measurements that it reads.
        rate: Ticks a second.
        origin: (inputs,) the usual face, where the running mean starts.
        projection: (components, inputs). The inputs are the measurements or, for `mouth`, their
            edges.
        memory: The running mean's time constant. 0 leaves the mean in.
        lead_in: How long a stream is taken to have rested at `origin` before its first frame.
    """

    kind: Kind
    rate: float
    origin: Floats
    projection: Floats
    memory: Seconds = 0.0
    lead_in: Seconds = 0.0

    def __post_init__(self) -> None:
        inputs = {"lips": LIPS_WIDTH, "mouth": EDGES_WIDTH, "vector": None}[self.kind]
        origin = finite("the origin", self.origin, (inputs,))
        projection = finite("the projection", self.projection, (None, len(origin)))
        if (np.abs(origin) > 2 * LARGEST_VALUE).any() or (np.abs(projection) > _LARGEST_GAIN).any():
            raise LipdriftError("the front end's values are too large to compute with")
        object.__setattr__(self, "origin", origin.astype(np.float32))
        object.__setattr__(self, "projection", np.ascontiguousarray(projection, np.float32))
        if not (projection.size and 1e-6 <= self.rate <= 1e6):
            raise LipdriftError(f"a front end needs components and a usable rate, not {self.rate}")
        if not (0 <= self.memory < np.inf and 0 <= self.lead_in < np.inf):
            raise LipdriftError("the running mean's times must be finite and not negative")

    @property
    def width(self) -> int:
        """The number of measurements in a frame."""
        return MOUTH_WIDTH if self.kind == "mouth" else len(self.origin)

    @property
    def components(self) -> int:
        """The number of values in a tick. There are twice as many features."""
        return len(self.projection)

    @property
    def longest_gap(self) -> Seconds:
        """The longest time between two frames that is bridged."""
        return max(LONGEST_GAP, _SHORTEST_GAP_TICKS / self.rate)

    def ticks(self, times: Floats, inputs: Floats) -> Floats:
        """(ticks, components) of a whole recording, from what `describe` gave for its frames."""
        positions = (times - times[0]) * self.rate
        ticks = np.empty((ticks_due(positions[-1]), self.components), np.float32)
        if not _absorb_all(self.origin, self.projection, inputs, positions, ticks):
            raise LipdriftError(UNUSABLE_VALUE)
        return ticks

    def start(self) -> Floats:
        """The state before the first tick: a count, the running mean, the last tick and delta."""
        return np.zeros(1 + 3 * self.components)

    def features(self, state: Floats, ticks: Floats) -> Floats:
        """The features of (n, components) ticks, advancing `state` in place.

        Returns:
            (n + 1, 2 components). Row 0 is the tick before, so that the increment into the first
            tick is there too. A stream's first tick stands in for the one before it.
        """
        return _features(state, ticks, self.memory * self.rate, self.lead_in * self.rate)


def describe(kind: Kind, values: Floats) -> Floats:
    """(frames, inputs) what PCA starts from, given (frames, width) measurements."""
    return edges(values) if kind == "mouth" else values


def ticks_due(position: float) -> int:
    """How many ticks have passed when a frame comes `position` ticks after the first frame."""
    return math.floor(position + _EARLY) + 1


@kernel
def absorb(
    origin: Floats,
    projection: Floats,
    inputs: Floats,
    last: Floats,
    offset: float,
    elapsed: float,
    ticks: Floats,
) -> bool:
    """Project one frame, and fill `ticks` along the line from the frame before.

    Args:
        last: The components of the frame before, replaced with this frame's.
        offset: How long after that frame the first of `ticks` falls, in ticks.
        elapsed: The ticks between the two frames; 0 if there was none before.

    Returns:
        False, with nothing changed, if a value is not finite or is above LARGEST_VALUE.
    """
    usable = 0
    for i in range(len(inputs)):
        usable += abs(inputs[i]) <= LARGEST_VALUE
    if usable < len(inputs):
        return False
    centred = inputs - origin
    for k in range(len(projection)):
        component = np.float32(0)
        for i in range(len(centred)):
            component += projection[k, i] * centred[i]
        if abs(component) > LARGEST_VALUE:  # keeps every later sum, and checkpoints, in range
            component = np.float32(math.copysign(LARGEST_VALUE, component))
        for t in range(len(ticks)):
            behind = max(1 - (offset + t) / elapsed, 0.0) if elapsed else 0.0
            ticks[t, k] = component + behind * (last[k] - component)
        last[k] = component
    return True


@kernel
def _absorb_all(
    origin: Floats, projection: Floats, inputs: Floats, positions: Floats, ticks: Floats
) -> bool:
    last, done, before = np.zeros(len(projection), np.float32), 0, 0.0
    for i, position in enumerate(positions):
        due = int(position + _EARLY) + 1
        elapsed = position - before
        if not absorb(origin, projection, inputs[i], last, done - before, elapsed, ticks[done:due]):
            return False
        done, before = due, position
    return True


@kernel
def _features(state: Floats, ticks: Floats, memory: float, lead_in: float) -> Floats:
    count, size = ticks.shape
    mean, last, delta = state[1 : 1 + size], state[1 + size : 1 + 2 * size], state[1 + 2 * size :]
    features = np.empty((count + 1, 2 * size), np.float32)
    if state[0] == 0 and count:
        last[:] = ticks[0]
    for t in range(count + 1):
        if t:
            state[0] += 1
            pull = 1 / max(min(state[0] + lead_in, memory), 1.0) if memory else 0.0
            for k in range(size):
                delta[k] = ticks[t - 1, k] - last[k]
                last[k] = ticks[t - 1, k]
                mean[k] += pull * (last[k] - mean[k])
        for k in range(size):
            features[t, k] = last[k] - mean[k]
            features[t, size + k] = delta[k]
    return features


def span_ticks(start: Seconds, end: Seconds, rate: float, margin: int) -> tuple[int, int]:
    """The first tick of a span timed from the first frame, and the one after its last, widened."""
    first = math.floor(start * rate + 0.5 + _EARLY)
    last = max(math.floor(end * rate + 0.5 + _EARLY), first + 1)
    return max(first - margin, 0), max(last + margin, 0)
