"""Measuring JPEG and PNG frames, for clients that have no tracker of their own.

OpenCV and the face models are imported only by a server that accepts images.
"""

import asyncio
import contextlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeAlias

import grpc

from lipdrift.arrays import Floats
from lipdrift.errors import FrameError
from lipdrift.measurements import Kind
from lipdrift_server.refusal import Refusal, over_limit

if TYPE_CHECKING:
    from lipdrift.vision.tracker import Face

Measured: TypeAlias = tuple[Floats | None, "Face | None"]


class Images:
    """The threads on which images are measured, and the count of streams that send them."""

    def __init__(self, max_streams: int, max_pixels: int) -> None:
        self._max_streams, self._max_pixels = max_streams, max_pixels
        self._streams = 0
        workers = max(1, min(max_streams, os.cpu_count() or 1))
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="images")

    async def open(self) -> None:
        """Load the face models, if images are accepted, so that their lack stops the start."""
        if self._max_streams:
            await asyncio.to_thread(measurer, "lips", self._max_pixels)

    async def close(self) -> None:
        """Wait for the threads to end."""
        await asyncio.to_thread(self._threads.shutdown)

    @contextlib.contextmanager
    def reader(self, kind: Kind) -> Iterator["ImageReader"]:
        """Count one more stream of images, or refuse it."""
        if not self._max_streams:
            message = "this server accepts no images (--max-image-streams): send measurements"
            raise Refusal(grpc.StatusCode.UNIMPLEMENTED, message)
        if kind == "vector":
            raise FrameError("this bank reads feature vectors, not images")
        if self._streams >= self._max_streams:
            raise over_limit("too many streams of images", self._max_streams, "max-image-streams")
        self._streams += 1
        try:
            yield ImageReader(kind, self._max_pixels, self._threads)
        finally:
            self._streams -= 1


class ImageReader:
    """Measures the images of one stream, whose face it follows from each to the next."""

    def __init__(self, kind: Kind, max_pixels: int, threads: ThreadPoolExecutor) -> None:
        self._kind, self._max_pixels, self._threads = kind, max_pixels, threads
        self._measurer: Callable[[bytes], Measured] | None = None

    async def measure(self, encoded: bytes) -> Measured:
        """The measurements of an image, or None if it shows no face, and a tracked face."""
        loop = asyncio.get_running_loop()
        if self._measurer is None:
            self._measurer = await loop.run_in_executor(
                self._threads, measurer, self._kind, self._max_pixels
            )
        return await loop.run_in_executor(self._threads, self._measurer, encoded)


def measurer(kind: Kind, max_pixels: int) -> Callable[[bytes], Measured]:
    """What measures the JPEG or PNG frames of one recording, in their order."""
    from lipdrift.vision.images import decode_image
    from lipdrift.vision.mouth import is_blank, measure_mouth
    from lipdrift.vision.tracker import LipTracker

    def measure_patch(encoded: bytes) -> Measured:
        values = measure_mouth(decode_image(encoded, max_pixels))
        return None if is_blank(values) else values, None

    if kind == "mouth":
        return measure_patch
    tracker = LipTracker()

    def measure_lips(encoded: bytes) -> Measured:
        face = tracker.track(decode_image(encoded, max_pixels))
        return None if face is None else face.values, face

    return measure_lips
