"""Streams of JPEG and PNG frames, which are tracked on threads of their own.

Tracking may fall behind a camera. So a stream's images are read as they arrive and wait in a
queue, where their age is known, and those that grow stale are dropped.
"""

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

import grpc

from lipdrift.measurements import Kind
from lipdrift.numeric.arrays import Seconds
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision.observation import Observation
from lipdrift_server.load import Pace
from lipdrift_server.refusal import Refusal, over_limit

if TYPE_CHECKING:
    from lipdrift_server.frame_reader import FrameReader

STALE: Seconds = 0.5
"""A live image that has waited this long is dropped. It is about the length of a short word."""

_LONGEST_BURST: Seconds = 1.0  # of images that come at once, from a camera after a hiccup
_QUEUE_BYTES = 4 * 2**20  # a few seconds of a webcam's JPEG frames
_QUEUE_IMAGES = 240  # a second at the highest frame rate that is allowed by default


def open_reader(kind: Kind, max_pixels: int) -> "FrameReader":
    """Call this on a thread: only a server that gets images or landmarks imports OpenCV."""
    from lipdrift_server.frame_reader import FrameReader

    return FrameReader(kind, max_pixels)


class ImageThreads:
    """The threads on which images are tracked, and the count of streams that send them.

    Attributes:
        count: The number of threads.
    """

    def __init__(self, max_streams: int, max_pixels: int) -> None:
        self._max_streams, self._max_pixels = max_streams, max_pixels
        self._streams = 0
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = max(1, min(max_streams, cores or 1))
        self._threads = ThreadPoolExecutor(self.count, thread_name_prefix="images")

    async def open(self) -> None:
        """Load the face models, if images are accepted, so that their lack stops the start."""
        if self._max_streams:
            await asyncio.to_thread(lambda: open_reader("lips", self._max_pixels).load_models())

    async def close(self) -> None:
        """Wait for the threads to end."""
        await asyncio.to_thread(self._threads.shutdown)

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
        """What an image shows, and for how long it held a thread."""

        def timed() -> tuple[Observation | None, Seconds]:
            began = monotonic()
            return reader.read(frame), monotonic() - began

        return await asyncio.get_running_loop().run_in_executor(self._threads, timed)


class Waiting(NamedTuple):
    """An image in a queue. `arrived` is None for one that has no hurry, and is never dropped."""

    frame: pb.Frame
    size: int
    arrived: Seconds | None


class ImageQueue:
    """One stream's images that wait to be tracked.

    Only those that come at a camera's pace are ever dropped. An image that is ahead of its time
    shows that it and those before it are a recording, whose sender can be made to wait instead.
    """

    def __init__(self, now: Seconds) -> None:
        self.pace = Pace(now, most_credit=_LONGEST_BURST)
        self._kept: deque[Waiting] = deque()
        self._live: deque[Waiting] = deque()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._kept) + len(self._live)

    @property
    def is_full(self) -> bool:
        """Whether no more should be read until the queue has emptied."""
        return self._bytes > _QUEUE_BYTES or len(self) > _QUEUE_IMAGES

    def put(self, frame: pb.Frame, now: Seconds) -> None:
        """Add an image that has just arrived."""
        self._live.append(Waiting(frame, frame.ByteSize(), now))
        self._bytes += self._live[-1].size
        if not self.pace.is_live(frame.time, frame.time, 1, now):
            self.keep_all()

    def keep_all(self) -> None:
        """Drop none of the images that wait now."""
        self._kept.extend(image._replace(arrived=None) for image in self._live)
        self._live.clear()

    def drop_stale(self, now: Seconds) -> list[pb.Frame]:
        """Remove and return the live images that are stale or find no room. The newest stays."""
        dropped: list[pb.Frame] = []
        while len(self._live) > 1:
            crowded = self.is_full and not self._kept
            if not crowded and now - (self._live[0].arrived or now) <= STALE:
                break
            self._bytes -= self._live[0].size
            dropped.append(self._live.popleft().frame)
        return dropped

    def take(self) -> Waiting:
        """Remove the oldest image."""
        image = (self._kept or self._live).popleft()
        self._bytes -= image.size
        return image
