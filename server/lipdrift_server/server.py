"""Assembles a server from its parts, starts it, and drains it when it stops."""

import asyncio
import contextlib
import dataclasses
import inspect
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from lipdrift.numeric.arrays import Seconds
from lipdrift.v1 import teacher_pb2
from lipdrift_server import transport
from lipdrift_server.access.tokens import Tokens
from lipdrift_server.bank_files import BankFiles
from lipdrift_server.banks import Banks
from lipdrift_server.discovery import LARGEST_REQUEST, discovery_routes
from lipdrift_server.limits.admission import Admission
from lipdrift_server.limits.load import WINDOW, CostMeter, TimedSelector
from lipdrift_server.limits.memory import CHECK_EVERY, MemoryWatch
from lipdrift_server.metrics import Metrics
from lipdrift_server.recognition.images import ImageThreads
from lipdrift_server.recognition.service import RECOGNIZER, RecognizerService
from lipdrift_server.recognition.stream import SharedResources
from lipdrift_server.routing import Router
from lipdrift_server.settings import ServerSettings

if TYPE_CHECKING:
    from lipdrift_server.teaching import OpenStore, Teacher

logger = logging.getLogger(__name__)

# How long a draining server keeps its port open to say NOT_SERVING. A proxy that checks no
# health sends it new streams until the port closes, so this is shorter than a client's retries.
_NOTICE: Seconds = 1.0
# How long the last statuses have to reach their clients.
_FLUSH: Seconds = 0.5
_STREAM_BYTES = 200_000  # with its connection: `benchmarks.server memory` finds a little less


