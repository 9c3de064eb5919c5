"""Feeds one stream's frames to its recogniser."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING

import numpy as np

from lipdrift.bank import Bank
from lipdrift.diagnosis import Code
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Event
from lipdrift.measurements import Frame, narrowed
from lipdrift.numeric.arrays import Seconds
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision.observation import Observation
from lipdrift_server.limits.admission import Slot
from lipdrift_server.limits.load import CostMeter
from lipdrift_server.metrics import Metrics
from lipdrift_server.recognition.frames import Decoded, FrameDecoder
from lipdrift_server.recognition.images import ImageFeed, ImageThreads
from lipdrift_server.recognition.reporting import Reporter

if TYPE_CHECKING:
    from lipdrift_server.frame_reader import FrameReader

_TURN: Seconds = 0.001  # each turn of a recording delays the live streams by this much
_FIRST_BLOCK = 16  # frames in a turn, until they have been timed
_LARGEST_BLOCK = 256  # larger blocks are scored no faster


@dataclass(frozen=True)
class SharedResources:
    """What the streams of a server share."""

    images: ImageThreads
    meter: CostMeter
    metrics: Metrics
    _turns: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def wait_for_turn(self) -> None:
        """Let the live frames that have come go first. One waiter goes on in a pass of the loop."""
        async with self._turns:
            await asyncio.sleep(0)


class StreamFeeder(contextlib.ExitStack):
    """Scores live frames at once, and other frames in short turns between them.

    The next frames are read only when the events have been sent. So a client that is slow to read
    its responses slows only itself.
    """

    def __init__(
        self,
        bank: Bank,
        decoder: FrameDecoder,
        recognizer: Recognizer,
        slot: Slot,
        reporter: Reporter,
        shared: SharedResources,
    ) -> None:
        super().__init__()
        self.bank, self.decoder = bank, decoder
        self._recognizer, self._slot = recognizer, slot
        self._reporter, self._shared = reporter, shared
        self._block_size = _FIRST_BLOCK
        self._reader: FrameReader | None = None
        self._images: ImageFeed | None = None

    async def feed(self, frames: Decoded) -> None:
        """Handle the frames of one request, in blocks."""
        block: list[Frame] = []
        began = monotonic()
        for frame in frames:
            if isinstance(frame, Frame):
                block.append(frame)
                if len(block) < self._block_size and not self._slot.leaving:
                    continue
            if block:
                await self._feed_block(block, began)
            if isinstance(frame, pb.Frame):
                await self._measure(frame)
            block, began = [], monotonic()
        if block:
            await self._feed_block(block, began)

    async def finish(self) -> None:
        """Report the last word."""
        if self._images:
            await self._images.flush()
        await self._reporter.report_last(await asyncio.to_thread(self._recognizer.close))

    async def _feed_block(
        self, block: list[Frame], began: Seconds, problem: Code | None = None
    ) -> None:
        """Score frames when they are due. Their decoding started at `began`."""
        decoding, limiter = monotonic() - began, self._slot.limiter
        if self._images:
            await self._images.flush()
        live = limiter.is_live(block[0].time, block[-1].time, len(block), monotonic())
        if not live:
            await self._shared.wait_for_turn()
            limiter.skip_to(monotonic())
        await self._score(block, problem, decoding, live=live)

    async def _score(
        self, block: list[Frame], problem: Code | None, decoding: Seconds, *, live: bool
    ) -> None:
        began, taken, fault = monotonic(), block, None
        try:
            events = self._push(block)
        except FrameError as error:
            events, taken, fault = list(error.events), block[: error.index], error
        self._shared.metrics.count_scoring(len(taken), monotonic() - began)
        hints = self._reporter.diagnose(taken, problem)
        seconds = monotonic() - began + decoding
        self._shared.meter.count(len(taken), 1 + bool(events), seconds, live=live)
        if len(block) > 1 and seconds:
            self._block_size = min(max(int(len(block) * _TURN / seconds), 2), _LARGEST_BLOCK)
        if events or hints or self._slot.leaving:
            await self._reporter.report(events, hints)
        if fault:
            raise self._reporter.refusal(fault, block[len(taken)].time)

    def _push(self, block: list[Frame]) -> list[Event]:
        if len(block) == 1:
            return self._recognizer.push(*block[0])
        no_face = np.zeros(self.bank.width, np.float32)
        return self._recognizer.push_many(
            np.array([time for time, _ in block]),
            np.array([no_face if values is None else values for _, values in block]),
            np.array([values is not None for _, values in block]),
        )

    async def _measure(self, frame: pb.Frame) -> None:
        """Handle a frame that holds landmarks or a picture, and refuse any other."""
        content, width = frame.WhichOneof("content"), len(frame.measurements.values)
        if content == "landmarks":
            await self._feed_landmarks(frame)
        elif content == "image" or width == self.decoder.untracked_width:
            self._images = self._images or self.enter_context(self._open_images())
            await self._images.put(frame)
        else:
            if self._images:
                await self._images.flush()
            fault = (
                f"it has {width} values, and the bank needs {self.bank.width}"
                if content
                else "it holds none of measurements, landmarks, image and no_face"
            )
            raise self._reporter.refusal(FrameError(fault), frame.time)

    async def _feed_landmarks(self, frame: pb.Frame) -> None:
        self._reader = self._reader or await self._shared.images.open_reader(self.bank.kind)
        began = monotonic()
        try:
            seen = self._reader.read(frame)
        except LipdriftError as error:
            raise self._reporter.refusal(error, frame.time) from None
        if seen:
            await self._feed_block([seen.frame], began, seen.problem)

    def _open_images(self) -> ImageFeed:
        bank = self.bank

        async def score(seen: Observation, live: bool) -> None:
            values = None if seen.values is None else narrowed(seen.values, bank.kind, bank.width)
            await self._score([Frame(seen.time, values)], seen.problem, 0.0, live=live)

        return ImageFeed(bank.kind, self._slot, self._reporter, self._shared.images, score)
