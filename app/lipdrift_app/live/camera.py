"""From the page's JPEG frames to measurements, and the last few seconds of them."""

import math
import struct
from collections import deque
from dataclasses import dataclass

from lipdrift.arrays import Floats, Seconds
from lipdrift.diagnosis import Code
from lipdrift.errors import FrameError
from lipdrift.measurements import Frame
from lipdrift.vision.images import decode_image
from lipdrift.vision.tracker import LipTracker
from lipdrift_app.live import limits
from lipdrift_app.live.guidance import Guide

_STAMP = struct.Struct("<d")
_HISTORY_FRAMES = 1200


@dataclass(frozen=True)
class Sight:
    """One frame as seen. `contour` is (40, 2), in fractions of the picture's width and height."""

    frame: Frame
    contour: Floats | None
    hint: Code | None


class Camera:
    """The server's end of one page's camera."""

    def __init__(self) -> None:
        self._tracker = LipTracker()
        self._guide = Guide()
        self._time = -math.inf

    def see(self, packet: bytes) -> Sight:
        """Track one packet: its time in seconds as a little-endian double, then an image."""
        if not _STAMP.size < len(packet) <= limits.FRAME_BYTES:
            raise FrameError(f"a frame is a time and an image, within {limits.FRAME_BYTES} bytes")
        (time,) = _STAMP.unpack_from(packet)
        if not self._time < time < math.inf:
            raise FrameError("the times of frames must rise")
        image = decode_image(packet[_STAMP.size :], limits.FRAME_PIXELS)
        self._time = time
        face = self._tracker.track(image)
        hint = self._guide.push(time, face, float(image[::16, ::16].mean()) / 255)
        if face is None:
            return Sight(Frame(time, None), None, hint)
        height, width = image.shape[:2]
        return Sight(Frame(time, face.values), face.contour / (width, height), hint)


class History(deque[Frame]):
    """The latest frames, from which takes are cut."""

    def __init__(self) -> None:
        super().__init__(maxlen=_HISTORY_FRAMES)

    @property
    def now(self) -> Seconds:
        """The time of the latest frame."""
        return self[-1].time if self else -math.inf

    def since(self, time: Seconds) -> list[Frame]:
        """The frames from `time` on."""
        return [frame for frame in self if frame.time >= time]
