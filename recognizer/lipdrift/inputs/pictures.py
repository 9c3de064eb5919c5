"""Turns a decoded frame into the image that a player would show."""

from typing import Any

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from lipdrift.inputs.limits import MAX_PIXELS, check_limit
from lipdrift.vision import Image

_UNTURNED = (1, 0, 0, 1)
# FFmpeg's numbers for colour spaces. From YCgCo upwards it can convert only BT.2020. The others
# keep brightness in the first plane too, so they are converted as if unspecified.
_UNSPECIFIED, _YCGCO, _BT2020 = 2, 8, 9


def check_pixels(width: int, height: int) -> None:
    """Refuse a frame of too many pixels."""
    check_limit(width * height, MAX_PIXELS, "pixels a frame", "scale the video down")


class Pictures:
    """Gives one stream's frames square pixels, and turns or mirrors them as their tags say."""

    def __init__(self, stream: VideoStream) -> None:
        self._codec = stream.codec_context
        # The container's ratio overrules the codec's, which may change along the stream.
        declared = stream.sample_aspect_ratio
        self._ratio = declared if declared != self._codec.sample_aspect_ratio else None
        self._reformatter = VideoReformatter()
        self._matrices: dict[int, tuple[int, ...]] = {}

    def show(self, frame: VideoFrame) -> Image:
        """The frame as BGR."""
        check_pixels(frame.width, frame.height)
        if frame.colorspace >= _YCGCO and frame.colorspace != _BT2020:
            frame.colorspace = _UNSPECIFIED
        colour = self._reformatter.reformat(frame, format="bgr24", threads=1)
        image: NDArray[Any] = colour.to_ndarray()
        stretch = float(self._ratio or self._codec.sample_aspect_ratio or 1)
        if abs(stretch - 1) >= 0.02 and 0.25 <= stretch <= 4:
            image = cv2.resize(image, (max(round(frame.width * stretch), 1), frame.height))
        a, b, c, d = self._matrix(frame)  # the point (x, y) is shown at (ax + cy, bx + dy)
        if abs(b) > abs(a):
            image, a, d = cv2.transpose(image), c, b
        if a < 0 or d < 0:
            image = cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0))
        return np.ascontiguousarray(image, np.uint8)

    def _matrix(self, frame: VideoFrame) -> tuple[int, ...]:
        # Reading side data keeps a frame alive until garbage collection, so do it once an angle.
        if frame.rotation not in self._matrices:
            data = frame.side_data.get("DISPLAYMATRIX")
            matrix = np.frombuffer(bytes(data), np.int32)[[0, 1, 3, 4]] if data else _UNTURNED
            self._matrices[frame.rotation] = tuple(map(int, matrix))
        return self._matrices[frame.rotation]
