"""An event loop that lets frames gather, as a network card does with its interrupts.

A loop that wakes for each frame spends more on waking, and on refilling the processor's caches,
than on the frame. This one wakes at most once in a period, and finds the frames of many streams.
It never sleeps while there is work to do, so a saturated server loses nothing.
"""

import selectors
from collections.abc import Callable
from time import monotonic, sleep

from lipdrift.arrays import Seconds

PERIOD: Seconds = 0.008


class GatheringSelector(selectors.DefaultSelector):
    """Sleeps out the rest of the period before it waits, whenever `allowed()`."""

    def __init__(self, allowed: Callable[[], bool]) -> None:
        super().__init__()
        self._allowed = allowed
        self._woke = 0.0
        self._idle: Seconds = 0.0

    def busy_seconds(self) -> Seconds:
        """A clock that stops while the loop waits. It runs while others hold the loop's core."""
        return monotonic() - self._idle

    def select(self, timeout: Seconds | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        # gRPC signals each event with a byte, and reads one byte on each pass of the loop. To sleep
        # before they are all read would fill its socket and hold every stream to that pace.
        ready = super().select(0)
        if ready or timeout == 0:
            return ready
        began = monotonic()
        rest = self._woke + PERIOD - began
        if timeout is not None:
            rest = min(rest, timeout)
        if rest > 0 and self._allowed():
            sleep(rest)
            timeout = timeout and timeout - rest
        ready = super().select(timeout)
        self._woke = monotonic()
        self._idle += self._woke - began
        return ready
