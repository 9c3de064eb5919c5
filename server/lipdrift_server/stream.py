"""One stream's frames on their way from the wire to its recogniser."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from lipdrift.bank import Bank
from lipdrift.diagnosis import Code, Hint
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Event
from lipdrift.measurements import narrowed
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.admission import Slot
from lipdrift_server.frames import Block, Frames
from lipdrift_server.images import ImageQueue, ImageThreads, open_reader
from lipdrift_server.load import Load
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal
from lipdrift_server.reporting import Reporter, Send
from lipdrift_server.scheduling import Scheduler
from lipdrift_server.settings import ServerSettings

if TYPE_CHECKING:
    from lipdrift_server.frame_reader import FrameReader

_TURN: Seconds = 0.001  # each turn of a recording delays the live streams by this much
_FIRST_BLOCK, _LARGEST_BLOCK = 16, 256  # frames in a turn, which adapt to its length
_SMOOTHING = 0.1  # the weight of the latest image in the mean time of tracking

_DROPPED = Hint(
    "dropped",
    "the server cannot track the images as fast as they come, and drops some: "
    "send landmarks, or fewer or smaller images",
)


@dataclass(frozen=True)
class Shared:
    """What the streams of a server have in common."""

    settings: ServerSettings
    images: ImageThreads
    load: Load
    metrics: Metrics
    scheduler: Scheduler = field(default_factory=Scheduler)


class Stream(contextlib.ExitStack):
    """Feeds frames to a recogniser within the server's limits, and passes its events to `send`.

    A live frame is scored with the others that are due, and one that is ahead of real time waits
    for a turn. The next is read only when its events have been sent, so a slow reader only slows
    itself.
    """

    def __init__(
        self, bank: Bank, recognizer: Recognizer, slot: Slot, send: Send, shared: Shared
    ) -> None:
        super().__init__()
        self.bank = bank
        self._recognizer, self._slot, self._shared = recognizer, slot, shared
        self._reporter = Reporter(bank, slot, send, shared.settings.max_frame_rate, shared.metrics)
        self._block_size = _FIRST_BLOCK
        self._reader: FrameReader | None = None
        self._images: ImageQueue | None = None
        self._tracking: asyncio.Task[None] | None = None  # while images wait
        self._sends_images = self._has_dropped = False

    async def feed_one(
        self, time: Seconds, values: Floats | None, problem: Code | None = None
    ) -> None:
        """Handle a frame that came by itself, as those of a camera do."""
        if self._tracking:
            await self._finish_images()
        if not (live := self._slot.pace.is_live(time, time, 1, monotonic())):
            await self._wait_for_turn()
        await self._score(time, values, problem, live=live)

    async def feed(self, frames: Frames) -> None:
        """Handle the frames of one message."""
        start = 0
        while start < len(frames):
            began = monotonic()
            try:
                taken = frames.take(start, start + (1 if self._slot.leaving else self._block_size))
            except FrameError as error:
                await self._finish_images()
                raise self._reporter.blame(error, frames.time_of(start)) from None
            if isinstance(taken, pb.Frame):
                is_picture = not taken.HasField("landmarks")
                await (self._queue_image(taken) if is_picture else self._feed_landmarks(taken))
                start += 1
                continue
            if len(taken.times) == 1:
                await self.feed_one(taken.times.item(), taken.values[0] if taken.seen[0] else None)
            else:
                await self._feed_block(taken, monotonic() - began)
            start += len(taken.times)

    async def finish(self) -> None:
        """Flush the last word."""
        await self._finish_images()
        await self._reporter.report_last(await asyncio.to_thread(self._recognizer.close))

    async def _score(
        self, time: Seconds, values: Floats | None, problem: Code | None, *, live: bool
    ) -> None:
        push = partial(self._push, time, values, live)
        events = await self._shared.scheduler.in_a_row(push) if live else push()
        hints = self._reporter.accept(time, values, problem)
        if events or hints or self._slot.leaving:
            await self._reporter.report(events, hints)

    def _push(self, time: Seconds, values: Floats | None, live: bool) -> list[Event]:
        began = monotonic()
        try:
            events = self._recognizer.push(time, values)
        except LipdriftError as error:
            raise self._reporter.blame(error, time) from None
        seconds = monotonic() - began
        self._shared.metrics.count_scoring(1, seconds)
        self._shared.load.count(1, 1 + bool(events), seconds, live=live)
        return events

    async def _feed_block(self, block: Block, decoding: Seconds) -> None:
        await self._finish_images()
        shared, times = self._shared, block.times.tolist()
        if not (live := self._slot.pace.is_live(times[0], times[-1], len(times), monotonic())):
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
        seconds = monotonic() - began + decoding
        shared.load.count(len(times), 1 + bool(events), seconds, live=live)
        fitting = int(len(times) * _TURN / seconds) if seconds else _LARGEST_BLOCK
        self._block_size = min(max(fitting, 2), _LARGEST_BLOCK)
        await self._reporter.report(events, hints)
        if fault:
            raise self._reporter.blame(fault, block.times[len(times)])

    async def _wait_for_turn(self) -> None:
        await self._shared.scheduler.turn()
        self._slot.was_held_back(monotonic())

    async def _open_reader(self) -> "FrameReader":
        pixels = self._shared.settings.max_image_pixels
        self._reader = await asyncio.to_thread(open_reader, self.bank.kind, pixels)
        return self._reader

    async def _feed_landmarks(self, frame: pb.Frame) -> None:
        reader = self._reader or await self._open_reader()
        try:
            seen = reader.read(frame)
        except LipdriftError as error:
            raise self._reporter.blame(error, frame.time) from None
        if seen:
            await self.feed_one(seen.time, seen.values, seen.problem)

    async def _queue_image(self, frame: pb.Frame) -> None:
        try:
            if frame.HasField("image") and not self._sends_images:  # patches have no such limit
                self.enter_context(self._shared.images.admit())
                self._sends_images = True
            if self._images is None:
                await asyncio.to_thread((self._reader or await self._open_reader()).load_models)
                self._images = ImageQueue(monotonic())
                self.callback(lambda: self._tracking and self._tracking.cancel())
        except (Refusal, FrameError) as error:
            raise self._reporter.blame(error, frame.time) from None
        now = monotonic()
        self._slot.pace.is_live(frame.time, frame.time, 1, now)  # for the load
        self._images.put(frame, now)
        if self._slot.single:  # it is short and has one result, so better late than incomplete
            self._images.keep_all()
        self._drop_stale(self._images)
        if not self._tracking:
            self._tracking = asyncio.create_task(self._track_images(self._images))
        if self._images.is_full:
            await self._finish_images()
            self._slot.was_held_back(monotonic())
            self._images.pace.skip_to(monotonic())

    def _drop_stale(self, images: ImageQueue) -> None:
        for frame in images.drop_stale(monotonic()):
            self._reporter.count(frame.time)
            self._shared.metrics.dropped_frames.inc()
            self._has_dropped = True

    async def _track_images(self, images: ImageQueue) -> None:
        try:
            while images:
                self._drop_stale(images)
                frame, _, arrived = images.take()
                await self._track(frame, live=arrived is not None)
                if arrived is not None:
                    self._shared.metrics.image_delay.observe(monotonic() - arrived)
                if self._has_dropped:
                    self._has_dropped = False
                    await self._reporter.hint(_DROPPED)
        except Exception as error:
            self._slot.call.end(error)
        self._tracking = None

    async def _track(self, frame: pb.Frame, *, live: bool) -> None:
        threads, slot = self._shared.images, self._slot
        try:
            seen, seconds = await threads.track(self._reader or await self._open_reader(), frame)
        except LipdriftError as error:
            raise self._reporter.blame(error, frame.time) from None
        slot.tracking += _SMOOTHING * (seconds / threads.count - slot.tracking)
        if seen is None:
            self._reporter.count(frame.time)
            return
        bank = self.bank
        values = None if seen.values is None else narrowed(seen.values, bank.kind, bank.width)
        await self._score(seen.time, values, seen.problem, live=live)

    async def _finish_images(self) -> None:
        """Wait until the images that came earlier have been scored."""
        if self._tracking and self._images is not None:
            self._images.keep_all()
            await self._tracking
        if self._slot.call.cause:
            raise self._slot.call.cause
