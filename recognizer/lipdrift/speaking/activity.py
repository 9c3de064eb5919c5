"""How much is moving at each moment of a recording.

Lips are judged by the mouth's own opening and width. Neither changes when the head slides, leans
or comes closer. When it turns or nods, a shut mouth stays shut, and the width moves one way and
stays there, where speech would bring it back. Any other series is judged by its speed.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lipdrift.features.kinds import Lips, layout_of
from lipdrift.measurements import LONGEST_GAP, Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.speaking.motion import OPENING, WIDTH, mouth_shape

FEWEST_FRAMES = 3

_STEP: Seconds = 0.02
_SOUND: Seconds = 0.15  # about how long one sound lasts
_JITTER, _SMOOTHING, _HELD = 5, 7, 25  # in steps. The last is the longest that a sound is held.
_TREND = 2 * _HELD + 1
# Eye distances a second. In four corpora, 97% of rests stay under it, and every word passes 0.6.
_SLOWEST_SPEECH = 0.22


class LipActivity(NamedTuple):
    """A recording's movement.

    Attributes:
        times: (steps,).
        speeds: (steps,) how much moves at each.
        least: The speed below which it is surely at rest.
    """

    times: Floats
    speeds: Floats
    least: float

    @property
    def at_rest(self) -> float:
        """The usual speed of its stillest moments."""
        return float(np.quantile(self.speeds, 0.1))


def has_lips(recording: Measurements) -> bool:
    """Whether a recording holds tracked lips, of a face or of a mouth alone."""
    return isinstance(layout_of(recording.kind, recording.width), Lips)


def activity(recording: Measurements) -> LipActivity:
    """The movement in a recording that has at least `FEWEST_FRAMES` with values."""
    times, values = recording.times[recording.seen], recording.values[recording.seen]
    if has_lips(recording):
        return _of_lips(times, mouth_shape(values))
    return _of_series(times, layout_of(recording.kind, recording.width).describe(values))


def _of_lips(times: Floats, shapes: Floats) -> LipActivity:
    steps = np.clip(round((times[-1] - times[0]) / _STEP) + 1, 2, 8 * len(times))
    clock = np.linspace(times[0], times[-1], steps)
    opening, width = (
        _smooth(np.interp(clock, times, shapes[:, k]), _JITTER) for k in (OPENING, WIDTH)
    )
    # A running median follows whatever moves one way only, so a turn of the head leaves nothing.
    width = width - np.median(_windows(width, _TREND), axis=-1)
    speeds = _smooth(np.hypot(np.gradient(opening), np.gradient(width)) / _STEP, _SMOOTHING)
    # A mouth that is held open wider than it rests is speaking too.
    speeds += np.maximum(opening - _resting_opening(opening, speeds), 0) / (2 * _SOUND)
    unseen = np.diff(times)[times[1:-1].searchsorted(clock)] > LONGEST_GAP
    return LipActivity(clock, np.where(unseen, 0.0, speeds), _SLOWEST_SPEECH)


def _resting_opening(opening: Floats, speeds: Floats) -> float:
    """How far the lips are parted at rest: at either end, or in the pauses between movements."""
    rests = [opening[:_SMOOTHING], opening[-_SMOOTHING:]]
    moving = speeds >= _SLOWEST_SPEECH
    between = np.logical_or.accumulate(moving) & np.logical_or.accumulate(moving[::-1])[::-1]
    # A pause is a stillness that lasts longer than any held sound.
    deep_in_pause = np.asarray(_windows(~moving, _HELD).all(axis=-1))
    paused = _windows(deep_in_pause, _HELD).any(axis=-1)
    rests.append(opening[between & paused])
    return max(float(np.median(rest)) for rest in rests if len(rest))


def _of_series(times: Floats, inputs: Floats) -> LipActivity:
    periods = np.diff(times)
    frames = int(np.clip(_SOUND / np.median(periods), 1, 9))
    steps = np.diff(_smooth(inputs, max(frames, 3)), axis=0)  # or noise would pass for speed
    speeds = np.linalg.norm(steps, axis=1) / periods
    return LipActivity(times[:-1], _smooth(speeds, frames), 0.0)


def _smooth(values: Floats, count: int) -> Floats:
    return np.asarray(_windows(values, count).mean(axis=-1))


def _windows(values: NDArray[Any], count: int) -> NDArray[Any]:
    """(rows, ..., count) the rows around each row. The first and last are repeated as needed."""
    rims = [(count // 2, (count - 1) // 2)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, rims, mode="edge"), count, axis=0)
