"""One stream's frames on their way from the wire to its recogniser."""

import asyncio
import contextlib
from collections.abc import Awaitable
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.diagnosis import Hint
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Event
from lipdrift.recognizer import Recognizer
from lipdrift_server.admission import Slot
from lipdrift_server.frames import Block, Frames, ImageFrame
from lipdrift_server.images import ImageReader, Images, Measured
from lipdrift_server.load import Load
from lipdrift_server.metrics import Metrics
from lipdrift_server.reporting import Reporter, Send
from lipdrift_server.scheduling import Outcome, Scheduler
from lipdrift_server.settings import ServerSettings

if TYPE_CHECKING:
    from lipdrift.vision.tracker import Face

# A turn delays every live stream by its length. Reading a message takes about an eighth of one.
_TURN: Seconds = 0.001
_MESSAGES_IN_A_TURN = 8
_FIRST_BLOCK, _LARGEST_BLOCK = 16, 256  # frames


@dataclass(frozen=True)
class Shared:
    """What the streams of a server have in common."""

    settings: ServerSettings
    scheduler: Scheduler
    images: Images
    load: Load
    metrics: Metrics


class Stream(contextlib.ExitStack):
    """Feeds frames to a recogniser within the server's limits, and passes its events to `send`.

    A live frame is left with the scheduler while the next is read, which spares the call's task a
    second wake. The next frame waits until that one is scored and its events are sent, so a slow
    reader only slows itself.
    """

    def __init__(
        self, bank: Bank, recognizer: Recognizer, slot: Slot, send: Send, shared: Shared
    ) -> None:
        super().__init__()
        self.bank = bank
        self._recognizer, self._slot, self._shared = recognizer, slot, shared
        self._reporter = Reporter(bank, slot, send, shared.settings.max_frame_rate, shared.metrics)
        self._image_reader: ImageReader | None = None
        self._block_size = _FIRST_BLOCK
        self._messages_ahead = 0
        self._batched: tuple[Seconds, Floats | None, Face | None, Seconds] | None = None
        self._scored: asyncio.Future[None] | None = None  # made only if the task must wait
        self._sending: asyncio.Task[None] | None = None
        self.callback(self._abandon)

    async def feed_one(
        self, time: Seconds, values: Floats | None, face: "Face | None" = None
    ) -> None:
        """Handle a frame that came by itself, as those of a camera do."""
        if self._batched or self._sending:
            await self._settle()
        now = monotonic()
        if self._slot.pace.is_live(time, time, 1, now):
            self._batched = time, values, face, now
            self._shared.scheduler.push(self._recognizer, time, values, self._take_outcome)
        else:
            await self._feed_ahead(time, values, face)

    async def feed(self, frames: Frames) -> None:
        """Handle the frames of one message."""
        start = 0
        while start < len(frames.times):
            await self._settle()
            began = monotonic()
            size = 1 if self._slot.leaving else self._block_size
            try:
                taken = frames.take(start, start + size)
                if isinstance(taken, ImageFrame):
                    values, face = await self._measure(taken.image)
            except LipdriftError as error:
                raise self._reporter.blame(error, frames.times[start]) from None
            if isinstance(taken, ImageFrame):
                await self.feed_one(taken.time, values, face)
                start += 1
                continue
            if len(taken.times) == 1:
                await self.feed_one(taken.times.item(), taken.values[0] if taken.seen[0] else None)
            else:
                await self._feed_block(taken, monotonic() - began)
            start += len(taken.times)

    async def finish(self) -> None:
        """Flush the last word."""
        await self._settle()
        await self._reporter.report_last(await asyncio.to_thread(self._recognizer.close))

    def _take_outcome(self, outcome: Outcome) -> None:
        if self._batched is None:  # the call has ended meanwhile
            return
        (time, values, face, now), self._batched = self._batched, None
        if self._scored and not self._scored.done():
            self._scored.set_result(None)
        try:
            if isinstance(outcome, LipdriftError):
                raise self._reporter.blame(outcome, time)
            if isinstance(outcome, Exception):
                raise outcome
            hints = self._reporter.accept(time, values, face)
            if outcome or hints:
                self._shared.load.count_live(0, 1, 0.0)
                self._sending = asyncio.create_task(self._send(outcome, hints, now))
            else:
                self._slot.progress(now, word_ended=False)
        except Exception as error:
            self._slot.call.end(error)

    async def _send(self, events: list[Event], hints: list[Hint], now: Seconds) -> None:
        try:
            await self._reporter.report(events, hints, now)
        except Exception as error:
            self._slot.call.end(error)
        self._sending = None

    async def _settle(self) -> None:
        """Wait until the frame before has been scored, and its events sent."""
        if self._batched:
            self._scored = asyncio.get_running_loop().create_future()
            await self._scored
        if self._sending:
            await self._sending
        if self._slot.call.cause:
            raise self._slot.call.cause

    def _abandon(self) -> None:
        self._batched = None
        if self._sending:
            self._sending.cancel()

    async def _feed_ahead(self, time: Seconds, values: Floats | None, face: "Face | None") -> None:
        await self._wait_for_turn(going_on=self._messages_ahead % _MESSAGES_IN_A_TURN > 0)
        self._messages_ahead += 1
        began = monotonic()
        try:
            events = self._recognizer.push(time, values)
        except LipdriftError as error:
            raise self._reporter.blame(error, time) from None
        now = monotonic()
        self._shared.metrics.count_scoring(1, now - began)
        self._shared.load.count_other(1 + bool(events), now - began)
        await self._conclude(events, self._reporter.accept(time, values, face), now)

    async def _feed_block(self, block: Block, decoding: Seconds) -> None:
        shared, times = self._shared, block.times.tolist()
        live = self._slot.pace.is_live(times[0], times[-1], len(times), monotonic())
        if not live:
            await self._wait_for_turn()
        began, fault = monotonic(), None
        try:
            events = self._recognizer.push_many(*block)
        except FrameError as error:
            events, fault, times = list(error.events), error, times[: error.index]
        shared.metrics.count_scoring(len(times), monotonic() - began)
        hints = []
        for time, values, seen in zip(times, block.values, block.seen.tolist(), strict=False):
            hints += self._reporter.accept(time, values if seen else None)
        now = monotonic()
        seconds = now - began + decoding
        if live:
            shared.load.count_live(len(times), 1 + bool(events), seconds)
        else:
            shared.load.count_other(1 + bool(events), seconds)
        fitting = int(len(times) * _TURN / seconds) if seconds else _LARGEST_BLOCK
        self._block_size = min(max(fitting, 2), _LARGEST_BLOCK)
        await self._conclude(events, hints, now)
        if fault:
            raise self._reporter.blame(fault, block.times[len(times)])

    async def _conclude(self, events: list[Event], hints: list[Hint], now: Seconds) -> None:
        if events or hints:
            await self._reporter.report(events, hints, now)
        else:
            self._slot.progress(now, word_ended=False)

    async def _wait_for_turn(self, *, going_on: bool = False) -> None:
        await self._shared.scheduler.turn(going_on=going_on)
        self._slot.had_turn(monotonic())

    def _measure(self, image: bytes) -> Awaitable[Measured]:
        if self._image_reader is None:
            self._image_reader = self.enter_context(self._shared.images.reader(self.bank.kind))
        return self._image_reader.measure(image)
