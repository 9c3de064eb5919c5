"""Checks each call's token, runs its handler, and gives it a status, metrics and a log line."""

import functools
import logging
from collections.abc import Awaitable, Callable, Mapping
from time import monotonic
from typing import Literal, NamedTuple, TypeAlias

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from lipdrift.errors import LipdriftError
from lipdrift.teaching.errors import StorageError
from lipdrift_server.access.permits import Permit, needs_token
from lipdrift_server.access.tokens import Tokens
from lipdrift_server.calls import Call, Context
from lipdrift_server.limits.budget import Budget
from lipdrift_server.limits.load import CostMeter
from lipdrift_server.metrics import MethodMetrics, Metrics
from lipdrift_server.refusal import Refusal, status_of
from lipdrift_server.settings import ServerSettings

logger = logging.getLogger(__name__)

Handler: TypeAlias = Callable[[Call], Awaitable[Message | None]]
"""Answers a call. A message that it returns is the last response."""

Audience: TypeAlias = Literal["anybody", "guests", "token_holders"]
"""Who may call a service. Calls that anybody may make are neither logged nor counted."""

# A status travels in a header of at most 8 kB, in which one character can take 12 bytes.
_LONGEST_DETAILS = 500
_CALL_COST = 5  # opening and ending a call cost about as much as this many messages


class Route(NamedTuple):
    """One method of a service."""

    method: MethodDescriptor
    handler: Handler
    audience: Audience
    metrics: MethodMetrics | None


class Router:
    """Runs the handler of each call.

    Attributes:
        routes: By path, such as `/lipdrift.v1.Recognizer/GetBank`.
        calls: The open calls, oldest first.
        budget: The room for their large requests.
    """

    def __init__(
        self, settings: ServerSettings, tokens: Tokens, meter: CostMeter, metrics: Metrics
    ) -> None:
        self.routes: dict[str, Route] = {}
        self.calls: list[Call] = []
        self.budget = Budget(settings.max_buffered_bytes, settings.max_message_bytes)
        self._max_idle = settings.max_idle
        self._tokens, self._meter, self._metrics = tokens, meter, metrics
        metrics.buffered_bytes.set_function(lambda: self.budget.used)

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
            metrics = None if audience == "anybody" else MethodMetrics(method, self._metrics)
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
        if route.metrics:
            route.metrics.started.inc()
        # Otherwise a flood of calls would be counted as the cost of the live streams.
        self._meter.count(0, _CALL_COST, 0.0, live=False)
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
            if route.metrics:
                seconds = monotonic() - began
                route.metrics.handled[code].inc()
                route.metrics.handling.observe(seconds)
                fields = {"method": name, "peer": context.peer(), "code": code.name}
                more = {"details": details, "seconds": round(seconds, 3)}
                logger.info("call ended", extra=fields | more)
        return code, details

    def apply_tokens(self) -> None:
        """End the calls whose tokens have expired, been revoked or lost what the call uses."""
        for call in self.calls:
            try:
                self._tokens.renew(call.permit)
            except Refusal as refusal:
                call.end(refusal)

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
        call = Call(context, permit, route.metrics, self.budget, self._max_idle)
        self.calls.append(call)
        try:
            async with call.timeout:
                if (response := await route.handler(call)) is not None:
                    await call.write(response)
        except TimeoutError:
            if call.cause is None:
                raise
        else:
            return
        finally:
            call.close()
            self.calls.remove(call)
        if isinstance(call.cause, Refusal):
            # A copy, since a cycle through the traceback would keep the call's messages alive.
            raise Refusal(call.cause.code, str(call.cause))
        raise call.cause


def _shorten(text: str) -> str:
    """Cut a long message in the middle, since it begins with a cause and ends with a remedy."""
    half = _LONGEST_DETAILS // 2
    return text if len(text) <= _LONGEST_DETAILS else f"{text[:half]}...{text[-half:]}"
