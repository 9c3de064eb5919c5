"""What every call goes through, over gRPC or a WebSocket: its token, status, metrics and log."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Mapping
from time import monotonic
from typing import Literal, NamedTuple, TypeAlias

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching.errors import StorageError
from lipdrift_server import memory
from lipdrift_server.calls import Call, Context
from lipdrift_server.load import Load
from lipdrift_server.metrics import MethodMetrics, Metrics
from lipdrift_server.permits import Permit, needs_token
from lipdrift_server.refusal import Refusal, status_of, unavailable
from lipdrift_server.settings import ServerSettings
from lipdrift_server.tokens import Tokens

logger = logging.getLogger(__name__)

Handler: TypeAlias = Callable[[Call], Awaitable[Message | None]]
"""Answers a call. A message that it returns is the last response."""

Audience: TypeAlias = Literal["anybody", "guests", "token_holders"]
"""Who may call a service. Calls that anybody may make are neither logged nor counted."""

# A status travels in a header of at most 8 kB, in which one character can take 12 bytes.
_LONGEST_DETAILS = 500
_SLOW_READ: Seconds = 0.06  # longer than a camera takes between frames


class Route(NamedTuple):
    """One method of a service."""

    method: MethodDescriptor
    handler: Handler
    audience: Audience
    metrics: MethodMetrics


class Router:
    """Runs handlers, and ends the open calls that tokens or memory no longer allow.

    Attributes:
        routes: By path, such as `/lipdrift.v1.Recognizer/GetBank`.
    """

    def __init__(
        self, settings: ServerSettings, tokens: Tokens, load: Load, metrics: Metrics
    ) -> None:
        self.routes: dict[str, Route] = {}
        self._settings, self._tokens, self._load, self._metrics = settings, tokens, load, metrics
        self._budget = memory.Budget(settings.max_buffered_bytes, settings.max_message_bytes)
        self._calls: dict[Call, None] = {}  # the oldest first
        self._has_calls = asyncio.Event()
        metrics.buffered_bytes.set_function(lambda: self._budget.used)

    def route(
        self, service: ServiceDescriptor, handlers: Mapping[str, Handler], audience: Audience
    ) -> grpc.GenericRpcHandler:
        """Add a service, and return what a gRPC server sends its calls to.

        Every method is registered as a stream, which its clients cannot tell. gRPC would read the
        whole request of a unary method before the server could refuse it.
        """
        methods: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {}
        for name, handler in handlers.items():
            method = service.methods_by_name[name]
            metrics = self._metrics.add_method(method, shown=audience != "anybody")
            route = Route(method, handler, audience, metrics)
            self.routes[f"/{service.full_name}/{name}"] = route
            answer = functools.partial(self._answer_grpc, route)
            methods[name] = grpc.stream_stream_rpc_method_handler(answer)
        return grpc.method_handlers_generic_handler(service.full_name, methods)

    async def answer(
        self, route: Route, context: Context, authorization: str
    ) -> tuple[grpc.StatusCode, str]:
        """Run one call, and return its status and that status's message."""
        began, name = monotonic(), route.method.name
        code, details = grpc.StatusCode.CANCELLED, ""
        route.metrics.started += 1
        self._load.count_call()
        try:
            await self._run(route, context, authorization)
            code = grpc.StatusCode.OK
        except grpc.aio.AbortError:  # a handler of gRPC's own has sent its status
            raise
        except Exception as error:
            if isinstance(error, LipdriftError) and not isinstance(error, StorageError):
                code, details = status_of(error), _shorten(str(error))
            else:
                logger.exception("call failed", extra={"method": name})
                code, details = grpc.StatusCode.INTERNAL, "the server failed: see its log"
        finally:
            if route.audience != "anybody":
                seconds = monotonic() - began
                route.metrics.count_handled(code, seconds)
                fields = {"method": name, "peer": context.peer(), "code": code.name}
                more = {"details": details, "seconds": round(seconds, 3)}
                logger.info("call ended", extra=fields | more)
        return code, details

    def apply_tokens(self) -> None:
        """End the calls whose tokens have expired, been revoked or lost what the call uses."""
        for call in self._calls:
            try:
                self._tokens.renew(call.permit)
            except Refusal as refusal:
                call.end(refusal)

    async def watch_memory(self, explained: Callable[[], int]) -> None:
        """Keep the memory of requests within its limit, until cancelled."""
        watch = memory.MemoryWatch(self._settings.max_buffered_bytes, self._budget, explained)
        loop = asyncio.get_running_loop()
        while await self._has_calls.wait():
            await asyncio.sleep(memory.CHECK_EVERY)
            # Measuring costs as much as two frames do, and live streams give no cause for it.
            slow = self._slow_reads()
            if (slow or self._budget.used) and watch.has_overgrown():
                self._end_for_memory(slow)
                # gRPC frees a call's memory on threads of its own, a little later.
                loop.call_later(_SLOW_READ, loop.run_in_executor, None, memory.return_freed_memory)

    def _slow_reads(self) -> list[Call]:
        """Calls that may each hold most of a large message, less as many as could do no harm."""
        before = monotonic() - _SLOW_READ
        slow = [
            call
            for call in self._calls
            if (call.reading_since or before) < before and not (call.is_reserved or call.cause)
        ]
        spared = self._settings.max_buffered_bytes // 2 // self._settings.max_message_bytes
        return slow[spared:]

    def _end_for_memory(self, calls: list[Call]) -> None:
        if calls:
            logger.warning("calls ended for memory", extra={"calls": len(calls)})
            self._metrics.shed.labels("memory").inc(len(calls))
        for call in calls:
            call.end(unavailable("is short of memory for requests (--max-buffered-bytes)"))

    async def _answer_grpc(
        self, route: Route, _: object, context: "grpc.aio.ServicerContext[bytes, bytes]"
    ) -> None:
        authorization = dict(context.invocation_metadata() or ()).get("authorization", "")
        code, details = await self.answer(route, context, str(authorization))
        if code != grpc.StatusCode.OK:
            await context.abort(code, details)

    async def _run(self, route: Route, context: Context, authorization: str) -> None:
        permit = Permit(None) if route.audience == "anybody" else self._tokens.permit(authorization)
        if permit.is_guest and route.audience == "token_holders":
            raise needs_token()
        call = Call(context, permit, route.metrics, self._budget, self._settings.max_idle)
        self._calls[call] = None
        self._has_calls.set()
        try:
            async with call.scope:
                if (response := await route.handler(call)) is not None:
                    await call.write(response)
        except TimeoutError:
            if call.cause is None:
                raise
        else:
            return
        finally:
            call.close()
            del self._calls[call]
            if not self._calls:
                self._has_calls.clear()
        if isinstance(call.cause, Refusal):
            # A copy, since a cycle through the traceback would keep the call's messages alive.
            raise Refusal(call.cause.code, str(call.cause))
        raise call.cause


def _shorten(text: str) -> str:
    """Cut the middle, where a user's long text stands between the cause and the remedy."""
    half = _LONGEST_DETAILS // 2
    return text if len(text) <= _LONGEST_DETAILS else f"{text[:half]}...{text[-half:]}"
