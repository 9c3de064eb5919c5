"""One stream's frames on their way from the wire to its recogniser."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, TypeAlias

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.diagnosis import Diagnosis, Hint
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event, Result
from lipdrift.recognizer import Recognizer
from lipdrift_server.admission import Slot
from lipdrift_server.frames import Block, Frames, ImageFrame
from lipdrift_server.images import ImageReader, Images
from lipdrift_server.load import Load
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit, status_of
from lipdrift_server.scheduling import Scheduler
from lipdrift_server.settings import ServerSettings

if TYPE_CHECKING:
    from lipdrift.vision.tracker import Face

Report: TypeAlias = Callable[[list[Event], list[Hint]], Awaitable[None]]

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
    """Feeds frames to a recogniser within the server's limits, and passes its events to `report`.

    It reads no further while `report` waits, so a slow reader only slows itself.
    """

    def __init__(
        self, bank: Bank, recognizer: Recognizer, slot: Slot, report: Report, shared: Shared
    ) -> None:
        super().__init__()
        self.bank = bank
        self._recognizer, self._slot, self._report, self._shared = recognizer, slot, report, shared
        self._single = slot.in_word  # such a stream is in its word from start to end
        self._diagnosis = Diagnosis(bank.kind, bank.rate)
        self._image_reader: ImageReader | None = None
        self._heard = False
        self._frames = 0
        self._second_began: Seconds = -math.inf
        self._block_size = _FIRST_BLOCK
        self._messages_left = 0  # of the stream's turn

    async def feed_one(
        self, time: Seconds, values: Floats | None, face: "Face | None" = None
    ) -> None:
        """Handle a frame that came by itself, as those of a camera do."""
        shared, now = self._shared, monotonic()
        live = self._slot.pace.is_live(time, time, 1, now)
        try:
            if live:
                events = await shared.scheduler.push(self._recognizer, time, values)
            else:
                events = await self._push_ahead(time, values)
        except LipdriftError as error:
            raise self._blame(error, time) from None
        hints = self._accept(time, values, face)
        ended = bool(events or hints) and await self._emit(events, hints, live=live)
        self._slot.progress(now, word_ended=ended)

    async def feed(self, frames: Frames) -> None:
        """Handle the frames of one message."""
        start = 0
        while start < len(frames.times):
            began = monotonic()
            size = 1 if self._slot.leaving else self._block_size
            try:
                taken = frames.take(start, start + size)
                if isinstance(taken, ImageFrame):
                    values, face = await self._measure(taken.image)
            except LipdriftError as error:
                raise self._blame(error, frames.times[start]) from None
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
        """Flush the last word, and say why there was none if there was none."""
        events = await asyncio.to_thread(self._recognizer.close)
        self._note(events)
        hints = [] if self._heard or not self._frames else self._diagnosis.close()
        if events or hints:
            await self._report(events, hints)

    async def _push_ahead(self, time: Seconds, values: Floats | None) -> list[Event]:
        if not self._messages_left:
            await self._wait_for_turn()
            self._messages_left = _MESSAGES_IN_A_TURN
        self._messages_left -= 1
        began = monotonic()
        events = self._recognizer.push(time, values)
        seconds = monotonic() - began
        self._shared.metrics.count_scoring(1, seconds)
        self._shared.load.count_other(1, seconds)
        return events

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
            hints += self._accept(time, values if seen else None)
        now = monotonic()
        seconds = now - began + decoding
        if live:
            shared.load.count_live(len(times), 1, seconds)
        else:
            shared.load.count_other(0, seconds)
        fitting = int(len(times) * _TURN / seconds) if seconds else _LARGEST_BLOCK
        self._block_size = min(max(fitting, 2), _LARGEST_BLOCK)
        ended = bool(events or hints) and await self._emit(events, hints, live=live)
        if fault:
            raise self._blame(fault, block.times[len(times)])
        self._slot.progress(now, word_ended=ended)

    async def _wait_for_turn(self) -> None:
        await self._shared.scheduler.turn()
        self._slot.pace.skip_to(monotonic())

    async def _measure(self, image: bytes) -> tuple[Floats | None, "Face | None"]:
        if self._image_reader is None:
            self._image_reader = self.enter_context(self._shared.images.reader(self.bank.kind))
        return await self._image_reader.measure(image)

    def _accept(
        self, time: Seconds, values: Floats | None, face: "Face | None" = None
    ) -> list[Hint]:
        """Count a frame that the recogniser has taken, and return what newly seems wrong."""
        limit = self._shared.settings.max_frame_rate
        if self._frames % limit == 0:
            if time - self._second_began < 0.999:  # not 1, since times are rounded
                error = over_limit("too many frames a second", limit, "max-frame-rate")
                raise self._blame(error, time)
            self._second_began = time
        self._frames += 1
        return self._diagnosis.push(time, values, face)

    def _blame(self, error: LipdriftError, time: Seconds) -> Refusal:
        """The refusal of the next frame. Times in another unit can end a take before any hint."""
        message = f"frame {self._frames} (at {time:g} s): {error}"
        if self._single and isinstance(error, FrameError) and 0 < time < math.inf:
            for hint in self._diagnosis.push(time, None) + self._diagnosis.close():
                if hint.code == "time_unit" and "single take" in message:
                    message += f" ({hint.message})"
        return Refusal(status_of(error), message)

    async def _emit(self, events: list[Event], hints: list[Hint], *, live: bool) -> bool:
        """Report events, and say whether a word ended among them."""
        ended = self._note(events)
        if live:
            self._shared.load.count_live(0, 1, 0.0)
        else:
            self._shared.load.count_other(1)
        await self._report(events, hints)
        return ended

    def _note(self, events: list[Event]) -> bool:
        ended = False
        for event in events:
            if isinstance(event, Result) and event.final:
                self._shared.metrics.count_final(event)
                self._heard |= event.word is not None
                ended = True
            elif isinstance(event, Activity) and event.kind not in ("awake", "asleep"):
                self._slot.in_word = self._single or event.kind == "speech_begin"
        return ended
