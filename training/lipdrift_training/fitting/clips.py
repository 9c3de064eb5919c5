"""Takes made ready for fitting: checked, cut from foreign context, and found within their rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from lipdrift.arrays import Floats, Seconds
from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE, describe
from lipdrift.measurements import Measurements
from lipdrift.speaking.motion import mouth_shape
from lipdrift.words import BACKGROUND, spell
from lipdrift_training.takes import Take

_SHORTEST_REST: Seconds = 0.4
_SMOOTHING: Seconds = 0.15


@dataclass(frozen=True, eq=False)
class Reel:
    """The frames of a recording that show a face.

    Attributes:
        recording: The recording itself.
        times: (frames,).
        inputs: (frames, inputs) what the front end projects.
    """

    recording: Measurements
    times: Floats
    inputs: Floats

    @cached_property
    def period(self) -> Seconds:
        """The usual time between frames, or NaN if there is only one."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else np.nan

    @property
    def end(self) -> Seconds:
        """When the last frame is over."""
        return float(self.times[-1] + (self.period if len(self.times) > 1 else 1e-3))


@dataclass(frozen=True, eq=False)
class Clip:
    """A word on a reel.

    Attributes:
        word: The label.
        reel: Shared by the clips of one recording.
        start: When the word begins.
        end: When it ends.
        labelled: Whether the take gave those times. If not, they come from its movement.
        speaker: Empty if unknown.
        sitting: The occasion on which it was recorded; empty if unknown.
    """

    word: str
    reel: Reel
    start: Seconds
    end: Seconds
    labelled: bool
    speaker: str = ""
    sitting: str = ""

    def as_given(self) -> "Clip":
        """The clip with any rest that its take had around the word."""
        return self if self.labelled else replace(self, start=self.reel.times[0], end=self.reel.end)


def prepare(takes: Sequence[Take]) -> list[Clip]:
    """One clip for each take, all of one kind and width."""
    reels: dict[Measurements, Reel] = {}
    clips = []
    for take in takes:
        first, recording = takes[0].recording, take.own_frames()
        if (recording.kind, recording.width) != (first.kind, first.width):
            raise LipdriftError(
                f"a take of {take.word!r} has {recording.width} values of kind {recording.kind}, "
                f"but the first take has {first.width} of kind {first.kind}; train on one kind"
            )
        if recording not in reels:
            reels[recording] = _reel(recording, take.word)
        reel, word = reels[recording], spell(take.word)
        start, end = reel.times[0], reel.end
        labelled = take.start is not None or take.end is not None
        if labelled and len(recording) > 1:
            start = start if take.start is None else max(take.start, start)
            end = end if take.end is None else min(take.end, end)
            if start >= end:
                raise LipdriftError(f"a take of {word!r} has no face between its start and end")
        elif word != BACKGROUND:
            start, end = _moving_part(reel, start, end)
        speaker, sitting = (take.columns.get(column, "") for column in ("speaker", "sitting"))
        clips.append(Clip(word, reel, start, end, labelled, speaker, sitting))
    return clips


def _reel(recording: Measurements, word: str) -> Reel:
    seen = slice(None) if recording.seen.all() else recording.seen
    times, values = recording.times[seen], np.ascontiguousarray(recording.values[seen], np.float32)
    if not len(times) or not recording.width:
        raise LipdriftError(f"a take of {word!r} has no frame with a face")
    if not (np.abs(values) <= LARGEST_VALUE).all():
        raise LipdriftError(f"in a take of {word!r}, {UNUSABLE_VALUE}")
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise LipdriftError(f"in a take of {word!r}, the times do not rise")
    return Reel(recording, times, describe(recording.kind, values))


def _moving_part(reel: Reel, start: Seconds, end: Seconds) -> tuple[Seconds, Seconds]:
    """Narrow a whole take to its word, where there is clearly rest before or after that."""
    if end - start < 2 * _SHORTEST_REST or len(reel.times) < 8:
        return start, end
    face = reel.recording.kind == "lips"
    values = mouth_shape(reel.inputs) if face else reel.inputs
    smooth = uniform_filter1d(values, 3, axis=0, mode="nearest")
    speed = np.linalg.norm(np.diff(smooth, axis=0), axis=1) / np.diff(reel.times)
    speed = uniform_filter1d(speed, int(np.clip(_SMOOTHING / reel.period, 1, 9)), mode="nearest")
    floor, peak = np.quantile(speed, 0.1), speed.max()
    if peak <= 3 * floor:
        return start, end
    activity = (speed - floor) / (peak - floor)
    # A tracked face jitters and twitches at rest, so only its main burst of movement counts.
    moving = _richest_run(activity - 0.15) if face else np.flatnonzero(activity >= 0.2)
    first, last = reel.times[moving[0]], reel.times[moving[-1] + 1] + reel.period
    return (
        float(first) if first - start >= _SHORTEST_REST else start,
        float(last) if end - last >= _SHORTEST_REST else end,
    )


def _richest_run(gains: Floats) -> range:
    """The consecutive indices with the largest sum."""
    totals = np.concatenate([[0], np.cumsum(gains)])
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return range(int(totals[:stop].argmin()), stop)
