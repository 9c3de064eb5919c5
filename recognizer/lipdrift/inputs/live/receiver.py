"""Receiving a stream's packets on a thread of their own.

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

from lipdrift.arrays import Seconds
from lipdrift.inputs.decoding import Decoding, Packet
from lipdrift.inputs.timeline import Warn

PROBING = {"analyzeduration": "500000", "fpsprobesize": "0"}
"""For `av.open`. By default FFmpeg studies up to five seconds of a stream before it gives any."""

Opener: TypeAlias = Callable[[], AbstractContextManager[InputContainer]]

_MOST_PACKETS = 256  # four seconds at 60 fps. Beyond them the sender has to wait.
_POLL: Seconds = 0.2


class Receiver:
    """A context in which a container is open, and is read ahead.

    Attributes:
        container: What `opener` gave.
        decoding: Its pass, whose `images` are to be given `packets`.
        size: Its bytes, where the sender has stated them; else 0 or less.
        arrived: When the latest of `packets` came, by `time.perf_counter`.
    """

    container: InputContainer
    decoding: Decoding

    def __init__(self, opener: Opener, warn: Warn) -> None:
        self.size = 0
        self.arrived: Seconds = 0.0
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

    def packets(self) -> Iterator[Packet | None]:
        """What `Decoding.packets` gives."""
        while True:
            self.arrived, packet = self._next()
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
                self.size = container.size or 0  # asking may seek, so not once reading has begun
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
