"""The HTTP server: the page's files and routes."""

import asyncio
import errno
import os
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

import grpc
from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

import lipdrift
from lipdrift.client import ServerError
from lipdrift.errors import LipdriftError
from lipdrift.teaching.errors import DuplicateError
from lipdrift.teaching.limits import ARCHIVE_BYTES
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_app.live import limits
from lipdrift_app.live.connection import PageConnection
from lipdrift_app.live.shared import SharedState
from lipdrift_app.live.uploads import measure_upload, read_video, received, teach_recording
from lipdrift_app.recognition.listener import OutageError

STATIC = Path(__file__).with_name("static")
CLIENT = Path(lipdrift.__file__).parent / "client" / "browser"  # the scripts that both use
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HEARTBEAT = 60.0  # seconds in which a tablet that has left the network is noticed
_LONGEST_ADDRESS = 100_000  # bytes: a recording's phrases are in its address, in any script

_SHARED = web.AppKey("shared", SharedState)
_SOCKETS = web.AppKey("sockets", set[web.WebSocketResponse])


@asynccontextmanager
async def serve_page(shared: SharedState, port: int) -> AsyncIterator[int]:
    """Serve the page, and give its port. Port 0 picks a free one."""
    app = web.Application(middlewares=[_guard])
    app[_SHARED], app[_SOCKETS], access = shared, set(), shared.access
    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(_close_sockets)
    app.add_routes(ROUTES)
    runner = web.AppRunner(
        app,
        access_log=None,
        shutdown_timeout=2,
        handler_cancellation=True,
        max_line_size=_LONGEST_ADDRESS,
    )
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
    request.app[_SHARED].access.check(request)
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


async def _index(request: web.Request) -> web.FileResponse:
    response = web.FileResponse(STATIC / "index.html")
    request.app[_SHARED].access.set_cookie(response)  # again, so that a page in use never expires
    return response


async def _socket(request: web.Request) -> web.WebSocketResponse:
    if not (browser := request.query.get("browser")):
        raise LipdriftError("the page is out of date; reload it")
    response = web.WebSocketResponse(
        max_msg_size=limits.MESSAGE_BYTES, compress=False, timeout=1, heartbeat=_HEARTBEAT
    )
    await response.prepare(request)
    request.app[_SOCKETS].add(response)
    try:
        await PageConnection(request.app[_SHARED], response, browser).run()
    finally:
        request.app[_SOCKETS].discard(response)
    return response


async def _bank(request: web.Request) -> web.Response:
    store = request.app[_SHARED].store
    if not store.contents.report:
        raise web.HTTPNotFound(text="there is no personal bank yet; teach some words first")
    content = await store.call(lambda teaching: teaching.read_bank())
    return web.Response(body=content, headers=_download(BANK_FILE))


async def _certificate(request: web.Request) -> web.Response:
    if not (authority := request.app[_SHARED].access.authority):
        raise web.HTTPNotFound(text="the page has no certificate of its own")
    return web.Response(body=authority, content_type="application/x-x509-ca-cert")


async def _export(request: web.Request) -> web.Response:
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        await request.app[_SHARED].store.call(lambda teaching: teaching.export_to(file))
        file.seek(0)
        stack.pop_all()  # the response closes the file once it is sent
    return web.Response(body=file, headers=_download("words.lipdrift"))


async def _import(request: web.Request) -> web.Response:
    _check_size(request, ARCHIVE_BYTES, "an exported file")
    shared, replaces = request.app[_SHARED], request.query.get("replace") == "true"
    async with received(request.content) as file:
        try:
            await shared.store.change(lambda teaching: teaching.import_from(file, replace=replaces))
        except LipdriftError as error:
            exists = isinstance(error, ServerError) and error.code == grpc.StatusCode.ALREADY_EXISTS
            if exists or isinstance(error, DuplicateError):
                raise web.HTTPConflict(text=str(error)) from error
            raise LipdriftError(f"{request.query.get('name', 'the file')}: {error}") from error
    await shared.bank.choose()
    shared.announce()
    return web.Response()


async def _recording(request: web.Request) -> web.Response:
    _check_size(request, limits.UPLOAD_BYTES, "a video")
    phrases = request.query.getall("phrase", [])
    recording, _ = await measure_upload(request.content, request.query.get("name", "the video"))
    store = request.app[_SHARED].store
    count = await store.change(lambda teaching: teach_recording(teaching, recording, phrases))
    return web.json_response({"takes": count})


async def _video(request: web.Request) -> web.Response:
    _check_size(request, limits.UPLOAD_BYTES, "a video")
    shared, query = request.app[_SHARED], request.query
    try:
        threshold = float(query["threshold"]) if "threshold" in query else None
    except ValueError as error:
        raise LipdriftError("the threshold must be a number") from error
    recording, warnings = await measure_upload(request.content, query.get("name", "the video"))
    connected = query.get("connected") == "true"
    options = replace(shared.listening, threshold=threshold, connected=connected)
    return web.json_response(await read_video(shared, recording, warnings, options))


def _check_size(request: web.Request, most: int, what: str) -> None:
    """Refuse a body that is too large before any of it is read."""
    if request.content_length is None:
        raise web.HTTPLengthRequired
    if request.content_length > most:
        text = f"{what} is limited to {most // 1_000_000} MB"
        raise web.HTTPRequestEntityTooLarge(most, request.content_length, text=text)


def _download(name: str) -> dict[str, str]:
    # A browser's cache would outlive "Delete everything".
    return {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}


ROUTES = (
    web.get("/", _index),
    web.get("/socket", _socket),
    web.get("/personal.bank", _bank),
    web.get("/lipdrift.crt", _certificate),
    web.get("/export", _export),
    web.post("/import", _import),
    web.post("/recording", _recording),
    web.post("/video", _video),
    web.static("/static", STATIC),
    web.static("/client", CLIENT),
)
