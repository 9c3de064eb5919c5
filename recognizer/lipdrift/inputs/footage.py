"""Measuring footage: a video, a folder of frames or a camera. This is where OpenCV is loaded."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.folders import frame_files
from lipdrift.inputs.limits import MAX_ARRAY_BYTES, MAX_PIXELS, check_limit
from lipdrift.inputs.video import video_images
from lipdrift.measurements import Frame
from lipdrift.vision import Image
from lipdrift.vision.images import decode_image
from lipdrift.vision.mouth import measure_mouth

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")


def timed_images(path: Path, fps: float) -> Iterator[tuple[Seconds, Image]]:
    """The images of a video at their own times, or those of a folder at `fps`."""
    if not path.is_dir():
        yield from video_images(path)
        return
    for index, file in enumerate(frame_files(path)):
        try:
            check_limit(file.stat().st_size, MAX_ARRAY_BYTES, "bytes", "scale the image down")
            image = decode_image(file.read_bytes(), MAX_PIXELS, _FORMATS)
        except LipdriftError as error:
            raise LipdriftError(f"{file.name}: {error}") from error
        yield index / fps, image


def measure(images: Iterable[tuple[Seconds, Image]], *, mouth_only: bool) -> Iterator[Frame]:
    """Measure each image as it comes. If they end without a face having been seen, say so."""
    if mouth_only:
        yield from (Frame(time, measure_mouth(image)) for time, image in images)
        return
    from lipdrift.vision.tracker import LipTracker

    tracker, seen = None, False
    for time, image in images:
        tracker = tracker or LipTracker()  # late, so that a bad file is reported without models
        face = tracker.track(image)
        seen = seen or face is not None
        yield Frame(time, face.values if face else None)
    if not seen:
        raise LipdriftError(
            "no face was found in any frame: if it shows the mouth alone, use --mouth-only"
        )
