"""Cutting a take from a run of frames."""

import math
from collections.abc import Iterable, Sequence

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Frame, Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.speaking import find_takes
from lipdrift.teaching import NewTake
from lipdrift.teaching.limits import LEAD_IN, LEAD_OUT
from lipdrift_app.live import limits

OUT_OF_VIEW = "your face was out of view for part of that"
TOO_SHORT = "that was too short to learn from"

_LEAST_FRAMES = 3
_LEAST_SEEN = 0.8  # of a word's frames must show the face: a blink of the tracker is forgiven


def cut_take(
    frames: Iterable[Frame], start: Seconds, end: Seconds, earliest: Seconds = -math.inf
) -> NewTake:
    """The span with its rest, on a clock that starts at 0. No rest is from before `earliest`."""
    opening = max(start - LEAD_IN, min(earliest, start))
    kept = [frame for frame in frames if opening <= frame.time <= end + LEAD_OUT]
    inside = [frame for frame in kept if start <= frame.time <= end]
    seen = sum(frame.values is not None for frame in inside)
    if seen < _LEAST_SEEN * len(inside):
        raise LipdriftError(OUT_OF_VIEW)
    if seen < _LEAST_FRAMES:
        raise LipdriftError(TOO_SHORT)
    zero = kept[0].time
    recording = Measurements.from_frames("lips", (Frame(t - zero, values) for t, values in kept))
    return NewTake(recording, max(start - zero, 0.0), end - zero)


def movements(frames: Sequence[Frame]) -> list[tuple[Seconds, Seconds]]:
    """The start and end of each stretch of speech among a camera's frames, which may be none."""
    if sum(frame.values is not None for frame in frames) < _LEAST_FRAMES:
        return []
    return find_takes(Measurements.from_frames("lips", frames), shortest=limits.SHORTEST_WORD)
