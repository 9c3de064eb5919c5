"""One call in progress: its messages, and its end when the server decides on one."""

import asyncio
from time import monotonic
from typing import Protocol, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.memory import SMALL_BYTES, Budget, Claim
from lipdrift_server.metrics import MethodMetrics
from lipdrift_server.permits import Permit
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
    """Messages arrive as bytes, so that a malformed one gets a status.

    One timer watches a call for as long as it lasts, so a message costs no timer and no task.

    Attributes:
        scope: What the call's handler must run in, so that `end` can stop it.
        cause: Why the server ended the call, if it did.
        reading_since: When the read in progress began, if there is one.
    """

    def __init__(
        self,
        context: Context,
        permit: Permit,
        metrics: MethodMetrics,
        budget: Budget,
        max_idle: Seconds,
    ) -> None:
        self.context, self.permit = context, permit
        self.scope = asyncio.timeout(None)
        self.cause: Exception | None = None
        self.reading_since: Seconds | None = None
        self._writing_since: Seconds | None = None
        self._has_written = False
        self._metrics, self._budget, self._claim = metrics, budget, Claim()
        self._max_idle = max_idle
        self._timer = asyncio.get_running_loop().call_later(max_idle, self._check_idle)

    @property
    def is_reserved(self) -> bool:
        """Whether the budget covers the read in progress."""
        return self._claim.bytes > 0

    async def request(self, kind: type[Request], *, large: bool = True) -> Request:
        """The call's first or only request. One that should not be `large` waits for no room."""
        data = await self.receive(large=large)
        if data is None:
            raise LipdriftError(f"the call ended without its {kind.DESCRIPTOR.full_name}")
        return parse(kind, data)

    async def read(self, kind: type[Request]) -> Request | None:
        """The next request, or None after the last."""
        data = await self.receive()
        return None if data is None else parse(kind, data)

    async def receive(self, *, large: bool = False) -> bytes | None:
        """The next request's bytes, which count as held until the next read or the call's end.

        It is taken to be large if the one before it was.
        """
        claim = self._claim
        if large or claim.bytes:
            self._budget.hold(claim, 0)
            await self._budget.reserve(claim, first=large)
        self.reading_since = monotonic()
        data = await self.context.read()
        self.reading_since = None
        if not isinstance(data, bytes):
            self._budget.hold(claim, 0)
            return None
        self._metrics.received += 1
        if claim.bytes or len(data) > SMALL_BYTES:
            self._budget.hold(claim, len(data))
        return data

    async def write(self, response: Message) -> None:
        """Send the next response, and wait while the client is behind."""
        self._metrics.sent += 1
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
            self.scope.reschedule(asyncio.get_running_loop().time() + delay)

    def close(self) -> None:
        """Give up what the call holds."""
        self._timer.cancel()
        self._budget.hold(self._claim, 0)

    def _check_idle(self) -> None:
        now = monotonic()
        left = (self.reading_since or self._writing_since or now) + self._max_idle - now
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
