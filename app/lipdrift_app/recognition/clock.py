"""Finds when the words of a live stream were said, by the computer's clock."""

import bisect
import math
from collections import deque

from lipdrift.numeric.arrays import Seconds

_FRAMES_TIMED = 1800  # half a minute at 60 fps, which is longer than any result takes to come
# A stream that gains more than this on the clock in a second is a recording.
_MOST_GAIN: Seconds = 0.1
_LONGEST_STEP: Seconds = 0.5  # between the frames of any usable camera


class StreamClock:
    """Turns a live stream's times into those of `time.monotonic`.

    Each frame says when it was captured. A recording in a pipe seems to be captured as fast as it
    is read, which would shorten every pause in it. So while a stream outruns the clock, its own
    spacing is kept.
    """

    def __init__(self) -> None:
        self._origins: deque[tuple[Seconds, Seconds]] = deque(maxlen=_FRAMES_TIMED)
        self._origin = -math.inf  # the clock's reading at the stream's time 0
        self._checked = -math.inf, math.inf  # a frame of about a second ago, and its own origin

    def add(self, time: Seconds, captured: Seconds) -> None:
        """Note when the frame of `time` was captured."""
        origin = captured - time
        # Times leap over a stall. That is no gain, and the backlog after it must stay old.
        leaps = bool(self._origins) and time - self._origins[-1][0] > _LONGEST_STEP
        if leaps or time >= self._checked[0] + 1:
            if leaps or origin > self._checked[1] - _MOST_GAIN:
                self._origin = origin
            self._checked = time, origin
        self._origin = max(self._origin, origin)
        self._origins.append((time, self._origin))

    def read(self, time: Seconds) -> Seconds | None:
        """The clock's reading at a recent time of the stream, or None if no frame gave one."""
        if not (origins := list(self._origins)):  # a copy, since another thread may be adding
            return None
        # A word's end lies just after its last frame, and the next frame may follow a long stall.
        before = bisect.bisect_left(origins, (time, -math.inf)) - 1
        return time + origins[max(before, 0)][1]
