"""Receives a stream's packets on a thread of their own.

The thread notes when each packet arrives, however busy their reader is. It also does all the
waiting, as Ctrl-C would not end a wait inside FFmpeg.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Self, TypeAlias

from av.container import InputContainer
from av.format import Flags

from lipdrift.inputs.containers import UNTIMED_FORMATS, Decoding, Packet
from lipdrift.inputs.live.capture_clock import CaptureClock, LiveImage
from lipdrift.inputs.warning import Warn
from lipdrift.numeric.arrays import Seconds

PROBING = {"formatprobesize": "32768", "analyzeduration": "500000", "fpsprobesize": "0"}
"""For `av.open`. By default FFmpeg studies up to 1 MB and five seconds before it gives a frame."""

Opener: TypeAlias = Callable[[], AbstractContextManager[InputContainer]]

_MOST_PACKETS = 256  # four seconds at 60 fps. Beyond them the sender has to wait.
_POLL: Seconds = 0.2  # the longest that Ctrl-C goes unnoticed
_LONGEST_STEP: Seconds = 0.25  # between the frames of any camera that can follow speech


class Receiver:
    """A context in which a container is open, and is read ahead.

    Attributes:
        container: What `opener` gave.
        decoding: The decoder of its video track.
        size: Its size in bytes if the sender states one, and otherwise 0 or less.
        arrived: When the latest of `images` came, by `time.perf_counter`.
        waited: For how long the reader waited for it.
    """

    container: InputContainer
    decoding: Decoding

    def __init__(self, opener: Opener, warn: Warn) -> None:
        self.size = 0
        self.arrived: Seconds = 0.0
        self.waited: Seconds = 0.0
        self._opener, self._warn = opener, warn
        self._queue: queue.Queue[Any] = queue.Queue()
        self._room = threading.Semaphore(_MOST_PACKETS)
        self._left = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._receive, name="receiver", daemon=True).start()
        try:
            self.container, self.decoding = self._next()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._room.release()

    @property
    def stamped(self) -> bool:
        """Whether the stream has timestamps, and does not only count its frames."""
        form = self.container.format
        counted = form.name in (*UNTIMED_FORMATS, "yuv4mpegpipe")
        return not (counted or Flags(form.flags) & Flags.no_timestamps)

    def images(self, pace: Callable[[Seconds], Seconds] | None = None) -> Iterator[LiveImage]:
        """The stream's images, each with when it was taken.

        `pace` gives a frame its time from when it arrived, in place of the stream's own.
        """
        clock = CaptureClock(stamped=self.stamped)
        last = unbroken = 0.0  # the time of the last frame, and the same with no gap for a stall
        for now, image in self.decoding.images(self._packets()):
            if pace:
                now = pace(self.arrived)
            unbroken += min(now - last, _LONGEST_STEP) if pace else now - last
            last = now
            yield LiveImage(now, image, clock.place(unbroken, time.monotonic(), self.waited))
            self.waited = 0.0

    def _packets(self) -> Iterator[Packet | None]:
        while True:
            asked = time.perf_counter()
            self.arrived, packet = self._next()
            self.waited += max(self.arrived - asked, 0)
            self._room.release()
            yield packet
            if packet is None:
                return

    def _next(self) -> Any:
        while True:
            try:
                item = self._queue.get(timeout=_POLL)  # Windows interrupts no endless wait
            except queue.Empty:
                continue
            if isinstance(item, Exception):
                raise item
            return item

    def _receive(self) -> None:
        with ExitStack() as stack:
            try:
                container = stack.enter_context(self._opener())
                self.size = container.size or 0  # this may seek, so it must come before any reading
                decoding = Decoding(container, self._warn)
                self._queue.put((container, decoding))
                for packet in decoding.packets():
                    self._queue.put((time.perf_counter(), packet))
                    self._room.acquire()
                    if self._left.is_set():
                        break
            except Exception as error:
                self._queue.put(error)
            self._left.wait()  # closing would free what the reader still uses
