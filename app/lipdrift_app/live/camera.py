"""From a page's JPEG frames to measurements, and the last half minute of them."""

import bisect
import math
import struct
import time
from collections import deque
from dataclasses import dataclass

from lipdrift.diagnosis import Diagnosis, Hint
from lipdrift.errors import FrameError
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.vision.images import decode_image
from lipdrift.vision.meter import FrameMeter
from lipdrift_app.live import limits

_STAMP = struct.Struct("<d")
_HISTORY_FRAMES = 1200  # 20 s at 60 frames a second: the longest take, with rest on each side


@dataclass(frozen=True)
class TrackedFrame:
    """A frame, and what the page draws over it.

    Attributes:
        contour: (40, 2), in fractions of the picture's width and height.
        hint: What makes the lips hard to read at present.
    """

    frame: Frame
    contour: Floats | None
    hint: Hint | None


class Camera:
    """The server's end of one page's camera."""

    def __init__(self) -> None:
        self._meter: FrameMeter | None = None
        self._diagnosis, self._time = Diagnosis(), -math.inf

    def forget_face(self) -> None:
        """Follow whichever face is seen next, even if it is another person's."""
        self._meter, self._diagnosis = None, Diagnosis()

    def track(self, packet: bytes) -> TrackedFrame | None:
        """Measure one packet: its time in seconds as a little-endian double, then an image.

        The result is None if the image is no frame of its own, such as a repeat of the last.
        """
        if not _STAMP.size < len(packet) <= limits.FRAME_BYTES:
            raise FrameError(f"a frame is a time and an image, within {limits.FRAME_BYTES} bytes")
        (seconds,) = _STAMP.unpack_from(packet)
        if not self._time < seconds < math.inf:
            raise FrameError("the times of frames must rise")
        image = decode_image(packet[_STAMP.size :], limits.FRAME_PIXELS)
        self._time = seconds
        self._meter = self._meter or FrameMeter()
        seen = self._meter.measure(seconds, image)
        if seen is None:
            return None
        self._diagnosis.push(seen.time, seen.values, seen.problem)
        height, width = image.shape[:2]
        contour = None if seen.contour is None else seen.contour / (width, height)
        return TrackedFrame(seen.frame, contour, self._diagnosis.present)


class RecentFrames:
    """A page's latest frames, from which takes are cut."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque(maxlen=_HISTORY_FRAMES)
        self._arrivals: deque[Seconds] = deque(maxlen=_HISTORY_FRAMES)

    def append(self, frame: Frame) -> None:
        """Add the frame that has just come."""
        self._frames.append(frame)
        self._arrivals.append(time.monotonic())

    @property
    def now(self) -> Seconds:
        """The time of the latest frame."""
        return self._frames[-1].time if self._frames else -math.inf

    def since(self, start: Seconds) -> list[Frame]:
        """The frames from `start` on."""
        return [frame for frame in self._frames if frame.time >= start]

    def captured(self, frame_time: Seconds) -> Seconds:
        """The earliest that the frame at `frame_time` can have been taken, by `time.monotonic`.

        The page's clock is not ours, and a frame's arrival hides how long it was held up. But the
        page takes a frame only once all but the last few have been answered.
        """
        if not self._frames:
            return time.monotonic()
        index = bisect.bisect_left(self._frames, frame_time, key=lambda frame: frame.time)
        return self._arrivals[max(index - limits.FRAMES_IN_FLIGHT, 0)]
