"""The HTTP server: the page's files and routes."""

import asyncio
import errno
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from lipdrift.errors import LipdriftError
from lipdrift.options import StreamOptions
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_app.live import limits
from lipdrift_app.live.access import Access
from lipdrift_app.live.connection import Connection
from lipdrift_app.live.service import OutageError
from lipdrift_app.live.studio import Studio
from lipdrift_app.live.takes import trace
from lipdrift_app.live.upload import read_upload
from lipdrift_training.takes import Take

STATIC = Path(__file__).with_name("static")
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PRIVATE = {"Cache-Control": "no-store"}  # a browser's cache would outlive "Delete everything"
_HEARTBEAT = 60.0  # seconds in which a tablet that has left the network is noticed

_STUDIO = web.AppKey("studio", Studio)
_ACCESS = web.AppKey("access", Access)
_SOCKETS = web.AppKey("sockets", set[web.WebSocketResponse])


@asynccontextmanager
async def serve_page(studio: Studio, access: Access, port: int) -> AsyncIterator[int]:
    """Serve the page, and give its port. Port 0 picks a free one."""
    app = web.Application(middlewares=[_guard])
    app[_STUDIO], app[_ACCESS], app[_SOCKETS] = studio, access, set()
    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(_close_sockets)
    app.add_routes(ROUTES)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2, handler_cancellation=True)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, access.host, port, ssl_context=access.tls).start()
        except OSError as error:
            raise LipdriftError(explain_port(error, access.host, port)) from error
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def explain_port(error: OSError, host: str, port: int) -> str:
    """Why the page's port could not be opened."""
    if isinstance(error, socket.gaierror) or error.errno in (errno.EADDRNOTAVAIL, None):
        return f"{host} is not an address of this machine; --host 0.0.0.0 listens on all of them"
    cause = os.strerror(error.errno or 0)
    if isinstance(error, PermissionError):
        cause = "the system reserves it, as Windows does with whole ranges of free ports"
    return f"cannot listen on port {port}: {cause}; choose another with --port"


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    request.app[_ACCESS].check(request)
    try:
        return await handler(request)
    except OutageError as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from error
    except LipdriftError as error:
        raise web.HTTPBadRequest(text=str(error)) from error


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


async def _close_sockets(app: web.Application) -> None:
    await asyncio.gather(*(each.close(code=WSCloseCode.GOING_AWAY) for each in app[_SOCKETS]))


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _socket(request: web.Request) -> web.WebSocketResponse:
    response = web.WebSocketResponse(
        max_msg_size=limits.FRAME_BYTES, compress=False, timeout=1, heartbeat=_HEARTBEAT
    )
    await response.prepare(request)
    request.app[_SOCKETS].add(response)
    try:
        await Connection(request.app[_STUDIO], response).run()
    finally:
        request.app[_SOCKETS].discard(response)
    return response


async def _take(request: web.Request) -> web.Response:
    teacher = request.app[_STUDIO].teacher
    for take in (*teacher.contents.takes, *teacher.contents.bin):
        if request.query.get("path") in (take.id, f"takes/{take.id}.take"):
            break
    else:
        raise LipdriftError("that take has been deleted")
    recording = await teacher.look(lambda store: store.read_take(take.id))
    drawing = trace(Take(take.word, recording, take.start, take.end))
    return web.json_response(drawing, headers=_PRIVATE)


async def _bank(request: web.Request) -> web.Response:
    teacher = request.app[_STUDIO].teacher
    if not teacher.contents.report:
        raise web.HTTPNotFound(text="there is no personal bank yet; teach some words first")
    content = await teacher.look(lambda store: store.read_bank())
    headers = {"Content-Disposition": f'attachment; filename="{BANK_FILE}"', **_PRIVATE}
    return web.Response(body=content, headers=headers)


async def _video(request: web.Request) -> web.Response:
    if request.content_length is None:
        raise web.HTTPLengthRequired
    if request.content_length > limits.UPLOAD_BYTES:
        raise web.HTTPRequestEntityTooLarge(
            limits.UPLOAD_BYTES,
            request.content_length,
            text=f"a video is limited to {limits.UPLOAD_BYTES // 1_000_000} MB",
        )
    studio, query = request.app[_STUDIO], request.query
    try:
        threshold = float(query["threshold"]) if "threshold" in query else None
    except ValueError as error:
        raise LipdriftError("the threshold must be a number") from error
    options = StreamOptions(
        interim=True,
        threshold=threshold,
        connected=query["connected"] == "true" if "connected" in query else studio.setup.connected,
        wake=query.get("wake", studio.setup.wake),
        wake_window=studio.setup.wake_window,
    )
    name = query.get("name", "the video")
    return web.json_response(await read_upload(studio, request.content, name, options))


ROUTES = (
    web.get("/", _index),
    web.get("/socket", _socket),
    web.get("/take", _take),
    web.get("/personal.bank", _bank),
    web.post("/video", _video),
    web.static("/static", STATIC),
)
