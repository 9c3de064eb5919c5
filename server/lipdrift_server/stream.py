"""One stream's frames on their way from the wire to its recogniser."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable, Sequence
from time import perf_counter
from typing import TypeAlias

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event, Result
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.admission import Seat
from lipdrift_server.images import ImageReader, Images
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit, status_of
from lipdrift_server.settings import ServerSettings

Report: TypeAlias = Callable[[list[Event]], Awaitable[None]]


class Stream(contextlib.ExitStack):
    """Feeds frames to a recogniser within the server's limits, and passes its events to `report`.

    It reads no further while `report` waits, so a slow reader only slows itself.
    """

    def __init__(
        self,
        bank: Bank,
        recognizer: Recognizer,
        single: bool,
        seat: Seat,
        report: Report,
        settings: ServerSettings,
        images: Images,
        metrics: Metrics,
    ) -> None:
        super().__init__()
        self.bank = bank
        self._recognizer, self._single, self._seat, self._report = recognizer, single, seat, report
        self._settings, self._images, self._metrics = settings, images, metrics
        self._image_reader: ImageReader | None = None
        self._frames = 0
        self._second_began: Seconds = -math.inf
        self._in_word = single

    async def feed(self, frames: Sequence[pb.Frame]) -> None:
        """Handle the frames of one message."""
        count, limit = len(frames), self._settings.max_frames_per_message
        if count > limit:
            raise over_limit(f"{count} frames in one message", limit, "max-frames-per-message")
        for index in range(count):
            if index:
                await asyncio.sleep(0)  # other streams get their turn between frames
            frame = frames[index]
            try:
                content = frame.WhichOneof("content")
                if content == "measurements":
                    values: Floats | None = np.asarray(frame.measurements.values, np.float32)
                elif content == "image":
                    values = await self._measure(frame.image)
                elif content == "no_face":
                    values = None
                else:
                    raise FrameError("it holds none of measurements, image and no_face")
                events = self._push(frame.time, values)
            except LipdriftError as error:
                message = f"frame {self._frames} (at {frame.time:g} s): {error}"
                raise Refusal(status_of(error), message) from None
            if events and await self._emit(events):
                self._seat.word_ended()
            self._seat.progress(self._in_word)

    async def finish(self) -> None:
        """Flush the last word."""
        if events := await asyncio.to_thread(self._recognizer.close):
            await self._emit(events)

    async def _measure(self, image: bytes) -> Floats | None:
        if self._image_reader is None:
            self._image_reader = self.enter_context(self._images.reader(self.bank.kind))
        return await self._image_reader.measure(image)

    def _push(self, time: Seconds, values: Floats | None) -> list[Event]:
        began = perf_counter()
        events = self._recognizer.push(time, values)
        self._metrics.frame_scored(perf_counter() - began)
        limit = self._settings.max_frame_rate
        if self._frames % limit == 0:
            if time - self._second_began < 0.999:  # not 1, since times are rounded
                raise over_limit("too many frames a second", limit, "max-frame-rate")
            self._second_began = time
        self._frames += 1
        return events

    async def _emit(self, events: list[Event]) -> bool:
        """Report events, and say whether a word ended among them."""
        finals = [event for event in events if isinstance(event, Result) and event.final]
        for final in finals:
            self._metrics.count_final(final)
        for event in events:
            if isinstance(event, Activity) and not self._single:
                self._in_word = event.kind == "speech_begin"
        await self._report(events)
        return bool(finals)
