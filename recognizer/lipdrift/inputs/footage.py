"""Measuring footage: the images of a video, a folder of frames or a live source."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lipdrift.arrays import Seconds
from lipdrift.diagnosis import Hint, fault_of
from lipdrift.errors import LipdriftError
from lipdrift.inputs.folders import frame_files, frame_places, is_untimed
from lipdrift.inputs.limits import MAX_ARRAY_BYTES, MAX_PIXELS, check_length, check_limit
from lipdrift.inputs.timeline import Warn
from lipdrift.inputs.video import video_images
from lipdrift.measurements import Frame
from lipdrift.vision import Image
from lipdrift.vision.images import decode_image
from lipdrift.vision.mouth import is_blank, measure_mouth
from lipdrift.words import listed

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")


def timed_images(
    path: Path, fps: float, warn: Warn | None = None, max_seconds: Seconds | None = None
) -> Iterator[tuple[Seconds, Image]]:
    """The images of a video at their own times, or those of a folder at `fps`."""
    if not path.is_dir():
        yield from video_images(
            path, fps=fps if is_untimed(path) else None, warn=warn, max_seconds=max_seconds
        )
        return
    files = frame_files(path)
    places = frame_places(files)
    if warn and places[-1] >= len(files):
        warn(
            f"{places[-1] + 1 - len(files):,} numbers are missing, and count as frames with no face"
        )
    series = {re.sub(r"\d+", "", file.name.lower()): file.name for file in files}
    if warn and len(series) > 1:
        warn(f"images named like {listed(series.values())} are read as one recording, by name")
    if max_seconds:
        check_length(places[-1] / fps, max_seconds)
    for index, file in zip(places, files, strict=True):
        try:
            check_limit(file.stat().st_size, MAX_ARRAY_BYTES, "bytes", "scale the image down")
            image = decode_image(file.read_bytes(), MAX_PIXELS, _FORMATS)
        except LipdriftError as error:
            raise LipdriftError(f"{file.name}: {error}") from error
        yield index / fps, image


def measure(
    images: Iterable[tuple[Seconds, Image | None]],
    *,
    mouth_only: bool,
    warn: Warn | None = None,
    every: int | None = None,
) -> Iterator[Frame]:
    """Measure each image as it comes. If they end without a face having been seen, say so.

    `warn` is told if the face was mostly too small, too dark or turned away: at the end or, for a
    source that may have none, after `every` so many faces.
    """
    if mouth_only:
        yield from _measure_mouths(images)
        return
    from lipdrift.vision.tracker import LipTracker

    tracker, faults, seen = None, Counter[Hint | None](), False

    def judge() -> None:
        if warn and faults and (fault := faults.most_common(1)[0][0]):
            warn(fault.message)
        faults.clear()

    for time, image in images:
        tracker = tracker or LipTracker()  # late, so that a bad file is reported without models
        face = None if image is None else tracker.track(image)
        if face:
            seen = True
            faults[fault_of(face)] += 1
            if faults.total() == every:
                judge()
        yield Frame(time, face.values if face else None)
    if not seen:
        raise LipdriftError(
            "no face was found in any frame: it may be too small or too dark; "
            "if the video shows the mouth alone, use --mouth-only"
        )
    judge()


def _measure_mouths(images: Iterable[tuple[Seconds, Image | None]]) -> Iterator[Frame]:
    seen = False
    for time, image in images:
        values = None if image is None else measure_mouth(image)
        blank = values is None or is_blank(values)
        seen = seen or not blank
        yield Frame(time, None if blank else values)
    if not seen:
        raise LipdriftError("every frame is blank: is the lens covered, or the light off?")
