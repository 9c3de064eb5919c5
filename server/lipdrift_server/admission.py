"""Which streams may run: no more than the limit and the core allow, none once the server stops."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from time import monotonic

from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.calls import Call
from lipdrift_server.load import WINDOW, Load, Pace
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit, unavailable
from lipdrift_server.settings import ServerSettings

logger = logging.getLogger(__name__)

_FEW = 8  # streams, whose frames are not worth gathering, and whose load is mostly noise
# A frame waits for the end of a period, and then for the work of that period. Together they take at
# most this long, which leaves a quarter of a camera's frame time for the network.
_GATHERING: Seconds = 0.024
_OVERLOAD = 1.2  # times --max-load, at which streams that were admitted are ended
_MOST_LAG = 2 * _GATHERING  # a busy loop that is no further behind is only gathering
_OVERLOADED_WINDOWS = 2  # in a row
# gRPC hands over one new call, or one message of a recording, and the next within this long.
_HURRY: Seconds = 0.005


def _shutting_down() -> Refusal:
    return unavailable("is shutting down")


class Slot:
    """What the server knows of a stream that it has admitted.

    Attributes:
        rate: Its live frames a second, as last measured.
        tracking: The seconds for which each of its images occupies all the tracking threads.
        single: The stream holds one word.
        in_word: Whether a word has begun and has had no final.
        resumed: The stream began at a checkpoint.
        leaving: The stream is to end with its word.
    """

    def __init__(self, call: Call, hurry: Callable[[Seconds], None]) -> None:
        self.call, self._hurry = call, hurry
        self.pace, self.rate = Pace(monotonic()), DEFAULT_FPS
        self.tracking: Seconds = 0.0
        self.single = self.in_word = self.resumed = self.leaving = False

    def was_held_back(self, now: Seconds) -> None:
        """Note that the stream had to wait until now, since it is ahead of real time."""
        self.pace.skip_to(now)
        self._hurry(now)

    def leave_if_due(self, *, word_ended: bool) -> None:
        """End a stream that is leaving. A speaker who never rests leaves at the end of a word."""
        if self.leaving and (word_ended or not self.in_word):
            raise _shutting_down()


class Admission:
    """Counts a server's streams. gRPC's own limit is for each connection, not for the server."""

    def __init__(self, settings: ServerSettings, load: Load, metrics: Metrics) -> None:
        self._settings, self._load, self._metrics = settings, load, metrics
        self._slots: dict[Slot, None] = {}  # the oldest first
        self._frame_rate = 0.0  # the sum of the slots' rates
        self._tracking_load = 0.0
        self._overloaded_windows = 0
        self._lag: Seconds = 0.0  # that those windows have built up
        self._measured_at = self._hurried_at = monotonic()
        self._draining = False
        self._gathering_period = _GATHERING / 2
        self._emptied = asyncio.Event()
        metrics.active_streams.set_function(self.__len__)
        metrics.load.set_function(lambda: self._frame_rate * load.cost + self._tracking_load)

    def __len__(self) -> int:
        return len(self._slots)

    def gathering_period(self) -> Seconds:
        """How long frames may gather: not at all for a few streams, or while one is in a hurry."""
        hurried = monotonic() - self._hurried_at < _HURRY
        return 0.0 if hurried or len(self._slots) < _FEW else self._gathering_period

    @contextlib.contextmanager
    def admit(self, call: Call) -> Iterator[Slot]:
        """Admit a stream, or refuse it. Until it is measured, it counts as a camera."""
        settings, self._hurried_at = self._settings, monotonic()
        if self._draining:
            raise _shutting_down()
        if len(self._slots) >= settings.max_streams:
            raise over_limit("too many streams", settings.max_streams, "max-streams")
        load = (self._frame_rate + DEFAULT_FPS) * self._load.peak_cost + self._tracking_load
        if load > settings.max_load and len(self._live()) >= _FEW:
            what = f"too many streams, which would take {load:.2f} of a core"
            raise over_limit(what, settings.max_load, "max-load")
        slot = Slot(call, self._hurry)
        self._slots[slot] = None
        self._frame_rate += slot.rate
        try:
            yield slot
        finally:
            del self._slots[slot]
            self._frame_rate = max(self._frame_rate - slot.rate, 0.0)
            if self._draining and not self._slots:
                self._emptied.set()

    async def watch_load(self) -> None:
        """Measure the load, until cancelled."""
        while True:
            await asyncio.sleep(WINDOW)
            self.measure()

    def measure(self) -> None:
        """Measure the load, and end the newest live streams if it stays too high."""
        self._load.close_window()
        now = monotonic()
        for slot in self._slots:
            slot.rate = slot.pace.measure(now, self._settings.max_frame_rate)
        self._frame_rate = sum(slot.rate for slot in self._slots)
        self._tracking_load = sum(slot.rate * slot.tracking for slot in self._slots)
        load = self._frame_rate * self._load.cost  # streams of images drop frames instead
        # One message of a stream is read in a period, and each must be able to catch up.
        fastest = max((slot.rate for slot in self._slots), default=0.0)
        self._gathering_period = min(_GATHERING / (1 + load), 0.55 / max(fastest, 1.0))
        elapsed, self._measured_at = now - self._measured_at, now
        if load <= _OVERLOAD * self._settings.max_load:
            self._overloaded_windows, self._lag = 0, 0.0
            return
        self._overloaded_windows += 1
        self._lag = max(self._lag + elapsed - self._load.frames / self._frame_rate, 0.0)
        if self._overloaded_windows >= _OVERLOADED_WINDOWS and self._lag > _MOST_LAG:
            self._overloaded_windows, self._lag = 0, 0.0
            self._shed(self._frame_rate - self._settings.max_load / self._load.peak_cost)

    async def drain(self, grace: Seconds) -> None:
        """Admit no more, and end each stream after its word, or else after `grace`."""
        self._draining = True
        if not self._slots:
            return
        for slot in self._slots:
            slot.leaving = True
            if not slot.in_word:
                slot.call.end(_shutting_down())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._emptied.wait(), grace)
        for slot in self._slots:
            slot.call.end(_shutting_down())
        await self._emptied.wait()

    def _hurry(self, now: Seconds) -> None:
        self._hurried_at = now

    def _live(self) -> list[Slot]:
        return [slot for slot in self._slots if slot.rate]

    def _shed(self, frame_rate: float) -> None:
        ended = 0
        for slot in reversed(self._live()[_FEW:]):
            if frame_rate > 0:
                slot.call.end(unavailable("has more streams than its core holds (--max-load)"))
                frame_rate -= slot.rate
                ended += 1
        if ended:
            logger.warning("streams ended for load", extra={"streams": ended})
            self._metrics.shed.labels("load").inc(ended)
