"""One call in progress: reading and writing its messages, and ending it early."""

import asyncio
from time import monotonic
from typing import Protocol, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.access.permits import Permit
from lipdrift_server.limits.budget import SMALL_BYTES, Budget, Claim
from lipdrift_server.metrics import MethodMetrics
from lipdrift_server.refusal import Refusal

Request = TypeVar("Request", bound=Message)

_FIRST_WRITE: Seconds = 1.0  # only a client that has shut its window makes it take this long


class Context(Protocol):
    """What carries a call's messages: gRPC's `ServicerContext`, or a WebSocket."""

    async def read(self) -> object:
        """The next request's bytes, or anything else after the last."""

    async def write(self, message: bytes, /) -> None:
        """Send a response."""

    def peer(self) -> str:
        """The client's address."""


class Call:
    """A call over gRPC or a WebSocket. It decodes requests itself, so a bad one gets a status.

    One timer enforces `max_idle` for the whole call, so a message costs no timer and no task.

    Attributes:
        timeout: The call's handler must run inside this, so that `end` can stop it.
        cause: Why the server ended the call, if it did.
    """

    def __init__(
        self,
        context: Context,
        permit: Permit,
        metrics: MethodMetrics | None,
        budget: Budget,
        max_idle: Seconds,
    ) -> None:
        self.context, self.permit = context, permit
        self.timeout = asyncio.timeout(None)
        self.cause: Exception | None = None
        self._reading_since: Seconds | None = None
        self._writing_since: Seconds | None = None
        self._has_written = False
        self._metrics, self._budget, self._claim = metrics, budget, Claim()
        self._max_idle = max_idle
        self._timer = asyncio.get_running_loop().call_later(max_idle, self._check_idle)

    def reads_unreserved_since(self, moment: Seconds) -> bool:
        """Whether a read that the budget does not cover has been waiting since before `moment`."""
        return (self._reading_since or moment) < moment and not (self._claim.bytes or self.cause)

    async def request(self, kind: type[Request], *, large: bool = True) -> Request:
        """The call's first or only request. If it may be `large`, this waits for room."""
        data = await self.receive(large=large)
        if data is None:
            raise LipdriftError(f"the call ended without its {kind.DESCRIPTOR.full_name}")
        return parse(kind, data)

    async def read(self, kind: type[Request]) -> Request | None:
        """The next request, or None after the last."""
        data = await self.receive()
        return None if data is None else parse(kind, data)

    async def receive(self, *, large: bool = False) -> bytes | None:
        """The next request's bytes, or None. They count in the budget until the next read.

        A request is expected to be large if the one before it was.
        """
        claim = self._claim
        if large or claim.bytes:
            self._budget.hold(claim, 0)
            await self._budget.reserve(claim, first=large)
        self._reading_since = monotonic()
        data = await self.context.read()
        self._reading_since = None
        if not isinstance(data, bytes):
            self._budget.hold(claim, 0)
            return None
        if self._metrics:
            self._metrics.received.inc()
        if claim.bytes or len(data) > SMALL_BYTES:
            self._budget.hold(claim, len(data))
        return data

    async def write(self, response: Message) -> None:
        """Send the next response, and wait while the client is behind."""
        if self._metrics:
            self._metrics.sent.inc()
        self._writing_since = monotonic()
        try:
            await self.context.write(response.SerializeToString())
        except grpc.aio.InternalError:  # how gRPC says that the client has gone
            raise asyncio.CancelledError from None
        self._writing_since = None
        if not self._has_written:
            self._has_written = True
            if self.cause:
                raise self.cause

    def end(self, cause: Exception) -> None:
        """Stop the call's handler wherever it waits, as if it had raised `cause`."""
        if self.cause is None:
            self.cause = cause
            # The first write carries the headers. If it were cancelled, gRPC would try to send them
            # again with the status, and fail.
            opening = self._writing_since and not self._has_written
            delay = _FIRST_WRITE if opening else 0.0
            self.timeout.reschedule(asyncio.get_running_loop().time() + delay)

    def close(self) -> None:
        """Stop the timer, and release the call's share of the budget."""
        self._timer.cancel()
        self._budget.hold(self._claim, 0)

    def _check_idle(self) -> None:
        now = monotonic()
        left = (self._reading_since or self._writing_since or now) + self._max_idle - now
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._check_idle)
            return
        message = (
            f"the call sent nothing or read no responses for {self._max_idle:g} s (--max-idle)"
        )
        self.end(Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, message))


def parse(kind: type[Request], data: bytes) -> Request:
    """Decode a request."""
    try:
        return kind.FromString(data)
    except DecodeError:
        raise LipdriftError(f"the request is not a {kind.DESCRIPTOR.full_name}") from None