class Server:
    """The service, as an async context manager. It installs no signal handler and no logging.

    Entering it loads the bank and opens the ports. Leaving it turns health to NOT_SERVING, lets
    each stream finish its word, and ends the streams with UNAVAILABLE, all within `grace`.

    Args:
        open_store: Opens a person's store, in place of `lipdrift_training.store.open_existing`.

    Attributes:
        address: `host:port` of the service, once entered.
        metrics_address: The same for metrics, or None.
        health_address: The same for the plain health port, or None.
        web_address: The same for the browsers' port, or None.
    """

    def __init__(self, settings: ServerSettings, open_store: "OpenStore | None" = None) -> None:
        self.address = ""
        self.metrics_address: str | None = None
        self.health_address: str | None = None
        self.web_address: str | None = None
        self._settings = settings
        self._tls = transport.tls_credentials(settings)
        self._metrics, self._meter = Metrics(settings), CostMeter()
        self._tokens = Tokens(settings, self._metrics)
        self._router = Router(settings, self._tokens, self._meter, self._metrics)
        self._admission = Admission(settings, self._meter, self._metrics)
        self._teacher = self._create_teacher(open_store) if settings.teach else None
        files = BankFiles(settings.bank, self._teacher.people if self._teacher else None)
        self._banks = Banks(files, settings.max_bank_bytes, self._metrics)
        self._images = ImageThreads(settings, self._metrics)
        self._health = health.aio.HealthServicer()
        self._running = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            await self._banks.open()
            await stack.enter_async_context(self._images)
            if self._teacher:
                await stack.enter_async_context(self._teacher)
            self._open_metrics_port(stack)
            self._start_checks(stack)
            await self._open_service_port(stack)
            self._running = stack.pop_all()
        logger.info(
            "serving",
            extra={
                "address": self.address,
                "metrics": self.metrics_address,
                "health": self.health_address,
                "web": self.web_address,
                "tls": self._tls is not None,
                "token_file": self._tokens.path,
            },
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        logger.info("draining", extra={"streams": len(self._admission)})
        await self._running.aclose()
        logger.info("stopped")

    def new_event_loop(self) -> asyncio.AbstractEventLoop:
        """A loop for this server alone. On it, the load also counts time that others take."""
        selector = TimedSelector()
        self._meter.busy_clock = selector.busy_seconds
        return asyncio.SelectorEventLoop(selector)

    async def reload(self) -> None:
        """Read the token and bank files now. A bad bank is logged, and the old one serves on."""
        await self._refresh_tokens()
        try:
            await self._banks.refresh(force=True)
        except Exception:  # or SIGHUP would end the process
            logger.exception("reload failed")

    def _create_teacher(self, open_store: "OpenStore | None") -> "Teacher":
        # This import loads the video readers, which would slow the start of every other server.
        from lipdrift_server.teaching import Teacher

        return Teacher(
            self._settings,
            open_store,
            self._metrics,
            lambda name: self._banks.follow(name),
            self._admission.__len__,
        )

    def _start_checks(self, stack: contextlib.AsyncExitStack) -> None:
        settings, router = self._settings, self._router
        memory = MemoryWatch(settings, router.budget, self._explained_bytes, self._metrics)
        _repeat(stack, CHECK_EVERY, lambda: memory.check(router.calls))
        _repeat(stack, WINDOW, self._admission.measure)
        # Tokens have a task of their own, so that a slow bank never delays a revocation.
        _repeat(stack, settings.watch_interval, self._refresh_tokens)
        _repeat(stack, settings.watch_interval, lambda: self._banks.refresh(force=False))

    def _open_metrics_port(self, stack: contextlib.AsyncExitStack) -> None:
        host, port = self._settings.host, self._settings.metrics_port
        if port is not None:
            http = transport.serve_metrics(self._metrics.registry, host, port)
            stack.callback(http.server_close)
            stack.push_async_callback(asyncio.to_thread, http.shutdown)
            self.metrics_address = transport.join(host, http.server_port)

    async def _open_service_port(self, stack: contextlib.AsyncExitStack) -> None:
        settings = self._settings
        shared = SharedResources(self._images, self._meter, self._metrics)
        service = RecognizerService(settings, self._banks, self._admission, shared)
        routes = [self._router.route(RECOGNIZER, service.methods(), "guests")]
        names = [RECOGNIZER.full_name]
        if self._teacher:
            teacher = teacher_pb2.DESCRIPTOR.services_by_name["Teacher"]
            routes.append(self._router.route(teacher, self._teacher.methods(), "token_holders"))
            names.append(teacher.full_name)
        for name in names:
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        routes += discovery_routes(self._router, self._health, names)
        server = grpc.aio.server(handlers=routes, options=transport.grpc_options(settings))
        self.address = transport.listen(server, settings.host, settings.port, self._tls)
        stack.enter_context(self._tokens.announce(self.address))
        await server.start()
        stack.push_async_callback(server.stop, None)
        if settings.health_port is not None:
            small = dataclasses.replace(settings, max_message_bytes=LARGEST_REQUEST)
            probed = grpc.aio.server(options=transport.grpc_options(small))
            health_pb2_grpc.add_HealthServicer_to_server(self._health, probed)
            self.health_address = transport.listen(probed, settings.host, settings.health_port)
            await probed.start()
            stack.push_async_callback(probed.stop, None)
        if settings.web_port is not None:
            from lipdrift_server.web import serve_web  # aiohttp would slow every other start

            opening = serve_web(self._router, settings, settings.web_port)
            self.web_address = await stack.enter_async_context(opening)
        stack.push_async_callback(self._drain, server)

    def _explained_bytes(self) -> int:
        return self._banks.nbytes + _STREAM_BYTES * len(self._admission)

    async def _drain(self, server: grpc.aio.Server) -> None:
        grace = self._settings.grace
        await self._health.enter_graceful_shutdown()
        # Two more waits follow within the grace: the flush, and the metrics thread's end.
        drained = asyncio.create_task(self._admission.drain(max(grace - 3 * _FLUSH, grace / 2)))
        await asyncio.wait([drained], timeout=_NOTICE)
        port_closed = asyncio.create_task(server.stop(grace))
        await drained
        # Watchers of health never hang up, so the wait for them is cut short.
        await asyncio.gather(port_closed, server.stop(_FLUSH))

    async def _refresh_tokens(self) -> None:
        await self._tokens.refresh()
        self._router.apply_tokens()


def _repeat(stack: contextlib.AsyncExitStack, interval: Seconds, job: Callable[[], object]) -> None:
    """Call `job` at each interval until `stack` closes. A failure is logged, and stops nothing."""

    async def repeat() -> None:
        while True:
            await asyncio.sleep(interval)
            try:
                if inspect.isawaitable(work := job()):
                    await work
            except Exception:
                logger.exception("check failed")

    task = asyncio.create_task(repeat())
    stack.push_async_callback(asyncio.wait, [task])
    stack.callback(task.cancel)
