"""A server's life: it starts when it is ready, follows its files, and drains when it stops."""

import asyncio
import contextlib
import logging
from typing import Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from lipdrift.arrays import Seconds
from lipdrift_server import transport
from lipdrift_server.admission import Admission
from lipdrift_server.banks import Banks
from lipdrift_server.gathering import GatheringSelector
from lipdrift_server.images import Images
from lipdrift_server.metrics import SERVICE, Metrics
from lipdrift_server.service import Service
from lipdrift_server.settings import ServerSettings
from lipdrift_server.tokens import Tokens

logger = logging.getLogger(__name__)

# How long a draining server keeps its port open to say NOT_SERVING. A proxy that checks no
# health sends it new streams until the port closes, so this is shorter than a client's retries.
_NOTICE: Seconds = 1.0
# How long the last statuses have to reach their clients.
_FLUSH: Seconds = 0.5


class Server:
    """The service, as an async context manager. It installs no signal handler and no logging.

    Entering it loads the bank and opens the ports. Leaving it turns health to NOT_SERVING, lets
    each stream finish its word, and ends the streams with UNAVAILABLE, all within `grace`.

    Attributes:
        address: `host:port` of the service, once entered.
        metrics_address: The same for metrics, or None.
        health_address: The same for the plain health port, or None.
    """

    def __init__(self, settings: ServerSettings) -> None:
        self.address = ""
        self.metrics_address: str | None = None
        self.health_address: str | None = None
        self._settings = settings
        self._tls = transport.tls_credentials(settings)
        self._tokens = Tokens(settings.token_file)
        self._admission = Admission(settings.max_streams, settings.max_idle)
        self._metrics = Metrics(self._admission.__len__, settings.max_streams)
        self._banks = Banks(settings.bank, settings.max_bank_bytes, self._metrics)
        self._images = Images(settings.max_image_streams, settings.max_image_pixels)
        self._health = health.aio.HealthServicer()
        self._running = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            await self._banks.open()
            await self._images.open()
            stack.push_async_callback(self._images.close)
            await self._health.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
            self._open_metrics_port(stack)
            await self._open_service_port(stack)
            watcher = asyncio.create_task(self._watch_files())
            stack.push_async_callback(asyncio.wait, [watcher])
            stack.callback(watcher.cancel)
            self._running = stack.pop_all()
        logger.info(
            "serving",
            extra={
                "address": self.address,
                "metrics": self.metrics_address,
                "health": self.health_address,
                "tls": self._tls is not None,
            },
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        logger.info("draining", extra={"streams": len(self._admission)})
        await self._running.aclose()
        logger.info("stopped")

    def new_event_loop(self) -> asyncio.AbstractEventLoop:
        """A loop on which this server needs less CPU, for a program that does little else."""
        return asyncio.SelectorEventLoop(GatheringSelector(self._admission.is_live_crowd))

    async def reload(self) -> None:
        """Read the bank and token files now. A bad file is logged, and the old one serves on."""
        await self._refresh(force=True)

    def _open_metrics_port(self, stack: contextlib.AsyncExitStack) -> None:
        host, port = self._settings.host, self._settings.metrics_port
        if port is not None:
            http = transport.serve_metrics(self._metrics.registry, host, port)
            stack.callback(http.server_close)
            stack.push_async_callback(asyncio.to_thread, http.shutdown)
            self.metrics_address = transport.join(host, http.server_port)

    async def _open_service_port(self, stack: contextlib.AsyncExitStack) -> None:
        settings = self._settings
        service = Service(
            settings, self._banks, self._tokens, self._admission, self._images, self._metrics
        )
        server = self._grpc_server(service.handler())
        names = (SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, server)
        self.address = transport.listen(server, settings.host, settings.port, self._tls)
        await server.start()
        stack.push_async_callback(server.stop, None)
        if settings.health_port is not None:
            probed = self._grpc_server()
            self.health_address = transport.listen(probed, settings.host, settings.health_port)
            await probed.start()
            stack.push_async_callback(probed.stop, None)
        stack.push_async_callback(self._drain, server)

    def _grpc_server(self, *handlers: grpc.GenericRpcHandler) -> grpc.aio.Server:
        server = grpc.aio.server(handlers=handlers, options=transport.grpc_options(self._settings))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        return server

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

    async def _watch_files(self) -> None:
        while True:
            await asyncio.sleep(self._settings.watch_interval)
            await self._refresh(force=False)

    async def _refresh(self, *, force: bool) -> None:
        try:
            await asyncio.to_thread(self._tokens.refresh)
            await self._banks.refresh(force=force)
        except Exception:
            logger.exception("reload failed")
