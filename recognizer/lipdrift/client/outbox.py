"""Turns the caller's frames into requests."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from lipdrift import wire
from lipdrift.measurements import Frame, Measurements
from lipdrift.teaching.checks import check_precision
from lipdrift.v1 import recognizer_pb2 as pb

_READ_AHEAD = 64  # frames of a recording: about two requests


class Outbox:
    """What one call has yet to send. One thread may add frames while another takes requests."""

    def __init__(self, config: pb.StreamingConfig, frames: Iterable[Frame]) -> None:
        self._packing, self._width = 0, -1
        self._config: pb.StreamingConfig | None = config
        self._frames = deque(frames)

    def __bool__(self) -> bool:
        return self._config is not None or bool(self._frames)

    def pack(self, most: int, width: int) -> None:
        """Send frames of this width packed, since the server has said that it reads them."""
        self._packing, self._width = most, width

    def extend(self, frames: Iterable[Frame]) -> None:
        """Add frames, whose values must not change afterwards."""
        self._frames.extend(frames)

    def next_request(self) -> pb.StreamingRecognizeRequest:
        """The configuration, and after it as many of the waiting frames as suit one request."""
        if self._config is not None:
            config, self._config = self._config, None
            return pb.StreamingRecognizeRequest(streaming_config=config)
        first = self._frames.popleft()
        if first.values is None or len(first.values) != self._width:
            frames = pb.Frames(frames=[wire.frame_message(first)])
            return pb.StreamingRecognizeRequest(frames=frames)
        times, rows = [first.time], [first.values]
        while self._frames and len(rows) < self._packing:
            time, values = self._frames[0]
            if values is None or len(values) != self._width:
                break
            times.append(time)
            rows.append(values)
            self._frames.popleft()
        return pb.StreamingRecognizeRequest(packed_frames=wire.packed_message(times, rows))


def in_groups(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Read a recording in groups. Read any other source frame by frame, as it may be a camera."""
    size = _READ_AHEAD if isinstance(frames, Measurements | Sequence) else 1
    remaining = iter(frames)
    while group := list(itertools.islice(remaining, size)):
        yield group


def depends_on_bank(recording: Measurements) -> bool:
    """Check that a recording can be sent, and say whether it needs the bank's columns or rate."""
    check_precision(recording)
    return bool(recording.columns) or not recording.timed
