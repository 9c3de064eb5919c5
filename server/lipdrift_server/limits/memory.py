"""Ends the calls that fill the server's memory with unfinished messages.

Any read may turn out to be large, and gRPC does not say how much of it has arrived. So the server
watches its own memory. If that grows too far, it ends the calls that are slow to finish a message.
"""

import asyncio
import ctypes
import logging
import sys
from collections.abc import Callable, Iterable
from time import monotonic

import psutil

from lipdrift.numeric.arrays import Seconds
from lipdrift_server.calls import Call
from lipdrift_server.limits.budget import Budget
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import unavailable
from lipdrift_server.settings import ServerSettings

logger = logging.getLogger(__name__)

CHECK_EVERY: Seconds = 0.02
"""In this time, loopback can deliver about 30 MB."""

_SLOW_READ: Seconds = 0.06  # longer than a camera takes between frames
_ARRIVING_BYTES = 2**20  # with less growth between checks, no large message is arriving
_RISE_BYTES = 16 * 2**20  # memory that stays high for another reason ends no further calls


class MemoryWatch:
    """Compares the process's resident memory with its size when the watch was made.

    Args:
        explained: Gives the bytes that banks and open streams account for.
    """

    def __init__(
        self,
        settings: ServerSettings,
        budget: Budget,
        explained: Callable[[], int],
        metrics: Metrics,
    ) -> None:
        self._limit, self._budget = settings.max_buffered_bytes, budget
        self._explained, self._metrics = explained, metrics
        # So many unfinished messages fit in the half of the limit that is never reserved.
        self._harmless = self._limit // 2 // settings.max_message_bytes
        self._process = psutil.Process()
        self._last = self._lowest = self._process.memory_info().rss
        self._start = self._last - explained()

    def check(self, calls: Iterable[Call]) -> None:
        """End the slow readers among `calls`, which are oldest first, if memory is short."""
        before = monotonic() - _SLOW_READ
        slow = [call for call in calls if call.reads_unreserved_since(before)][self._harmless :]
        # Measuring costs as much as two frames do, so it is skipped while all calls are cameras.
        if not (slow or self._budget.used) or not self._has_overgrown():
            return
        if slow:
            logger.warning("calls ended for memory", extra={"calls": len(slow)})
            self._metrics.shed.labels("memory").inc(len(slow))
        for call in slow:
            call.end(unavailable("is short of memory for requests (--max-buffered-bytes)"))
        # gRPC frees a call's memory on threads of its own, a little later.
        loop = asyncio.get_running_loop()
        loop.call_later(_SLOW_READ, loop.run_in_executor, None, _return_freed_memory)

    def _has_overgrown(self) -> bool:
        """Measure the memory, and say whether it is past the limit and has risen again."""
        resident = self._process.memory_info().rss
        if resident - self._last < _ARRIVING_BYTES:
            self._budget.lapse()
        self._last, self._lowest = resident, min(self._lowest, resident)
        allowed = self._start + self._explained() + self._limit
        if resident < max(allowed, self._lowest + _RISE_BYTES):
            return False
        self._lowest = resident
        return True


def _return_freed_memory() -> None:
    """glibc keeps what each of gRPC's threads has freed for that thread alone, until asked."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
