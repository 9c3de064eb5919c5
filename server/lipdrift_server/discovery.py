"""gRPC's health check and reflection. They go through the router, so that its limits apply."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar, cast

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from lipdrift.errors import LipdriftError
from lipdrift_server.calls import Call, parse
from lipdrift_server.routing import Router

LARGEST_REQUEST = 4096
"""Bytes. These requests hold only the name of a service or a file."""

Request = TypeVar("Request", bound=Message)


def discovery_routes(
    router: Router, checker: health.aio.HealthServicer, services: Sequence[str]
) -> list[grpc.GenericRpcHandler]:
    """The routes of both services, for a server that also offers `services`."""
    describer = reflection.aio.ReflectionServicer(
        (*services, health.SERVICE_NAME, reflection.SERVICE_NAME)
    )

    async def check(call: Call) -> Message | None:
        request = await _read(call, health_pb2.HealthCheckRequest)
        return (
            None if request is None else cast(Message, await checker.Check(request, call.context))
        )

    async def watch(call: Call) -> None:
        if (request := await _read(call, health_pb2.HealthCheckRequest)) is not None:
            await checker.Watch(request, call)  # all that it needs of a context is `write`

    async def describe(call: Call) -> None:
        async def requests() -> AsyncIterator[Any]:
            while (asked := await _read(call, reflection_pb2.ServerReflectionRequest)) is not None:
                yield asked

        async for response in describer.ServerReflectionInfo(requests(), call.context):
            await call.write(response)

    checks = health_pb2.DESCRIPTOR.services_by_name["Health"]
    descriptions = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]
    return [
        router.route(checks, {"Check": check, "Watch": watch}, "anybody"),
        router.route(descriptions, {"ServerReflectionInfo": describe}, "anybody"),
    ]


async def _read(call: Call, kind: type[Request]) -> Request | None:
    data = await call.receive()
    if data is not None and len(data) > LARGEST_REQUEST:
        raise LipdriftError(f"a {kind.DESCRIPTOR.name} may have {LARGEST_REQUEST} bytes at most")
    return None if data is None else parse(kind, data)
