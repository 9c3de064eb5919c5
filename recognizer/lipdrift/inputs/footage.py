"""Reads the images of a video or a folder of frames, and measures them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lipdrift.diagnosis import HINTS, Code
from lipdrift.errors import LipdriftError
from lipdrift.inputs.folders import frame_files, frame_places, is_untimed
from lipdrift.inputs.limits import MAX_ARRAY_BYTES, MAX_PIXELS, check_length, check_limit
from lipdrift.inputs.video import video_images
from lipdrift.inputs.warning import Warn
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision import Image
from lipdrift.vision.images import decode_image
from lipdrift.vision.meter import FrameMeter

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
    """Measure the images of a recording as they come.

    After the last one, it warns if most were hard to read, or if some showed a different face.

    Raises:
        LipdriftError: None of them showed a face.
    """
    meter, problems = None, Counter[Code | None]()
    other_face_at: Seconds | None = None
    for time, image in images:
        meter = meter or FrameMeter(mouth_only)  # a bad file fails before any models are fetched
        if seen := meter.measure(time, image):
            if seen.values is not None:
                problems[seen.problem] += 1
            elif seen.problem == "other_face" and other_face_at is None:
                other_face_at = time
            yield seen.frame
    if not problems:
        raise nothing_seen(mouth_only)
    if warn and (usual := problems.most_common(1)[0][0]):
        warn(HINTS[usual].message)
    if warn and other_face_at is not None:
        warn(
            f"at {other_face_at:.2f} s only a different face is in view, and it is not read: "
            "to read it, crop or cut the video"
        )


def nothing_seen(mouth_only: bool) -> LipdriftError:
    """The error for footage that has ended without one frame to read."""
    if mouth_only:
        return LipdriftError(
            "no mouth was found in any frame: is the lens covered, or the light off?"
        )
    return LipdriftError(
        "no face was found in any frame: it may be too small or too dark; "
        "if the video shows the mouth alone, use --mouth-only"
    )
