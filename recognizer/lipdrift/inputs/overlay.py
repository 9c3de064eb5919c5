"""A copy of some footage with the tracked lips drawn on it, to see what the tracker sees."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.atomic import write_atomically
from lipdrift.errors import LipdriftError
from lipdrift.inputs.footage import timed_images
from lipdrift.measurements import RING_POINTS
from lipdrift.vision import Image
from lipdrift.vision.tracker import Face, LipTracker

_COLOURS = ((80, 255, 80), (80, 220, 255))  # the outer ring green, the inner yellow
_FRACTION_BITS = 4


def draw_lips(footage: Path, output: Path, *, fps: float, rate: float) -> None:
    """Write an MP4 of `rate` frames a second. `fps` times footage that has no timestamps."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / "draft.mp4"
        writer, written = cv2.VideoWriter(), 0
        try:
            for image in _evenly(_drawn(timed_images(footage, fps)), rate):
                if not written:
                    size = image.shape[1], image.shape[0]
                    writer.open(str(draft), cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
                writer.write(cv2.resize(image, size))
                written += 1
        finally:
            writer.release()
        # OpenCV's writer reports no failure, so look at what it left.
        if cv2.VideoCapture(str(draft)).get(cv2.CAP_PROP_FRAME_COUNT) != written:
            raise LipdriftError(f"cannot encode {output}: is the temporary folder's disk full?")
        write_atomically(output, draft.read_bytes())


def _drawn(images: Iterable[tuple[Seconds, Image]]) -> Iterator[tuple[Seconds, Image]]:
    tracker = LipTracker()
    for time, image in images:
        if face := tracker.track(image):
            _draw(image, face)
        yield time, image


def _draw(image: Image, face: Face) -> None:
    points = np.rint((face.contour - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    thickness = max(1, round(face.size / 100))
    for ring, colour in zip(points.reshape(2, RING_POINTS, 2), _COLOURS, strict=True):
        cv2.polylines(image, [ring], True, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)


def _evenly(images: Iterable[tuple[Seconds, Image]], rate: float) -> Iterator[Image]:
    """Images at a steady rate, repeated over gaps, so that the copy keeps the original's time."""
    given = 0
    for time, image in images:
        while given <= round(time * rate):
            given += 1
            yield image
