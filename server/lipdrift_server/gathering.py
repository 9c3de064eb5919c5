"""An event loop that lets frames gather, as a network card does with its interrupts.

A loop that wakes for each frame spends more on waking, and on refilling the processor's caches,
than on the frame. This one looks for new work at most once in a period, and finds the frames of
many streams. It never sleeps on work that it has begun, so a saturated server loses nothing.
"""

import asyncio
import contextlib
import selectors
import socket
from collections.abc import Callable
from time import monotonic, sleep
from typing import Any

from lipdrift.arrays import Seconds

_MOST_SIGNALS = 4096  # more than a socket holds of single bytes


class GatheringSelector(selectors.DefaultSelector):
    """Sleeps out the rest of `period()` before it waits. Timers wait for that too."""

    def __init__(self, period: Callable[[], Seconds]) -> None:
        super().__init__()
        self._period = period
        self._woke = 0.0
        self._idle: Seconds = 0.0

    def busy_seconds(self) -> Seconds:
        """A clock that stops while the loop waits. It runs while others hold the loop's core."""
        return monotonic() - self._idle

    def select(self, timeout: Seconds | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        began = monotonic()
        if (rest := self._woke + self._period() - began) > 0:
            if timeout == 0:
                return []
            sleep(rest)
            timeout = timeout and max(timeout - rest, 0)
        ready = super().select(timeout)
        self._woke = monotonic()
        self._idle += self._woke - began
        return ready


class GatheringLoop(asyncio.SelectorEventLoop):
    """A loop on a `GatheringSelector`.

    gRPC signals each event with a byte on a socket. Its reader takes every event that is ready,
    but only one byte, so each further byte would cost an empty pass of the loop, and the socket
    would fill and hold the events back. This loop takes those further bytes first.

    Attributes:
        busy_seconds: A clock that stops while the loop waits.
    """

    def __init__(self, period: Callable[[], Seconds]) -> None:
        selector = GatheringSelector(period)
        super().__init__(selector)
        self.busy_seconds = selector.busy_seconds

    def add_reader(self, fd: Any, callback: Callable[..., object], *args: Any) -> None:  # type: ignore[override]
        def read_signals() -> None:
            with contextlib.suppress(BlockingIOError):
                if further := len(fd.recv(_MOST_SIGNALS, socket.MSG_PEEK)[1:]):
                    fd.recv(further)
            callback(*args)

        if isinstance(fd, socket.socket) and "_handle_events" in repr(callback):
            super().add_reader(fd, read_signals)
        else:
            super().add_reader(fd, callback, *args)
