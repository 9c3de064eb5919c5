"""An event loop that lets frames gather, as a network card does with its interrupts.

A loop that wakes for each frame spends more on waking, and on refilling the processor's caches,
than on the frame. This one wakes at most once in a period, and finds the frames of many streams.
It never naps while there is work to do, so a saturated server loses nothing.
"""

import selectors
from collections.abc import Callable
from time import monotonic, sleep

from lipdrift.arrays import Seconds

PERIOD: Seconds = 0.008


class GatheringSelector(selectors.DefaultSelector):
    """Naps out the rest of the period before it waits, whenever `allowed()`."""

    def __init__(self, allowed: Callable[[], bool]) -> None:
        super().__init__()
        self._allowed = allowed
        self._woke = 0.0

    def select(self, timeout: Seconds | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        # gRPC signals each event with a byte, and reads one byte on each turn of the loop. To nap
        # before they are all read would fill its socket and hold every stream to that pace.
        ready = super().select(0)
        if ready or timeout == 0:
            return ready
        nap = self._woke + PERIOD - monotonic()
        if nap > 0 and (timeout is None or timeout > nap) and self._allowed():
            sleep(nap)
            timeout = timeout and timeout - nap
        ready = super().select(timeout)
        self._woke = monotonic()
        return ready
