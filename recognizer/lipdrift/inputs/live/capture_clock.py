"""Estimates when a live frame was captured. After a stall, that is long before it arrives."""

from typing import NamedTuple

from lipdrift.numeric.arrays import Seconds
from lipdrift.vision import Image

# The pace is measured over this span. It holds many frames, but less than a pause and a word.
_SPAN: Seconds = 0.75
_TOLERANCE = 0.1  # by which a steady stream's pace may differ from the clock's over a span
_LEAST_IDLE = 0.05  # the share of a span spent waiting, below which frames must be queueing
_STALL: Seconds = 0.5  # longer than any usable camera's interval between frames


class LiveImage(NamedTuple):
    """An image, its time in the stream, and when it was taken by `time.monotonic`.

    A recording has no `captured`.
    """

    time: Seconds
    image: Image
    captured: Seconds | None


class CaptureClock:
    """Maps one stream's times onto the clock.

    A frame is always read after its capture, so the least delay seen gives the offset between the
    stream and the clock. A backlog therefore keeps its old times. A camera may also pause and send
    no backlog, so the offset is reset once frames come at a steady pace and none are queueing.

    Args:
        stamped: The times are the camera's own. If they only count frames at an assumed rate, a
            stream that falls steadily behind the clock is a slower camera, and not a slow network.
    """

    def __init__(self, *, stamped: bool) -> None:
        self._stamped = stamped
        self._offset = float("inf")
        self._span: tuple[Seconds, Seconds] | None = None  # its first frame's time, and the clock
        self._idle: Seconds = 0.0
        self._now: Seconds = 0.0

    def place(self, time: Seconds, now: Seconds, waited: Seconds) -> Seconds:
        """When the frame of `time` was taken. It is read at `now`, after a wait of `waited`."""
        self._offset = min(self._offset, now - time)
        self._idle += waited
        stalled, self._now = now - self._now > _STALL, now
        if self._span is None or (stalled and not self._stamped):
            self._span, self._idle = (time, now), 0.0
        elif (elapsed := now - self._span[1]) >= _SPAN:
            pace = (time - self._span[0]) / elapsed
            slowest = 1 - _TOLERANCE if self._stamped else 0
            if slowest <= pace <= 1 + _TOLERANCE and self._idle >= _LEAST_IDLE * elapsed:
                self._offset = now - time
            self._span, self._idle = (time, now), 0.0
        return time + self._offset
