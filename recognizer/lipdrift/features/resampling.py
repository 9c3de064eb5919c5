"""From frames, which come at any times, to ticks, which fall at the bank's rate.

A tick lies on the line between two frames, or, in video, on a curve. Midway between frames a line
blurs movement, so that a slight word would be found or lost by when the stream happened to start.
The parabola through the last three frames blurs less. Across a short gap the ticks wait for one
more frame, and lie on the cubic that leaves and arrives as fast as the frames on either side.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lipdrift.numeric.arrays import Bools, Floats, Ints, Seconds
from lipdrift.numeric.compiled import kernel

LARGEST_VALUE = 1e12
"""No measurement may be larger, so that its square still fits in single precision."""
EARLY = 0.05
"""A frame this share of a tick early counts as on time: stamps are often rounded to the ms."""

# A resampler's clock: when tick 0 fell, the ticks since, and the times of the last three frames.
# The third frame is kept only while a gap waits to be bridged.
_BEGAN, _DUE, _LATEST, _SECOND, _THIRD = range(5)
# A step from frame to frame is even if it rounds to one tick. The change over a shorter one is
# mostly noise. A longer one has lost a frame, if it is also that many times the step before.
_SHORTEST_STEP, _GAP = 0.5, 1.5
_LONGEST_CURVE = 7  # ticks; set by hand, as the speed at its ends says little about a longer gap


class Projector(NamedTuple):
    """A front end's linear part, as the kernel reads it.

    Attributes:
        origin: (inputs,) taken from each frame.
        matrix: (columns, inputs) gives the columns of a tick.
        extents: (columns, 2) the range of inputs outside which each row of it is zero.
        offsets: (columns,) added to the products.
        rate: Ticks a second.
        curved: Whether ticks lie on curves.
    """

    origin: Floats
    matrix: Floats
    extents: Ints
    offsets: Floats
    rate: float
    curved: bool


class Resampler:
    """Projects one stream's frames, and interpolates ticks between them.

    Args:
        projector: The projection and the rate.
        began: When tick 0 fell, for a stream that resumes. Otherwise it falls on the first frame.
        due: The number of the next tick.
    """

    def __init__(self, projector: Projector, began: Seconds = math.nan, due: int = 0) -> None:
        self._projector = tuple(projector)  # numba takes in a plain tuple faster than a named one
        self._clock = np.array([began, due, math.nan, math.nan, math.nan])
        self._frames = np.zeros((3, len(projector.matrix)))  # projected, the newest first

    @property
    def began(self) -> Seconds:
        """When tick 0 fell."""
        return float(self._clock[_BEGAN])

    def push(self, times: Floats, inputs: Floats, *, last: bool = False) -> tuple[Floats, Floats]:
        """Add (frames,) times and (frames, inputs). After the `last`, no gap is left waiting.

        Returns:
            (ticks, columns) the ticks that have fallen due.
            (ticks,) the time of the earliest frame that each depends on.
        """
        # In double precision, a small signal on a large offset survives until the origin is gone.
        inputs = np.ascontiguousarray(inputs, np.float64)
        return _resample(self._projector, self._clock, self._frames, times, inputs, last)


@kernel
def usable_frames(values: Floats) -> Bools:
    """(frames,) whether all of a frame's values are finite, and no larger than LARGEST_VALUE."""
    usable = np.empty(len(values), np.bool_)
    for i in range(len(values)):
        count = 0
        for j in range(values.shape[1]):
            count += abs(values[i, j]) <= LARGEST_VALUE
        usable[i] = count == values.shape[1]
    return usable


