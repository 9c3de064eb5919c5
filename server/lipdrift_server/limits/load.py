"""Measures how much of the event loop's time the live streams need.

A stream is live while its frames come no faster than they were filmed. Faster streams are served
in the time that is left over, so they are no part of the load.
"""

import math
import selectors
import statistics
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Seconds

WINDOW: Seconds = 0.25
"""The time between measurements of the load. It holds about eight frames of each camera."""

# A frame's cost until it is measured. It lets the default --max-streams in at once, under the
# default --max-load.
_FIRST_COST: Seconds = 130e-6
_LEAST_BUSY_SHARE = 0.25  # a loop that is less busy spends most of a frame's cost on waking up
_PEAK_WINDOWS = 8  # longer than a word and its pause, whose frames differ in cost

_CREDIT_AT_START: Seconds = 0.5  # covers the frames that are filmed while a call opens
_MOST_CREDIT: Seconds = 5.0  # covers what a stream sends again when it resumes
_CLOCK_TOLERANCE = 1.05  # a camera's clock may run a little faster than the server's
_SILENT: Seconds = 2.0  # a stream that sends nothing for this long is no longer a camera at work


class RateLimiter:
    """Tells whether a stream's frames are live, and measures their rate. It is a token bucket.

    Real time adds credit. A live frame spends the time that passed since the frame before it.
    """

    def __init__(self, now: Seconds, most_credit: Seconds = _MOST_CREDIT) -> None:
        self._most_credit = most_credit
        self._credit, self._credited_at = _CREDIT_AT_START, now
        self._time = math.nan  # of the last frame
        self._rate = DEFAULT_FPS
        self._live_frames = self._early_frames = 0
        self._live_seconds: Seconds = 0.0

    def resume(self) -> None:
        """Let the stream catch up at once on what it missed."""
        self._credit = self._most_credit

    def is_live(self, first: Seconds, last: Seconds, frames: int, now: Seconds) -> bool:
        """Count frames whose times run from `first` to `last`, and say whether they are live."""
        seconds = last - (first if math.isnan(self._time) else self._time)
        earned = _CLOCK_TOLERANCE * (now - self._credited_at)
        self._credit = min(self._credit + earned, self._most_credit)
        self._time, self._credited_at = last, now
        if not 0 <= seconds <= self._credit:
            self._early_frames += frames
            return False
        self._credit -= seconds
        self._live_frames += frames
        self._live_seconds += seconds
        return True

    def skip_to(self, now: Seconds) -> None:
        """Give no credit for the time in which the server made the stream wait."""
        self._credited_at = now

    def measure(self, now: Seconds, most: float) -> float:
        """The live frames a second, by the stream's own clock, which a slow server cannot delay."""
        if self._early_frames > self._live_frames or now - self._credited_at > _SILENT:
            self._rate = 0.0
        elif self._live_seconds:
            self._rate = min(self._live_frames / self._live_seconds, most)
        self._live_frames, self._early_frames, self._live_seconds = 0, 0, 0.0
        return self._rate


class TimedSelector(selectors.DefaultSelector):
    """An event loop's selector that measures how long the loop is busy.

    The CPU time of the loop's thread would miss gRPC's threads, and other processes on its core.
    """

    _idle: Seconds = 0.0

    def busy_seconds(self) -> Seconds:
        """A clock that stops while the loop waits for work."""
        return time.monotonic() - self._idle

    def select(self, timeout: Seconds | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout == 0:
            return super().select(0)
        began = time.monotonic()
        ready = super().select(timeout)
        self._idle += time.monotonic() - began
        return ready


@dataclass
class _Work:
    frames: int = 0
    messages: int = 0
    seconds: Seconds = 0.0


class CostMeter:
    """Measures what a live frame costs the event loop.

    Scoring is timed. The rest of the loop's busy time is shared evenly among the messages.

    Attributes:
        busy_clock: Gives the seconds for which the loop has been busy.
        cost: The loop's seconds for a live frame: the median of the last three windows.
        peak_cost: The highest recent value of `cost`.
        frames: The live frames of the last window.
    """

    def __init__(self) -> None:
        self.busy_clock: Callable[[], Seconds] = time.thread_time
        self.cost = self.peak_cost = _FIRST_COST
        self.frames = 0
        self._costs = deque([_FIRST_COST] * 3, maxlen=3)
        self._medians = deque[Seconds](maxlen=_PEAK_WINDOWS)
        self._busy: Seconds | None = None
        self._live, self._other = _Work(), _Work()

    def count(self, frames: int, messages: int, seconds: Seconds, *, live: bool) -> None:
        """Count work, and the part of its time that was measured."""
        work = self._live if live else self._other
        work.frames += frames
        work.messages += messages
        work.seconds += seconds

    def close_window(self) -> None:
        """Update the cost from the work since the last call."""
        before, self._busy = self._busy, self.busy_clock()
        live, other = self._live, self._other
        self._live, self._other = _Work(), _Work()
        cost = min(self.peak_cost, _FIRST_COST)
        if before is not None and live.frames:
            untimed = max(self._busy - before - live.seconds - other.seconds, 0.0)
            spent = live.seconds + untimed * live.messages / (live.messages + other.messages)
            if spent > _LEAST_BUSY_SHARE * WINDOW:
                cost = spent / live.frames
        self._costs.append(cost)
        self.cost, self.frames = statistics.median(self._costs), live.frames
        self._medians.append(self.cost)
        self.peak_cost = max(self._medians)
