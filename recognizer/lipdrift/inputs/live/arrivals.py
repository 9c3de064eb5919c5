"""Times frames that have no timestamps by their arrival, and smooths out network jitter."""

import statistics
from collections import deque

from lipdrift.numeric.arrays import Seconds

_WINDOW = 60  # intervals from which the camera's rate is estimated: 2 s at 30 fps
_FASTEST = 75.0  # fps, above a 60 fps camera's. Faster frames are a backlog, unless `fps` is high.
_SLACK: Seconds = 0.2  # a frame that is later than this follows a true gap
_SLEW = 0.1  # the largest share by which a step is stretched or shrunk to follow the clock


class Arrivals:
    """Spaces one stream's frames evenly, at the rate at which they have lately come.

    Args:
        fps: The rate to assume at first, and for frames that come in a burst.
    """

    def __init__(self, fps: float) -> None:
        self._assumed = 1 / fps
        self._intervals: deque[Seconds] = deque(maxlen=_WINDOW)
        self._first: Seconds | None = None
        self._arrived = self._now = 0.0

    def place(self, clock: Seconds) -> Seconds:
        """The time, from 0, of a frame that arrived at `clock`."""
        if self._first is None:
            self._first = clock
            return 0.0
        arrived = clock - self._first
        self._intervals.append(arrived - self._arrived)
        *usual, longest = sorted(self._intervals)
        stalled = len(usual) < _WINDOW // 4 or longest > _SLACK + usual[-1]
        step = statistics.fmean((usual or [0]) if stalled else self._intervals)
        if step < min(1 / _FASTEST, self._assumed / 2):
            step = self._assumed
        else:
            behind = (arrived - self._now - step) / _SLACK
            step *= 1 + _SLEW * min(max(behind, -1), 1)
        self._arrived, self._now = arrived, self._now + step
        if arrived - self._now > _SLACK:
            self._now = arrived
        return self._now
