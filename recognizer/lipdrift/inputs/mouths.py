"""Converts between tracked and untracked mouths, for a bank or a store that holds the other."""

from dataclasses import replace

from lipdrift.measurements import (
    MOUTH_WIDTH,
    TRACKED_MOUTH_WIDTH,
    Frame,
    Measurements,
    narrowed,
)


def converted(recording: Measurements, kind: str, width: int) -> Measurements:
    """A recording of a mouth, converted to this kind and width. Other recordings are unchanged.

    An untracked mouth is tracked in its patch. That is a small picture, so it is read a little
    less well than the video itself.
    """
    if (kind, width, recording.width) == ("mouth", TRACKED_MOUTH_WIDTH, MOUTH_WIDTH):
        return _tracked(recording)
    values = narrowed(recording.values, kind, width)
    return recording if values is recording.values else replace(recording, values=values)


def _tracked(recording: Measurements) -> Measurements:
    from lipdrift.vision.mouth import picture_of  # only now is OpenCV needed
    from lipdrift.vision.mouth_tracker import MouthTracker

    tracker, frames = MouthTracker(), []
    for time, patch in recording:
        face = None if patch is None else tracker.track(picture_of(patch))
        frames.append(Frame(time, face.values if face else None))
    return replace(Measurements.from_frames("mouth", frames), timed=recording.timed)
