"""The bound on the bytes of requests that a server holds.

gRPC takes in 64 KiB of a call until the server asks for its next message, and then the whole
message, whose size the server learns only when all of it has come. So there are two measures:

- A read that may well be large first reserves room for the largest message, and waits for it.
- Any other read could be large too, and gRPC does not say what it holds. So the process's memory
  is watched, and if it grows too far the calls that are slow to complete a message are ended.
"""

import asyncio
import ctypes
import sys
from collections import deque
from collections.abc import Callable

import psutil

from lipdrift.numeric.arrays import Seconds
from lipdrift_server.refusal import over_limit, unavailable

SMALL_BYTES = 64 * 2**10
"""A call's flow-control window. A message of this size costs nothing that the call does not."""

CHECK_EVERY: Seconds = 0.02  # in which loopback can deliver about 30 MB

_ARRIVING_BYTES = (
    2**20
)  # less growth than this between checks means that no large message is coming
_RISE_BYTES = 16 * 2**20  # memory that stays high for another reason ends no further calls
_MOST_WAITING = 1000  # reads, whose windows then hold 64 MiB


class Claim:
    """One call's share of the budget.

    Attributes:
        bytes: The room that is reserved for its next message, or the size of its last.
    """

    __slots__ = ("bytes",)

    def __init__(self) -> None:
        self.bytes = 0


class Budget:
    """The room for large messages.

    Half of the limit is granted in advance. The rest is for messages that were expected to be
    small. A call's first large read goes ahead of all others, and those leave it half of what is
    granted, so that a newcomer, which may be a camera, does not wait behind a flood.

    Attributes:
        used: The bytes that are reserved or held.
    """

    def __init__(self, limit: int, largest_message: int) -> None:
        self.used = 0
        self._limit, self._largest = limit, largest_message
        self._waiting: deque[tuple[asyncio.Future[None], Claim, int]] = deque()
        self._reserved: set[Claim] = set()

    async def reserve(self, claim: Claim, *, first: bool) -> None:
        """Wait for room for a message of any size."""
        if len(self._waiting) >= _MOST_WAITING:
            raise over_limit("too many bytes in flight", self._limit, "max-buffered-bytes")
        granted = asyncio.get_running_loop().create_future()
        if first:
            self._waiting.appendleft((granted, claim, self._limit // 2))
        else:
            self._waiting.append((granted, claim, self._limit // 4))
        self._grant()
        await granted

    def hold(self, claim: Claim, size: int) -> None:
        """Change a claim to a message that has come, or with a `size` of 0 give it up."""
        self._reserved.discard(claim)
        others, size = self.used - claim.bytes, size if size > SMALL_BYTES else 0
        if size > claim.bytes and others and others + size > self._limit:
            raise unavailable("holds too many bytes of requests (--max-buffered-bytes)")
        self.used, claim.bytes = others + size, size
        self._grant()

    def lapse(self) -> None:
        """Take back the reservations, since their clients are sending nothing."""
        for claim in list(self._reserved):
            self.hold(claim, 0)

    def _grant(self) -> None:
        while self._waiting:
            granted, claim, share = self._waiting[0]
            if not granted.cancelled():
                if self.used and self.used + self._largest > share:
                    return
                self.used, claim.bytes = self.used + self._largest, self._largest
                self._reserved.add(claim)
                granted.set_result(None)
            self._waiting.popleft()


class MemoryWatch:
    """Follows the process's resident memory, from its size when the watch was made.

    Args:
        explained: The bytes that banks and open streams account for.
    """

    def __init__(self, limit: int, budget: Budget, explained: Callable[[], int]) -> None:
        self._limit, self._budget, self._explained = limit, budget, explained
        self._process = psutil.Process()
        self._start = self._last = self._mark = self._resident()
        self._start -= explained()

    def has_overgrown(self) -> bool:
        """Measure the memory, and say whether it has risen anew beyond the limit."""
        resident = self._resident()
        if resident - self._last < _ARRIVING_BYTES:
            self._budget.lapse()
        self._last, self._mark = resident, min(self._mark, resident)
        if resident < self._mark + _RISE_BYTES:
            return False
        if resident < self._start + self._explained() + self._limit:
            return False
        self._mark = resident
        return True

    def _resident(self) -> int:
        return int(self._process.memory_info().rss)


def return_freed_memory() -> None:
    """glibc keeps what each of gRPC's threads has freed for that thread alone, until asked."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
