"""An event loop that lets frames gather, as a network card does with its interrupts.

A loop that wakes for each frame spends more on waking, and on refilling the processor's caches,
than on the frame. This one naps before it waits, so that each wake finds the frames of many
streams. It never naps while there is work to do, and hardly at all when streams are few.
"""

import selectors
from collections.abc import Callable
from time import sleep

from lipdrift.arrays import Seconds

_NAP_FOR_EACH_STREAM: Seconds = 0.0001
# A stream moves by one message for each wake, so this still lets it reach 240 frames a second.
_LONGEST_NAP: Seconds = 0.003


class GatheringSelector(selectors.DefaultSelector):
    """Naps for longer the more `streams()` there are."""

    def __init__(self, streams: Callable[[], int]) -> None:
        super().__init__()
        self._streams = streams

    def select(self, timeout: Seconds | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        nap = min((self._streams() - 1) * _NAP_FOR_EACH_STREAM, _LONGEST_NAP)
        if nap > 0 and (timeout is None or timeout > nap):
            sleep(nap)
            timeout = timeout and timeout - nap
        return super().select(timeout)