@kernel
def _resample(
    fields: tuple[Any, ...],
    clock: Floats,
    frames: Floats,
    times: Floats,
    inputs: Floats,
    ending: bool,
) -> tuple[Floats, Floats]:
    projector = Projector(*fields)
    rate, size, first, room = projector.rate, len(projector.matrix), clock[_DUE], _LONGEST_CURVE + 1
    if len(times):
        clock[_BEGAN] = times[0] if math.isnan(clock[_BEGAN]) else clock[_BEGAN]
        room += max(int((times[-1] - clock[_BEGAN]) * rate - first) + 2, 0)
    ticks, sources = np.empty((room, size), np.float32), np.empty(room)
    centred, now = np.empty(inputs.shape[1], np.float32), np.empty(size, np.float32)
    for i, time in enumerate(times):
        _project(projector, inputs[i], centred, now)
        # Where this frame and the one before it fall, in ticks.
        source = time if math.isnan(clock[_LATEST]) else clock[_LATEST]
        position, before = (time - clock[_BEGAN]) * rate, (source - clock[_BEGAN]) * rate
        if not math.isnan(clock[_THIRD]):
            _bridge(rate, clock, frames, now, time, first, ticks, sources)
        # Compare this step with the last: a gap waits for the next frame, and even steps bend.
        elapsed, usual = position - before, (source - clock[_SECOND]) * rate
        gap = projector.curved and _GAP < elapsed <= _LONGEST_CURVE and usual > 0
        gap = gap and elapsed > _GAP * usual
        even = projector.curved and min(elapsed, usual) > _SHORTEST_STEP and elapsed <= _GAP
        even, bend = even and usual <= _GAP, elapsed / (elapsed + usual)
        while not gap and clock[_DUE] <= position + EARLY:
            row = int(clock[_DUE] - first)
            behind = max(1 - (clock[_DUE] - before) / elapsed, 0.0) if elapsed else 0.0
            for k in range(size):
                ticks[row, k] = now[k] + behind * (frames[0, k] - now[k])
            for k in range(size if even else 0):  # from the line to the parabola
                change = now[k] - frames[0, k] - (frames[0, k] - frames[1, k]) * elapsed / usual
                ticks[row, k] -= behind * (1 - behind) * bend * change
            sources[row] = clock[_SECOND] if even else source
            clock[_DUE] += 1
        for k in range(size):
            frames[2, k], frames[1, k], frames[0, k] = frames[1, k], frames[0, k], now[k]
        clock[_THIRD] = clock[_SECOND] if gap else math.nan
        clock[_SECOND], clock[_LATEST] = clock[_LATEST], time
    if ending and not math.isnan(clock[_THIRD]):
        for k in range(size):  # as if the lips had then kept still
            now[k] = frames[0, k]
        _bridge(rate, clock, frames, now, clock[_LATEST], first, ticks, sources)
    return ticks[: int(clock[_DUE] - first)], sources[: int(clock[_DUE] - first)]


@kernel
def _bridge(
    rate: float,
    clock: Floats,
    frames: Floats,
    following: Floats,
    time: Seconds,
    first: float,
    ticks: Floats,
    sources: Floats,
) -> None:
    """Write the ticks of the gap before the last frame. Row 0 of `ticks` is tick number `first`.

    `following` is the frame after the last, at `time`.
    """
    start, span = (clock[_SECOND] - clock[_BEGAN]) * rate, clock[_LATEST] - clock[_SECOND]
    leaving = span / max(clock[_SECOND] - clock[_THIRD], _SHORTEST_STEP / rate)
    arriving = span / max(time - clock[_LATEST], _SHORTEST_STEP / rate)
    while clock[_DUE] <= (clock[_LATEST] - clock[_BEGAN]) * rate + EARLY:
        row, u = int(clock[_DUE] - first), min((clock[_DUE] - start) / (span * rate), 1.0)
        for k in range(len(following)):
            earlier, before, after = frames[2, k], frames[1, k], frames[0, k]
            bend = (1 - u) * leaving * (before - earlier) - u * arriving * (following[k] - after)
            value = before + u * u * (3 - 2 * u) * (after - before) + u * (1 - u) * bend
            ticks[row, k] = min(max(value, -LARGEST_VALUE), LARGEST_VALUE)
        sources[row] = clock[_THIRD]
        clock[_DUE] += 1
    clock[_THIRD] = math.nan


@kernel
def _project(projector: Projector, inputs: Floats, centred: Floats, products: Floats) -> None:
    origin, matrix, extents, offsets = projector[:4]
    for i in range(len(centred)):
        centred[i] = inputs[i] - origin[i]
    for k in range(len(matrix)):
        total = np.float32(0)
        for i in range(extents[k, 0], extents[k, 1]):
            total += matrix[k, i] * centred[i]
        # The limit keeps every later sum, and checkpoints, in range.
        products[k] = min(max(total + offsets[k], -LARGEST_VALUE), LARGEST_VALUE)
