"""Tracks the lips in a stream's images, on threads of their own.

Tracking may fall behind a camera. So images are read as they arrive and wait in a queue, where
their age is known and stale ones can be dropped.
"""

import asyncio
import contextlib
import math
import os
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import TYPE_CHECKING

import grpc

from lipdrift.diagnosis import Hint
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.measurements import Kind
from lipdrift.numeric.arrays import Seconds
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision.observation import Observation
from lipdrift_server.limits.admission import Slot
from lipdrift_server.metrics import Metrics
from lipdrift_server.recognition.image_queue import ImageQueue
from lipdrift_server.recognition.reporting import Reporter
from lipdrift_server.refusal import Refusal, over_limit
from lipdrift_server.settings import ServerSettings

if TYPE_CHECKING:
    from lipdrift_server.frame_reader import FrameReader

_SMOOTHING = 0.1  # so the mean time of tracking covers about the last ten images
_HINT_AGAIN: Seconds = 60.0  # as for the hints of `Diagnosis`
_DROPPED = Hint(
    "dropped",
    "the server cannot track the images as fast as they come, and drops some: "
    "send landmarks, or fewer or smaller images",
)


class ImageThreads:
    """A server's tracking threads, and its limit on the streams that send images."""

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self.metrics = metrics
        self._max_streams, self._max_pixels = settings.max_image_streams, settings.max_image_pixels
        self._streams = 0
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._count = max(1, min(self._max_streams, cores or 1))
        self._threads = ThreadPoolExecutor(self._count, thread_name_prefix="images")

    async def __aenter__(self) -> None:
        if self._max_streams:  # a server that lacks the face models must fail as it starts
            await asyncio.to_thread((await self.open_reader("lips")).load_models)

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self._threads.shutdown)

    async def open_reader(self, kind: Kind) -> "FrameReader":
        """A reader for one stream. Only a server that needs one imports OpenCV, which is slow."""

        def load() -> "FrameReader":
            from lipdrift_server.frame_reader import FrameReader

            return FrameReader(kind, self._max_pixels)

        return await asyncio.to_thread(load)

    @contextlib.contextmanager
    def admit(self) -> Iterator[None]:
        """Count one more stream of images, or refuse it."""
        if not self._max_streams:
            message = "this server accepts no images (--max-image-streams): send measurements"
            raise Refusal(grpc.StatusCode.UNIMPLEMENTED, message)
        if self._streams >= self._max_streams:
            raise over_limit("too many streams of images", self._max_streams, "max-image-streams")
        self._streams += 1
        try:
            yield
        finally:
            self._streams -= 1

    async def track(
        self, reader: "FrameReader", frame: pb.Frame
    ) -> tuple[Observation | None, Seconds]:
        """What an image shows, and the time that it took, divided by the number of threads."""

        def timed() -> tuple[Observation | None, Seconds]:
            began = monotonic()
            return reader.read(frame), (monotonic() - began) / self._count

        return await asyncio.get_running_loop().run_in_executor(self._threads, timed)


class ImageFeed(contextlib.ExitStack):
    """Tracks one stream's images in a task of their own, while the stream reads further ones.

    Args:
        score: Is given what each image shows, and whether the image was live.
    """

    def __init__(
        self,
        kind: Kind,
        slot: Slot,
        reporter: Reporter,
        threads: ImageThreads,
        score: Callable[[Observation, bool], Awaitable[None]],
    ) -> None:
        super().__init__()
        self._kind, self._slot, self._reporter = kind, slot, reporter
        self._threads, self._score = threads, score
        self._reader: FrameReader | None = None
        self._queue = ImageQueue(monotonic())
        self._task: asyncio.Task[None] | None = None  # while images wait
        self._is_admitted = self._has_dropped = False
        self._hinted_at = -math.inf
        self.callback(lambda: self._task and self._task.cancel())

    async def put(self, frame: pb.Frame) -> None:
        """Queue a JPEG, a PNG or a mouth's patch. Wait only if the queue is full."""
        try:
            if frame.HasField("image") and not self._is_admitted:  # patches have no such limit
                self.enter_context(self._threads.admit())
                self._is_admitted = True
            if self._reader is None:
                self._reader = await self._threads.open_reader(self._kind)
                await asyncio.to_thread(self._reader.load_models)
                self._queue.limiter.skip_to(monotonic())
        except (Refusal, FrameError) as error:
            raise self._reporter.refusal(error, frame.time) from None
        now = monotonic()
        self._slot.limiter.is_live(frame.time, frame.time, 1, now)  # counts it for the load
        self._queue.put(frame, now)
        if self._reporter.single:  # a take is short, so a late result beats an incomplete one
            self._queue.keep_all()
        self._drop_stale()
        self._task = self._task or asyncio.create_task(self._track_all(self._reader))
        if self._queue.is_full:
            await self.flush()
            self._slot.limiter.skip_to(monotonic())
            self._queue.limiter.skip_to(monotonic())

    async def flush(self) -> None:
        """Wait until all the queued images have been scored."""
        if self._task:
            self._queue.keep_all()
            await self._task
        if self._slot.call.cause:
            raise self._slot.call.cause

    def _drop_stale(self) -> None:
        for frame in self._queue.drop_stale(monotonic()):
            self._reporter.count(frame.time)
            self._threads.metrics.dropped_frames.inc()
            self._has_dropped = True

    async def _track_all(self, reader: "FrameReader") -> None:
        try:
            while self._queue:
                self._drop_stale()
                frame, _, arrived = self._queue.take()
                await self._track(reader, frame, live=arrived is not None)
                if arrived is not None:
                    self._threads.metrics.image_delay.observe(monotonic() - arrived)
                has_dropped, self._has_dropped = self._has_dropped, False
                if has_dropped and monotonic() - self._hinted_at > _HINT_AGAIN:
                    self._hinted_at = monotonic()
                    await self._reporter.report([], [_DROPPED])
        except Exception as error:
            self._slot.call.end(error)
        self._task = None

    async def _track(self, reader: "FrameReader", frame: pb.Frame, *, live: bool) -> None:
        try:
            seen, seconds = await self._threads.track(reader, frame)
        except LipdriftError as error:
            raise self._reporter.refusal(error, frame.time) from None
        self._slot.tracking += _SMOOTHING * (seconds - self._slot.tracking)
        if seen:
            await self._score(seen, live)
        else:
            self._reporter.count(frame.time)
