"""Runs a server as a process of its own, which obeys signals and logs JSON lines."""

import asyncio
import gc
import json
import logging
import signal
from datetime import UTC, datetime

from prometheus_client import disable_created_metrics

from lipdrift_server.server import Server

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message"}


class _JsonLines(logging.Formatter):
    """One object for each record, with the fields that were passed as `extra`."""

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
        }
        fields |= {name: v for name, v in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return json.dumps(fields, default=str)


def run(server: Server, log_level: str) -> None:
    """Serve until SIGTERM or Ctrl-C, and reload on SIGHUP. Logs go to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("lipdrift_server").setLevel(log_level.upper())
    logging.captureWarnings(True)
    disable_created_metrics()  # type: ignore[no-untyped-call]
    with asyncio.Runner(loop_factory=server.new_event_loop) as runner:
        runner.run(_serve(server))


async def _serve(server: Server) -> None:
    loop = asyncio.get_running_loop()
    signals: asyncio.Queue[int] = asyncio.Queue()
    hangup = getattr(signal, "SIGHUP", None)  # Windows has none
    for number in filter(None, (signal.SIGTERM, signal.SIGINT, hangup)):
        signal.signal(number, lambda got, _: loop.call_soon_threadsafe(signals.put_nowait, got))
    async with server:
        gc.freeze()  # or a full collection would walk all that is loaded, and stall every stream
        gc.set_threshold(700)  # Python 3.11's default, which keeps each pause short
        while await signals.get() == hangup:
            await server.reload()
