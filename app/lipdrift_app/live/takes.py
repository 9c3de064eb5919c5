"""Cutting a take from a run of frames, and drawing it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.measurements import CONTOUR_WIDTH, Frame, Measurements
from lipdrift_training.takes import Take

LEAD_IN: Seconds = 1.0
LEAD_OUT: Seconds = 0.5
LEAST_FRAMES = 3


def cut_take(
    frames: Iterable[Frame], word: str, start: Seconds, end: Seconds, earliest: Seconds = -math.inf
) -> Take:
    """The span with its margins, from which the trainer learns rest, on a clock that starts at 0.

    The lead-in reaches back no further than `earliest`.
    """
    opening = max(start - LEAD_IN, min(earliest, start))
    kept = [frame for frame in frames if opening <= frame.time <= end + LEAD_OUT]
    inside = [frame for frame in kept if start <= frame.time <= end]
    seen = sum(frame.values is not None for frame in inside)
    if seen < 0.8 * len(inside):
        raise LipdriftError("your face was out of view for part of that")
    if seen < LEAST_FRAMES:
        raise LipdriftError("that was too short to learn from")
    zero = kept[0].time
    recording = Measurements.from_frames("lips", (Frame(t - zero, values) for t, values in kept))
    return Take(word, recording, max(start - zero, 0.0), end - zero)


def trace(take: Take) -> dict[str, Any]:
    """What the page needs to replay a take: its contours, and where the word lies."""
    recording = take.recording
    contours = recording.values[recording.seen, :CONTOUR_WIDTH].astype(np.float64)
    return {
        "times": recording.times[recording.seen].round(3).tolist(),
        "contours": contours.round(3).tolist(),
        "start": take.start,
        "end": take.end,
    }
