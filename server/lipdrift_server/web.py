"""The services over WebSockets, for browsers, which cannot open gRPC streams.

A socket carries one call, and goes through the same router as a gRPC call. docs/browser.md
describes the protocol.
"""

import base64
import binascii
import contextlib
import json
import logging
from collections.abc import AsyncIterator

import grpc
from aiohttp import WSMsgType, web
from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift_server import transport
from lipdrift_server.refusal import Refusal
from lipdrift_server.routing import Router
from lipdrift_server.settings import ServerSettings

logger = logging.getLogger(__name__)

LARGEST_MESSAGE = 256 * 1024
"""Bytes. A socket takes in whole messages before the server asks for them, so they are small."""

_JSON, _BINARY = "lipdrift-json", "lipdrift-proto"  # the subprotocols
_BEARER = "bearer."  # a browser can set no header, so its token poses as a further subprotocol
_CLOSING: Seconds = 0.5  # for the client's answer to a close, and for calls to end at shutdown
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}  # a browser leaves these out of an origin


@contextlib.asynccontextmanager
async def serve_web(router: Router, settings: ServerSettings, port: int) -> AsyncIterator[str]:
    """Open the port for browsers, and yield its address."""
    origins = {_as_browsers_spell(origin) for origin in settings.origins}
    largest = min(settings.max_message_bytes, LARGEST_MESSAGE)

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        # Only browsers send an origin. Any other program could send whichever it liked.
        if (origin := request.headers.get("Origin")) is not None and origin not in origins:
            logger.warning("origin refused", extra={"origin": origin[:200]})
            return web.Response(status=403, text="this origin is not among --web-origins")
        return await _answer(router, request, largest)

    runner = web.ServerRunner(web.Server(handle, access_log=None), shutdown_timeout=_CLOSING)
    await runner.setup()
    try:
        tls = transport.ssl_context(settings)
        with transport.explaining("serve browsers", settings.host, port, "web-port"):
            await web.TCPSite(runner, settings.host, port, ssl_context=tls).start()
        yield transport.join(settings.host, runner.addresses[0][1])
    finally:
        await runner.cleanup()


async def _answer(router: Router, request: web.BaseRequest, largest: int) -> web.StreamResponse:
    offered = [
        name.strip() for name in request.headers.get("Sec-WebSocket-Protocol", "").split(",")
    ]
    if _JSON not in offered and _BINARY not in offered:
        return web.Response(status=400, text=f"open a WebSocket with {_JSON} or {_BINARY}")
    socket = web.WebSocketResponse(
        protocols=(_JSON, _BINARY), compress=False, max_msg_size=largest + 1, timeout=_CLOSING
    )
    await socket.prepare(request)
    route = router.routes.get(request.path)
    if route is None or route.audience == "anybody":
        code, details = grpc.StatusCode.UNIMPLEMENTED, "no such method: teaching needs --teach"
    else:
        context = _SocketContext(socket, route.method, request.remote or "")
        authorization = request.headers.get("Authorization") or _authorization_in(offered)
        code, details = await router.answer(route, context, authorization)
    with contextlib.suppress(ConnectionError):
        await socket.send_json({"status": {"code": code.name, "message": details}})
        await socket.close()
    return socket


class _SocketContext:
    """A call's messages as the router takes them: encoded, whichever way they travel."""

    def __init__(self, socket: web.WebSocketResponse, method: MethodDescriptor, peer: str) -> None:
        self._socket, self._peer = socket, peer
        self._request = GetMessageClass(method.input_type)
        self._response = GetMessageClass(method.output_type)
        self._wants_json = socket.ws_protocol == _JSON

    def peer(self) -> str:
        return self._peer

    async def read(self) -> bytes | None:
        kind, data, _ = await self._socket.receive()
        if kind == WSMsgType.BINARY:
            return bytes(data)
        if kind != WSMsgType.TEXT:
            raise _gone()  # and not the end of the requests, or half a take would count
        if not data:
            return None
        try:
            return json_format.Parse(data, self._request()).SerializeToString()
        except (json_format.ParseError, RecursionError) as error:
            name = self._request.DESCRIPTOR.full_name
            raise LipdriftError(f"the request is not a {name} in JSON: {error}") from None

    async def write(self, message: bytes) -> None:
        try:
            if self._wants_json:
                response = self._response.FromString(message)
                fields = json_format.MessageToDict(
                    response, always_print_fields_with_no_presence=True
                )
                await self._socket.send_str(json.dumps({"response": fields}))
            else:
                await self._socket.send_bytes(message)
        except ConnectionError:
            raise _gone() from None


def _gone() -> Refusal:
    return Refusal(grpc.StatusCode.CANCELLED, "the socket closed before the call ended")


def _authorization_in(subprotocols: list[str]) -> str:
    for name in subprotocols:
        if name.startswith(_BEARER) and name.isascii():
            with contextlib.suppress(binascii.Error):
                token = base64.urlsafe_b64decode(name.removeprefix(_BEARER) + "==")
                return f"Bearer {token.decode(errors='replace')}"
    return ""


def _as_browsers_spell(origin: str) -> str:
    origin = origin.lower().rstrip("/")
    return origin.removesuffix(_DEFAULT_PORTS.get(origin.partition(":")[0], ""))
