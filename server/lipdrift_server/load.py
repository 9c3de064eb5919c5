"""How much of the event loop's time the live streams need.

A stream is live while its frames come no faster than their own clock runs. What is sent faster
is served in the time that is left over, and so is no part of the load.
"""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable

from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Seconds

WINDOW: Seconds = 0.25
"""How often the load is measured."""

# Of a frame, until it is measured. It is a little over what `benchmarks.server` finds, and it lets
# the default of --max-streams in at once.
_FIRST_COST: Seconds = 130e-6
_LEAST_BUSY_SHARE = 0.25  # a loop that is less busy spends most of a frame's cost on waking up
_PEAK_WINDOWS = 8  # longer than a word and its pause, whose frames differ in cost
_MESSAGES_IN_A_CALL = 5  # opening and ending a call cost about as much as this many messages

_CREDIT_AT_START: Seconds = 0.5
_MOST_CREDIT: Seconds = 5.0  # covers what a stream sends again when it resumes
_CLOCK_TOLERANCE = 1.05
_SILENT: Seconds = 2.0  # a stream that sends nothing for this long needs nothing


class Pace:
    """Tells whether one stream is ahead of real time, and its frames a second if it is not.

    Waiting earns a stream credit, and a live frame spends the time since the frame before it.
    """

    def __init__(self, now: Seconds, most_credit: Seconds = _MOST_CREDIT) -> None:
        self._most_credit = most_credit
        self._credit, self._credited_at = _CREDIT_AT_START, now
        self._time = math.nan  # of the last frame
        self._rate = DEFAULT_FPS
        self._live_frames = self._ahead_frames = 0
        self._live_seconds: Seconds = 0.0

    def resume(self) -> None:
        """Let the stream catch up at once on what it missed."""
        self._credit = self._most_credit

    def is_live(self, first: Seconds, last: Seconds, frames: int, now: Seconds) -> bool:
        """Count frames whose times run from `first` to `last`, and say whether they are due."""
        seconds = last - (first if math.isnan(self._time) else self._time)
        earned = _CLOCK_TOLERANCE * (now - self._credited_at)
        credit = min(self._credit + earned, self._most_credit)
        self._time, self._credited_at = last, now
        if not 0 <= seconds <= credit:
            self._credit = credit
            self._ahead_frames += frames
            return False
        self._credit = credit - seconds
        self._live_frames += frames
        self._live_seconds += seconds
        return True

    def skip_to(self, now: Seconds) -> None:
        """Earn nothing for the time that the server has held the stream back."""
        self._credited_at = now

    def measure(self, now: Seconds, most: float) -> float:
        """The live frames a second. They are counted by the stream's clock, which never lags."""
        if self._ahead_frames > self._live_frames or now - self._credited_at > _SILENT:
            self._rate = 0.0
        elif self._live_seconds:
            self._rate = min(self._live_frames / self._live_seconds, most)
        self._live_frames, self._ahead_frames, self._live_seconds = 0, 0, 0.0
        return self._rate


class Load:
    """Measures what a live frame costs the event loop.

    Scoring is timed. The rest of the loop's busy time is shared evenly among the steps that it
    took, each of which is a message read or written, or a block of frames.

    Attributes:
        busy_clock: The seconds for which the loop has been busy.
        cost: The loop's seconds for a live frame: the median of the last windows.
        peak_cost: The highest that it has lately been.
        frames: The live frames of the last window.
    """

    def __init__(self) -> None:
        self.busy_clock: Callable[[], Seconds] = time.thread_time
        self.cost = self.peak_cost = _FIRST_COST
        self.frames = 0
        self._costs = deque([_FIRST_COST] * 3, maxlen=3)
        self._medians = deque[Seconds](maxlen=_PEAK_WINDOWS)
        self._busy: Seconds | None = None
        self._clear()

    def count(self, frames: int, steps: int, scoring: Seconds, *, live: bool) -> None:
        """Count work that was done for a live stream, or work that could wait."""
        if live:
            self._frames += frames
            self._steps += steps
            self._scoring += scoring
        else:
            self._other_steps += steps
            self._other_scoring += scoring

    def count_call(self) -> None:
        """Count a call, so that a flood of them is not blamed on the live streams."""
        self._other_steps += _MESSAGES_IN_A_CALL

    def close_window(self) -> None:
        """Measure the cost since the last time."""
        before, self._busy = self._busy, self.busy_clock()
        cost = min(self.peak_cost, _FIRST_COST)
        if before is not None and self._frames:
            untimed = max(self._busy - before - self._scoring - self._other_scoring, 0.0)
            live = self._scoring + untimed * self._steps / (self._steps + self._other_steps)
            if live > _LEAST_BUSY_SHARE * WINDOW:
                cost = live / self._frames
        self._costs.append(cost)
        self.cost, self.frames = statistics.median(self._costs), self._frames
        self._medians.append(self.cost)
        self.peak_cost = max(self._medians)
        self._clear()

    def _clear(self) -> None:
        self._frames = self._steps = self._other_steps = 0
        self._scoring = self._other_scoring = 0.0
