"""The frames of a request, as arrays."""

import struct
from typing import NamedTuple, TypeAlias

import numpy as np

from lipdrift import wire
from lipdrift.bank import Bank
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.measurements import MOUTH_WIDTH, WIDTHS, Frame, narrowed
from lipdrift.numeric.arrays import Bools, Floats, Seconds
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.refusal import over_limit

_FLOAT = np.dtype("<f4")


class Block(NamedTuple):
    """Frames in a row: (frames,) times, (frames, width) values, and which of them show a face."""

    times: Floats
    values: Floats
    seen: Bools


class OneFrameReader:
    """Reads the request that a camera sends, one frame of measurements, without protobuf.

    Such requests differ only in their time and values, so protobuf lays one out for comparison.
    Reading this way takes a ninth of the time.
    """

    def __init__(self, width: int) -> None:
        time, values = np.pi, np.zeros(width)
        frames = pb.Frames(frames=[wire.frame_message(Frame(time, values))])
        self._layouts: dict[int, tuple[struct.Struct, bytes, bytes]] = {}
        for request in (
            pb.StreamingRecognizeRequest(frames=frames),
            pb.StreamingRecognizeRequest(packed_frames=wire.packed_message([time], [values])),
        ):
            data = request.SerializeToString()
            before, _, after = data[: -_FLOAT.itemsize * width].partition(struct.pack("<d", time))
            head = struct.Struct(f"<{len(before)}sd{len(after)}s")
            self._layouts[len(data)] = head, before, after

    def read(self, data: bytes) -> tuple[Seconds, Floats] | None:
        """The frame's time and values, or None for a request of any other layout."""
        if (layout := self._layouts.get(len(data))) is None:
            return None
        head, before, after = layout
        found_before, time, found_after = head.unpack_from(data)
        if found_before != before or found_after != after:
            return None
        return time, np.frombuffer(data, _FLOAT, -1, head.size).copy()


class Packed:
    """The frames of a `PackedFrames`."""

    def __init__(self, message: pb.PackedFrames, bank: Bank, limit: int) -> None:
        count, values = _check_count(len(message.times), limit), message.values
        widths = [w for w in _widths(bank) if len(values) == count * w * _FLOAT.itemsize]
        if not widths:
            raise LipdriftError(
                f"packed_frames has {len(values)} bytes of values for {count} times, and the bank "
                f"needs {bank.width} values of {_FLOAT.itemsize} bytes for each"
            )
        self._times = np.array(message.times)
        rows = np.frombuffer(values, _FLOAT).reshape(count, widths[0])
        self._values, self._bank = narrowed(rows, bank.kind, bank.width), bank

    def __len__(self) -> int:
        return len(self._times)

    def time_of(self, index: int) -> Seconds:
        """A frame's time."""
        return float(self._times[index])

    def take(self, start: int, stop: int) -> Block | pb.Frame:
        """The frame at `start` if it must be measured, or else those up to `stop`."""
        if _needs_tracking(self._values.shape[1], self._bank):
            return wire.frame_message(Frame(self.time_of(start), self._values[start]))
        times = self._times[start:stop]
        return Block(times, self._values[start:stop].copy(), np.ones(len(times), bool))


class Listed:
    """The frames of a `Frames`, which are decoded as they are needed."""

    def __init__(self, message: pb.Frames | pb.RecognizeRequest, bank: Bank, limit: int) -> None:
        _check_count(len(message.frames), limit)
        # A copy, since parsing keeps every field that a later one replaced, at many times its size.
        self._frames, self._bank = pb.Frames(frames=message.frames).frames, bank

    def __len__(self) -> int:
        return len(self._frames)

    def time_of(self, index: int) -> Seconds:
        """A frame's time."""
        return self._frames[index].time

    def take(self, start: int, stop: int) -> Block | pb.Frame:
        """The frame at `start` if it must be measured, or else those up to `stop` or to such a one.

        Raises:
            FrameError: The frame at `start` is unusable. A later one only ends the block.
        """
        first, bank = self._frames[start], self._bank
        if first.WhichOneof("content") in ("image", "landmarks"):
            return first
        if _needs_tracking(len(first.measurements.values), bank):
            return first
        frames, widths = self._frames[start:stop], _widths(bank)
        values, seen = np.zeros((len(frames), bank.width), np.float32), []
        for row, frame in enumerate(frames):
            given = frame.measurements.values
            if len(given) in widths and not _needs_tracking(len(given), bank):
                values[row] = narrowed(np.asarray(given, np.float32), bank.kind, bank.width)
            elif not frame.HasField("no_face"):
                if row:
                    break
                if not frame.HasField("measurements"):
                    raise FrameError("it holds none of measurements, landmarks, image and no_face")
                raise FrameError(f"it has {len(given)} values, and the bank needs {bank.width}")
            seen.append(len(given) > 0)
        times = np.array([frame.time for frame in frames[: len(seen)]])
        return Block(times, values[: len(seen)], np.array(seen))


Frames: TypeAlias = Packed | Listed


def frames_of(
    request: pb.StreamingRecognizeRequest | pb.RecognizeRequest, bank: Bank, limit: int
) -> Frames:
    """The frames of a request, of which it may hold `limit`."""
    listed = request if isinstance(request, pb.RecognizeRequest) else request.frames
    if not request.HasField("packed_frames"):
        return Listed(listed, bank, limit)
    if listed.frames:
        raise LipdriftError("a request may hold frames or packed_frames, not both")
    return Packed(request.packed_frames, bank, limit)


def _widths(bank: Bank) -> tuple[int, ...]:
    """The widths that a bank reads. One of mouths reads a patch with or without tracked lips."""
    return WIDTHS["mouth"] if bank.kind == "mouth" else (bank.width,)


def _needs_tracking(width: int, bank: Bank) -> bool:
    """Whether such values are a mouth's patch alone, for a bank that reads its lips too."""
    return bank.kind == "mouth" and width == MOUTH_WIDTH != bank.width


def _check_count(count: int, limit: int) -> int:
    if count > limit:
        raise over_limit(f"{count} frames in one message", limit, "max-frames-per-message")
    return count
