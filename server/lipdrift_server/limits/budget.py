"""Keeps large requests within `--max-buffered-bytes`.

gRPC takes in 64 KiB of a call until the server asks for its next message. It then takes in the
whole message, and tells its size only when all of it has come. So a read that is likely to be
large first reserves room for the largest message. `memory.py` deals with the other reads.
"""

import asyncio
from collections import deque
from dataclasses import dataclass

from lipdrift_server.refusal import over_limit, unavailable

SMALL_BYTES = 64 * 2**10
"""A call's flow-control window. Any call may hold so much, so a smaller message is not counted."""

_MOST_WAITING = 1000  # reads, whose windows then hold 64 MiB


@dataclass(eq=False)
class Claim:
    """One call's share: the room reserved for its next message, or the size of its last."""

    bytes: int = 0


class Budget:
    """The room for large messages.

    Reservations may fill half of the limit. The rest is for messages that were expected to be
    small. A call's first read goes to the front of the queue, and later reads may fill only a
    quarter. So a new call, which may be a camera, does not wait behind a flood.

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
