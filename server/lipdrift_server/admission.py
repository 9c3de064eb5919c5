"""Which streams may run: no more than the limit, none that is idle, none once the server stops."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from time import monotonic

import grpc

from lipdrift.arrays import Seconds
from lipdrift_server.gathering import PERIOD
from lipdrift_server.refusal import Refusal, over_limit

_CROWD = 8
# A stream that has a frame for wake after wake is a recording, or is catching up.
_QUICK: Seconds = 1.75 * PERIOD
_HURRY_FRAMES = 8


def _shutting_down() -> Refusal:
    message = "this replica is shutting down: resume from the last checkpoint"
    return Refusal(grpc.StatusCode.UNAVAILABLE, message)


class Seat:
    """A stream's place on the server, from which it can be removed while it waits.

    One timer watches a stream for as long as it lasts, so a frame costs no timer and no task.

    Attributes:
        refusal: Why the stream was removed, if it was.
    """

    def __init__(
        self, scope: asyncio.Timeout, max_idle: Seconds, hurry: Callable[[Seconds], None]
    ) -> None:
        self.refusal: Refusal | None = None
        self._scope, self._max_idle, self._hurry = scope, max_idle, hurry
        self._quick_frames = 0
        self._last_progress = monotonic()
        self._in_word = self._leaving = False
        self._timer = asyncio.get_running_loop().call_later(max_idle, self._check_idle)

    def progress(self, in_word: bool) -> None:
        """Note that a frame was handled and its results sent."""
        now = monotonic()
        self._quick_frames = self._quick_frames + 1 if now - self._last_progress < _QUICK else 0
        if self._quick_frames > _HURRY_FRAMES:
            self._hurry(now)
        self._last_progress, self._in_word = now, in_word
        if self._leaving and not in_word:
            raise _shutting_down()

    def word_ended(self) -> None:
        """Note that a final was sent. A speaker who never rests can leave only here."""
        if self._leaving:
            raise _shutting_down()

    def leave_after_word(self) -> None:
        """End the stream now if it is at rest, and otherwise after its word."""
        self._leaving = True
        if not self._in_word:
            self.remove(_shutting_down())

    def remove(self, refusal: Refusal) -> None:
        """End the stream now."""
        if self.refusal is None:
            self.refusal = refusal
            self._scope.reschedule(0.0)

    def vacate(self) -> None:
        """Stop watching the stream."""
        self._timer.cancel()

    def _check_idle(self) -> None:
        left = self._last_progress + self._max_idle - monotonic()
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._check_idle)
            return
        message = (
            f"the stream sent no frames or read no responses for {self._max_idle:g} s (--max-idle)"
        )
        self.remove(Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, message))


class Admission:
    """Counts a server's streams. gRPC's own limit is for each connection, not for the server."""

    def __init__(self, max_streams: int, max_idle: Seconds) -> None:
        self._max_streams, self._max_idle = max_streams, max_idle
        self._seats: set[Seat] = set()
        self._draining = False
        self._hurried_at: Seconds = 0.0
        self._emptied = asyncio.Event()

    def __len__(self) -> int:
        return len(self._seats)

    def is_live_crowd(self) -> bool:
        """Whether streams are many and all keep a camera's pace, so their frames may gather."""
        return len(self._seats) >= _CROWD and monotonic() - self._hurried_at > _QUICK

    @contextlib.asynccontextmanager
    async def seat(self) -> AsyncIterator[Seat]:
        """Admit a stream, or refuse it. Its removal is raised as a Refusal."""
        if self._draining:
            raise _shutting_down()
        if len(self._seats) >= self._max_streams:
            raise over_limit("too many streams", self._max_streams, "max-streams")
        scope = asyncio.timeout(None)
        seat = Seat(scope, self._max_idle, self._hurry)
        self._seats.add(seat)
        try:
            async with scope:
                yield seat
        except TimeoutError as error:
            raise seat.refusal or error from None
        finally:
            seat.vacate()
            self._seats.remove(seat)
            if self._draining and not self._seats:
                self._emptied.set()

    async def drain(self, grace: Seconds) -> None:
        """Admit no more, and end each stream after its word, or else after `grace`."""
        self._draining = True
        if not self._seats:
            return
        for seat in self._seats:
            seat.leave_after_word()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._emptied.wait(), grace)
        for seat in self._seats:
            seat.remove(_shutting_down())
        await self._emptied.wait()

    def _hurry(self, now: Seconds) -> None:
        self._hurried_at = now
