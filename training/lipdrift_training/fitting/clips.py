"""Takes made ready for fitting: checked, cut from foreign context, and found within their rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE
from lipdrift.features.kinds import Vector, layout_of
from lipdrift.inputs.mouths import converted
from lipdrift.language.words import BACKGROUND, spell
from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH, TRACKED_MOUTH_WIDTH, Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.speaking import find_word
from lipdrift_training.takes import Take

# MIRACL's mouths span 0.97 of their pictures, and those of fixed cameras at most 0.8.
_FILLS_THE_PICTURE = 0.9


@dataclass(frozen=True, eq=False)
class Track:
    """The frames of a recording that show a face.

    Attributes:
        recording: The recording itself.
        times: (frames,).
        inputs: (frames, inputs) what the front end projects.
    """

    recording: Measurements
    times: Floats
    inputs: Floats

    @property
    def layout(self) -> Vector:
        """How its measurements are read."""
        return layout_of(self.recording.kind, self.recording.width)

    @cached_property
    def period(self) -> Seconds:
        """The usual time between frames, or NaN if there is only one."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else np.nan

    @property
    def end(self) -> Seconds:
        """When the last frame is over."""
        return float(self.times[-1] + (self.period if len(self.times) > 1 else 1e-3))


@dataclass(frozen=True, eq=False)
class WordClip:
    """A word on a track.

    Attributes:
        word: The label.
        track: Shared by the clips of one recording.
        start: When the word begins.
        end: When it ends.
        take: What it was made from. If that has no span, the times come from its movement.
    """

    word: str
    track: Track
    start: Seconds
    end: Seconds
    take: Take

    @property
    def labelled(self) -> bool:
        """Whether the take gave the word's times."""
        return self.take.start is not None or self.take.end is not None

    @property
    def cropped(self) -> bool:
        """Whether rest was found around the word, and left out."""
        return not self.labelled and (self.start, self.end) != (self.track.times[0], self.track.end)

    @property
    def speaker(self) -> str:
        """Empty if unknown."""
        return self.take.columns.get("speaker", "")

    @property
    def sitting(self) -> str:
        """The occasion on which it was recorded; empty if unknown."""
        return self.take.columns.get("sitting", "")

    def as_given(self) -> "WordClip":
        """The clip with any rest that its take had around the word."""
        return (
            replace(self, start=self.track.times[0], end=self.track.end) if self.cropped else self
        )


def with_one_layout(takes: Sequence[Take], width: int | None = None) -> Sequence[Take]:
    """The takes, with mouths either all tracked or all untracked. Other kinds are left alone.

    Mouths are read untracked, by their edges, if any take has no tracked lips, or if the mouth
    fills the picture. Only a crop that follows the mouth frame by frame can be so tight. Its edges
    stay in place, and its contour has lost the changes of width that tell words apart.

    Args:
        takes: Those that one bank is to learn.
        width: The width of that bank's frames, if it exists already.
    """
    recordings = [*dict.fromkeys(take.recording for take in takes)]
    if {recording.kind for recording in recordings} != {"mouth"}:
        return takes
    if width is None:
        tracked = all(recording.width == TRACKED_MOUTH_WIDTH for recording in recordings)
        width = TRACKED_MOUTH_WIDTH if tracked and not _fill_picture(recordings) else MOUTH_WIDTH
    alike = {recording: converted(recording, "mouth", width) for recording in recordings}
    return [replace(take, recording=alike[take.recording]) for take in takes]


def wastes_tracking(takes: Sequence[Take]) -> bool:
    """Whether untracked mouths keep a bank from reading the tracked lips of other takes."""
    mouths = [take.recording for take in takes if take.recording.kind == "mouth"]
    tracked = [recording for recording in mouths if recording.width == TRACKED_MOUTH_WIDTH]
    return 0 < len(tracked) < len(mouths) and not _fill_picture(tracked)


def _fill_picture(recordings: Sequence[Measurements]) -> bool:
    shares = np.concatenate([one.values[one.seen, LIPS_WIDTH] for one in recordings])
    # Not the median: where such a crop is blurred, the tracker often takes the mouth for smaller.
    return bool(len(shares)) and bool(np.quantile(shares, 0.75) > _FILLS_THE_PICTURE)


def prepare(takes: Sequence[Take]) -> list[WordClip]:
    """One clip for each take, all of one kind and width."""
    tracks: dict[Measurements, Track] = {}
    clips = []
    for take in takes:
        first, recording = takes[0].recording, take.own_frames()
        if (recording.kind, recording.width) != (first.kind, first.width):
            raise LipdriftError(
                f"a take of {take.word!r} has {recording.width} values of kind {recording.kind}, "
                f"but the first take has {first.width} of kind {first.kind}; train on one kind"
            )
        if recording not in tracks:
            tracks[recording] = _track(recording, take.word)
        track, word = tracks[recording], spell(take.word)
        start, end = track.times[0], track.end
        if take.start is None and take.end is None:
            if word != BACKGROUND:
                start, end = find_word(recording) or (start, end)
        elif len(recording) > 1:
            start = start if take.start is None else max(take.start, start)
            end = end if take.end is None else min(take.end, end)
            if start >= end:
                raise LipdriftError(f"a take of {word!r} has no face between its start and end")
        clips.append(WordClip(word, track, start, end, take))
    return clips


def _track(recording: Measurements, word: str) -> Track:
    seen = slice(None) if recording.seen.all() else recording.seen
    times, values = recording.times[seen], recording.values[seen]
    if not len(times) or not recording.width:
        raise LipdriftError(f"a take of {word!r} has no frame with a face")
    if not (np.abs(values) <= LARGEST_VALUE).all():
        raise LipdriftError(f"in a take of {word!r}, {UNUSABLE_VALUE}")
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise LipdriftError(f"in a take of {word!r}, the times do not rise")
    # Double precision stays, since a small signal on a large offset needs it.
    values = values.astype(np.result_type(values, np.float32), copy=False)
    return Track(recording, times, layout_of(recording.kind, recording.width).describe(values))
