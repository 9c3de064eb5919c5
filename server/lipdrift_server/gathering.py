"""Lets the frames of many streams gather, as a network card does with its interrupts.

An event loop that wakes for each frame spends more on waking, and on refilling the processor's
caches, than on the frame. This one sleeps a little longer whenever it has nothing to do, and then
finds many frames at once. It never sleeps while work waits, so a saturated server loses nothing.
"""

import selectors
from collections.abc import Callable
from time import monotonic, sleep

from lipdrift.numeric.arrays import Seconds


class GatheringSelector(selectors.DefaultSelector):
    """Wakes an idle loop at most once in each `period()`. Timers wait for that too."""

    def __init__(self, period: Callable[[], Seconds]) -> None:
        super().__init__()
        self._period = period
        self._woke = 0.0
        self._idle: Seconds = 0.0

    def busy_seconds(self) -> Seconds:
        """A clock that stops while the loop waits. It runs while others hold the loop's core."""
        return monotonic() - self._idle

    def select(self, timeout: Seconds | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout == 0:
            return super().select(0)
        began = monotonic()
        if (rest := self._woke + self._period() - began) > 0:
            if ready := super().select(0):
                return ready
            sleep(rest)
            timeout = timeout and max(timeout - rest, 0)
        ready = super().select(timeout)
        self._woke = monotonic()
        self._idle += self._woke - began
        return ready
