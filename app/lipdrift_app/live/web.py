"""The HTTP server: the page's files and routes, open to this machine's own page alone."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from lipdrift.errors import LipdriftError
from lipdrift_app.live import limits
from lipdrift_app.live.connection import Connection
from lipdrift_app.live.studio import Studio
from lipdrift_app.live.takes import trace
from lipdrift_app.live.upload import read_upload

STATIC = Path(__file__).with_name("static")
LOOPBACK = "127.0.0.1"
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_STUDIO = web.AppKey("studio", Studio)
_SOCKETS = web.AppKey("sockets", set[web.WebSocketResponse])


@asynccontextmanager
async def serve_page(studio: Studio, port: int) -> AsyncIterator[str]:
    """Serve the page on loopback, and give its address. Port 0 picks a free one."""
    app = web.Application(middlewares=[_guard])
    app[_STUDIO], app[_SOCKETS] = studio, set()
    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(_close_sockets)
    app.add_routes(ROUTES)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, LOOPBACK, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise LipdriftError(
                f"cannot listen on port {port}: {cause}; choose another with --port"
            ) from error
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Any site can send a browser here, under its own name if it controls a DNS record."""
    host = request.headers.get("Host", "")
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        raise web.HTTPForbidden(text=f"this page answers only to {LOOPBACK} and localhost")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="requests from other sites are refused")
    try:
        return await handler(request)
    except LipdriftError as error:
        raise web.HTTPBadRequest(text=str(error)) from error


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


async def _close_sockets(app: web.Application) -> None:
    await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in app[_SOCKETS]))


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _socket(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(max_msg_size=limits.FRAME_BYTES, compress=False, timeout=1)
    await socket.prepare(request)
    request.app[_SOCKETS].add(socket)
    try:
        await Connection(request.app[_STUDIO], socket).run()
    finally:
        request.app[_SOCKETS].discard(socket)
    return socket


async def _take(request: web.Request) -> web.Response:
    folder = request.app[_STUDIO].teacher.folder
    return web.json_response(trace(folder.read_take(request.query.get("path", ""))))


async def _bank(request: web.Request) -> web.FileResponse:
    bank = request.app[_STUDIO].teacher.folder.bank
    if not bank.exists():
        raise web.HTTPNotFound(text="there is no personal bank yet; teach some words first")
    return web.FileResponse(bank, headers={"Content-Disposition": "attachment"})


async def _video(request: web.Request) -> web.Response:
    if request.content_length is None:
        raise web.HTTPLengthRequired
    if request.content_length > limits.UPLOAD_BYTES:
        raise web.HTTPRequestEntityTooLarge(
            limits.UPLOAD_BYTES,
            request.content_length,
            text=f"a video is limited to {limits.UPLOAD_BYTES // 1_000_000} MB",
        )
    try:
        threshold = float(request.query["threshold"]) if "threshold" in request.query else None
    except ValueError as error:
        raise LipdriftError("the threshold must be a number") from error
    name = request.query.get("name", "the video")
    return web.json_response(
        await read_upload(request.app[_STUDIO], request.content, name, threshold)
    )


ROUTES = (
    web.get("/", _index),
    web.get("/socket", _socket),
    web.get("/take", _take),
    web.get("/personal.bank", _bank),
    web.post("/video", _video),
    web.static("/static", STATIC),
)
