"""What every call goes through: its token, its messages, its status, its metrics and its log."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator
from typing import TypeAlias, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from lipdrift.errors import LipdriftError
from lipdrift_server.metrics import MethodMetrics
from lipdrift_server.refusal import status_of
from lipdrift_server.tokens import Permit, Tokens

logger = logging.getLogger(__name__)

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"
Request = TypeVar("Request", bound=Message)

# A status travels in a header of at most 8 kB, in which one character can take 12 bytes.
_LONGEST_DETAILS = 500


class Call:
    """One call in progress. Messages arrive as bytes, so that a malformed one gets a status."""

    def __init__(self, context: Context, permit: Permit, metrics: MethodMetrics) -> None:
        self.permit = permit
        self._context, self._metrics = context, metrics

    def parse(self, kind: type[Request], data: bytes) -> Request:
        """Count a request and decode it."""
        self._metrics.received += 1
        try:
            return kind.FromString(data)
        except DecodeError:
            raise LipdriftError(f"the request is not a {kind.DESCRIPTOR.full_name}") from None

    def encode(self, response: Message) -> bytes:
        """Count a response and encode it."""
        self._metrics.sent.inc()
        return response.SerializeToString()

    async def write(self, response: Message) -> None:
        """Send a stream's next response, and wait while its client is behind."""
        try:
            await self._context.write(self.encode(response))
        except grpc.aio.InternalError:  # how gRPC says that the client has gone
            raise asyncio.CancelledError from None


@contextlib.asynccontextmanager
async def handling(context: Context, tokens: Tokens, metrics: MethodMetrics) -> AsyncIterator[Call]:
    """Authenticate a call, and turn whatever ends it into a status."""
    began = time.monotonic()
    code, details = grpc.StatusCode.CANCELLED, ""
    metrics.started.inc()
    try:
        yield Call(context, tokens.permit(context.invocation_metadata() or ()), metrics)
        code = grpc.StatusCode.OK
    except LipdriftError as error:
        code, details = status_of(error), _shorten(str(error))
    except Exception:
        logger.exception("call failed", extra={"method": metrics.method})
        code, details = grpc.StatusCode.INTERNAL, "the server failed: see its log"
    finally:
        seconds = time.monotonic() - began
        metrics.count_handled(code, seconds)
        logger.info(
            "call ended",
            extra={
                "method": metrics.method,
                "peer": context.peer(),
                "code": code.name,
                "details": details,
                "seconds": round(seconds, 3),
            },
        )
    if code != grpc.StatusCode.OK:
        await context.abort(code, details)


def _shorten(text: str) -> str:
    """Cut the middle, where a user's long text stands between the cause and the remedy."""
    half = _LONGEST_DETAILS // 2
    return text if len(text) <= _LONGEST_DETAILS else f"{text[:half]}...{text[-half:]}"
