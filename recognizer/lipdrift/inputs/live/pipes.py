"""Reads timed images from a pipe or from standard input. It never skips a frame."""

import io
import os
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from av.container import InputContainer

from lipdrift.errors import LipdriftError
from lipdrift.inputs.containers import open_content
from lipdrift.inputs.live.capture_clock import LiveImage
from lipdrift.inputs.live.names import STANDARD_INPUT
from lipdrift.inputs.live.receiver import PROBING, Receiver
from lipdrift.inputs.video import check_end, video_images
from lipdrift.inputs.warning import Warn
from lipdrift.numeric.arrays import Seconds

_LONGEST_HEAD = 1 << 20  # bytes. The boxes before a fragmented MP4's first frame take under 2,000.
_STALL: Seconds = 2.0  # a writer that only buffers, or shares a busy machine, pauses for less


def pipe_images(source: str, fps: float, warn: Warn) -> Generator[LiveImage, None, None]:
    """The frames of a video in a pipe, until its writer closes it. `fps` times a bare stream."""
    if source == STANDARD_INPUT and os.isatty(0):
        raise LipdriftError("standard input is a terminal: pipe a video to it")
    # Unbuffered, so that a read gives what has come and does not wait for more.
    pipe = io.FileIO(os.dup(0) if source == STANDARD_INPUT else Path(source))
    with pipe:
        head, streams = _read_head(pipe)
        if not head:
            raise LipdriftError("nothing was written to it")
        if not streams:
            with tempfile.TemporaryFile() as copy:
                copy.write(head)
                shutil.copyfileobj(pipe, copy)
                for now, image in video_images(cast(BinaryIO, copy), fps=fps, warn=warn):
                    yield LiveImage(now, image, None)
            return
        # The receiver's thread may outlast this function, so it has a descriptor of its own.
        rest = _Replayed(head, io.FileIO(os.dup(pipe.fileno())))
    with Receiver(lambda: _opened(rest, fps), warn) as receiver:
        images = receiver.images() if receiver.stamped else _with_stalls(receiver)
        now = 0.0
        for live in images:
            now = live.time
            yield live
        check_end(receiver.container, receiver.decoding, now, warn)


def _with_stalls(receiver: Receiver) -> Iterator[LiveImage]:
    """The images of a stream without timestamps, with a gap in their times for each stall.

    A long wait for a frame shows that the writer stalled. A stall of this process shows only later,
    as a jump in the capture times, since a recording may just have been waiting in the pipe.
    """
    lost, counted = 0.0, False  # all stalls' seconds, and whether they include the latest
    last: Seconds | None = None
    for now, image, captured in receiver.images():
        if last is not None and captured is not None:
            if receiver.waited > _STALL:
                lost, counted = lost + receiver.waited, True
            if captured - last > _STALL:
                lost, counted = lost if counted else lost + captured - last, False
        last = captured
        yield LiveImage(now + lost, image, captured)


class _Replayed:
    """A pipe, with what has been read of it put back."""

    def __init__(self, head: bytes, pipe: io.FileIO) -> None:
        self.pipe = pipe
        self._head = io.BytesIO(head)

    def read(self, size: int) -> bytes:
        return self._head.read(size) or self.pipe.read(size)


@contextmanager
def _opened(rest: _Replayed, fps: float) -> Iterator[InputContainer]:
    with rest.pipe, open_content(cast(BinaryIO, rest), fps, PROBING) as container:
        yield container


def _read_head(pipe: io.FileIO) -> tuple[bytes, bool]:
    """The first bytes, and whether the rest can be decoded as it comes.

    An MP4 cannot, unless its index comes first and says that fragments follow.
    """
    head = box = _read(pipe, 8)
    if box[4:] != b"ftyp":
        return head, True
    while len(box) == 8 and 8 <= (size := int.from_bytes(box[:4])) <= _LONGEST_HEAD - len(head):
        body = _read(pipe, size - 8)
        head += body
        if box[4:] in (b"moov", b"mdat"):
            return head, box[4:] == b"moov" and b"mvex" in body
        box = _read(pipe, 8)
        head += box
    return head, False


def _read(pipe: io.FileIO, size: int) -> bytes:
    content = b""
    while len(content) < size and (part := pipe.read(size - len(content))):
        content += part
    return content
