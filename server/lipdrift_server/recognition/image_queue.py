"""Decides which images to drop when tracking falls behind a camera."""

from collections import deque
from typing import NamedTuple

from lipdrift.numeric.arrays import Seconds
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.limits.load import RateLimiter

STALE: Seconds = 0.5
"""A live image that has waited this long is dropped. It is about the length of a short word."""

_LONGEST_BURST: Seconds = 1.0  # of images that come at once, from a camera after a hiccup
_QUEUE_BYTES = 4 * 2**20  # a few seconds of a webcam's JPEG frames
_QUEUE_IMAGES = 240  # a second at the highest frame rate that is allowed by default


class QueuedImage(NamedTuple):
    """An image in a queue. `arrived` is None for one that must not be dropped."""

    frame: pb.Frame
    size: int
    arrived: Seconds | None


class ImageQueue:
    """One stream's images that wait to be tracked.

    Only live images are ever dropped. If an image is ahead of real time, then it and those before
    it are a recording, and their sender is made to wait instead.
    """

    def __init__(self, now: Seconds) -> None:
        self.limiter = RateLimiter(now, most_credit=_LONGEST_BURST)
        self._kept: deque[QueuedImage] = deque()
        self._live: deque[QueuedImage] = deque()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._kept) + len(self._live)

    @property
    def is_full(self) -> bool:
        """Whether no more should be read until the queue has emptied."""
        return self._bytes > _QUEUE_BYTES or len(self) > _QUEUE_IMAGES

    def put(self, frame: pb.Frame, now: Seconds) -> None:
        """Add an image that has just arrived."""
        self._live.append(QueuedImage(frame, frame.ByteSize(), now))
        self._bytes += self._live[-1].size
        if not self.limiter.is_live(frame.time, frame.time, 1, now):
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

    def take(self) -> QueuedImage:
        """Remove the oldest image."""
        image = (self._kept or self._live).popleft()
        self._bytes -= image.size
        return image
