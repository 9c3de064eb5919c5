"""Measuring footage: a video, a folder of frames or a camera. This is where OpenCV is loaded."""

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
    images: Iterable[tuple[Seconds, Image]], *, mouth_only: bool, warn: Warn | None = None
) -> Iterator[Frame]:
    """Measure each image as it comes. If they end without a face having been seen, say so.

    `warn` is told at the end if the face was mostly too small, too dark or turned away.
    """
    if mouth_only:
        yield from _measure_mouths(images)
        return
    from lipdrift.vision.tracker import LipTracker

    tracker, faults = None, Counter[Hint | None]()
    for time, image in images:
        tracker = tracker or LipTracker()  # late, so that a bad file is reported without models
        face = tracker.track(image)
        if face:
            faults[fault_of(face)] += 1
        yield Frame(time, face.values if face else None)
    if not faults:
        raise LipdriftError(
            "no face was found in any frame: it may be too small or too dark; "
            "if the video shows the mouth alone, use --mouth-only"
        )
    if warn and (fault := faults.most_common(1)[0][0]):
        warn(fault.message)


def _measure_mouths(images: Iterable[tuple[Seconds, Image]]) -> Iterator[Frame]:
    seen = False
    for time, image in images:
        values = measure_mouth(image)
        blank = is_blank(values)
        seen = seen or not blank
        yield Frame(time, None if blank else values)
    if not seen:
        raise LipdriftError("every frame is blank: is the lens covered, or the light off?")
