"""Admits streams within `--max-streams` and `--max-load`, and ends them when the server stops."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic

from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.calls import Call
from lipdrift_server.limits.load import CostMeter, RateLimiter
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import over_limit, shutting_down, unavailable
from lipdrift_server.settings import ServerSettings

logger = logging.getLogger(__name__)

_ALWAYS_ADMITTED = 8  # live streams. The load of so few is mostly noise.
# Admitted streams are ended only when all three of these are passed, so that one stall ends none.
_OVERLOAD = 1.2  # times --max-load: by default, nearly the whole core
_OVERLOADED_WINDOWS = 2  # in a row
_MOST_LAG: Seconds = 0.05  # by which scoring has fallen behind: more than a camera's frame time


@dataclass(eq=False)
class Slot:
    """What the server knows of a stream that it has admitted.

    Attributes:
        rate: Its live frames a second. Until that is measured, the stream counts as a camera.
        tracking: The seconds that each of its images takes, divided by the tracking threads.
        in_word: A word has begun and has had no final result.
        leaving: The server is stopping, so the stream must end after its word.
    """

    call: Call
    limiter: RateLimiter
    rate: float = DEFAULT_FPS
    tracking: Seconds = 0.0
    in_word: bool = False
    leaving: bool = False


class Admission:
    """Counts a server's streams. gRPC's own limit is for each connection, not for the server."""

    def __init__(self, settings: ServerSettings, meter: CostMeter, metrics: Metrics) -> None:
        self._settings, self._meter, self._metrics = settings, meter, metrics
        self._slots: list[Slot] = []  # the oldest first
        self._overloaded_windows = 0
        self._lag: Seconds = 0.0  # that those windows have built up
        self._measured_at = monotonic()
        self._draining = False
        self._emptied = asyncio.Event()
        metrics.active_streams.set_function(self.__len__)
        metrics.load.set_function(lambda: self._load(meter.cost))

    def __len__(self) -> int:
        return len(self._slots)

    @contextlib.contextmanager
    def admit(self, call: Call) -> Iterator[Slot]:
        """Admit a stream, or refuse it."""
        settings, cost = self._settings, self._meter.peak_cost
        if self._draining:
            raise shutting_down()
        if len(self._slots) >= settings.max_streams:
            raise over_limit("too many streams", settings.max_streams, "max-streams")
        load = self._load(cost) + DEFAULT_FPS * cost
        if load > settings.max_load and len(self._live()) >= _ALWAYS_ADMITTED:
            what = f"too many streams, which would take {load:.2f} of a core"
            raise over_limit(what, settings.max_load, "max-load")
        slot = Slot(call, RateLimiter(monotonic()))
        self._slots.append(slot)
        try:
            yield slot
        finally:
            self._slots.remove(slot)
            if self._draining and not self._slots:
                self._emptied.set()

    def measure(self) -> None:
        """Measure the load, and end the newest live streams if it stays too high."""
        meter, max_load, now = self._meter, self._settings.max_load, monotonic()
        elapsed, self._measured_at = now - self._measured_at, now
        meter.close_window()
        for slot in self._slots:
            slot.rate = slot.limiter.measure(now, self._settings.max_frame_rate)
        frame_rate = sum(slot.rate for slot in self._slots)
        # Tracking does not count here, because a stream of images drops frames instead.
        if frame_rate * meter.cost <= _OVERLOAD * max_load:
            self._overloaded_windows, self._lag = 0, 0.0
            return
        self._overloaded_windows += 1
        self._lag = max(self._lag + elapsed - meter.frames / frame_rate, 0.0)
        if self._overloaded_windows >= _OVERLOADED_WINDOWS and self._lag > _MOST_LAG:
            self._overloaded_windows, self._lag = 0, 0.0
            self._shed(frame_rate - max_load / meter.peak_cost)

    async def drain(self, grace: Seconds) -> None:
        """Admit no more streams. End each open one after its word, or else after `grace`."""
        self._draining = True
        if not self._slots:
            return
        for slot in self._slots:
            slot.leaving = True
            if not slot.in_word:
                slot.call.end(shutting_down())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._emptied.wait(), grace)
        for slot in self._slots:
            slot.call.end(shutting_down())
        await self._emptied.wait()

    def _load(self, frame_cost: Seconds) -> float:
        return sum(slot.rate * (frame_cost + slot.tracking) for slot in self._slots)

    def _live(self) -> list[Slot]:
        return [slot for slot in self._slots if slot.rate]

    def _shed(self, frame_rate: float) -> None:
        """End the newest live streams that together send so many frames a second."""
        ended = 0
        for slot in reversed(self._live()[_ALWAYS_ADMITTED:]):
            if frame_rate > 0:
                slot.call.end(unavailable("has more streams than its core holds (--max-load)"))
                frame_rate -= slot.rate
                ended += 1
        if ended:
            logger.warning("streams ended for load", extra={"streams": ended})
            self._metrics.shed.labels("load").inc(ended)
