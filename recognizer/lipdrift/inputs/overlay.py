"""A copy of some footage with the tracked lips drawn on it, to see what the tracker sees."""

import io
import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically
from lipdrift.inputs.footage import timed_images
from lipdrift.inputs.warning import ignore
from lipdrift.measurements import RING_POINTS
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.vision import Image
from lipdrift.vision.meter import FrameMeter

_COLOURS = ((80, 255, 80), (80, 220, 255))  # the outer ring green, the inner yellow
_FRACTION_BITS = 4
_WIDTH_IN_LINES = 56  # of the mouth
_TICKS = 60_000  # a second: nearly the most that MPEG-4 allows, and a multiple of the usual rates


def draw_lips(
    footage: Path, output: Path, *, fps: float, rate: float, mouth_only: bool = False
) -> None:
    """Write an MP4 whose frames keep their times.

    `fps` times footage that has no timestamps, and `rate` is what the copy declares.
    """
    images = _drawn(timed_images(footage, fps, ignore), mouth_only)
    first, content, tick = next(images), io.BytesIO(), -1
    try:
        with av.open(content, "w", format="mp4") as container:
            stream = container.add_stream("mpeg4", max(round(rate), 1), {"qmax": "3"})
            stream.height, stream.width = (side + side % 2 for side in first[1].shape[:2])
            stream.codec_context.time_base = Fraction(1, _TICKS)
            for time, image in itertools.chain([first], images):
                frame = av.VideoFrame.from_ndarray(image, "bgr24")
                frame.pts = tick = max(round(time * _TICKS), tick + 1)
                frame.time_base = Fraction(1, _TICKS)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise LipdriftError(f"cannot encode {output}: {error.strerror}") from error
    write_atomically(output, content.getvalue())


def _drawn(
    images: Iterable[tuple[Seconds, Image]], mouth_only: bool
) -> Iterator[tuple[Seconds, Image]]:
    meter, contour = FrameMeter(mouth_only), None
    for time, image in images:
        if seen := meter.measure(time, image):  # else the last contour stands
            contour = seen.contour
        yield time, image if contour is None or not contour.size else _with_lips(image, contour)


def _with_lips(image: Image, contour: Floats) -> Image:
    drawn = image.copy()  # the tracker remembers the original
    points = np.rint((contour - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    thickness = max(1, round(float(np.ptp(contour, axis=0).max()) / _WIDTH_IN_LINES))
    for ring, colour in zip(points.reshape(2, RING_POINTS, 2), _COLOURS, strict=True):
        cv2.polylines(drawn, [ring], True, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
    return drawn
