"""Decodes the frames of a request, one at a time."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from lipdrift import wire
from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.measurements import MOUTH_WIDTH, WIDTHS, Frame, narrowed
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.refusal import over_limit

FramesRequest: TypeAlias = pb.StreamingRecognizeRequest | pb.RecognizeRequest
Decoded: TypeAlias = Iterator[Frame | pb.Frame]
"""A `Frame` is ready for the recogniser. A `pb.Frame` must be measured first, or is unusable."""

_FLOAT = np.dtype("<f4")


def decode_frames(request: FramesRequest, bank: Bank, limit: int) -> Decoded:
    """The frames of a request, which must hold between one and `limit`."""
    is_take = isinstance(request, pb.RecognizeRequest)
    listed = request.frames if isinstance(request, pb.RecognizeRequest) else request.frames.frames
    is_packed = request.HasField("packed_frames")
    if is_packed and listed:
        raise LipdriftError("a request may hold frames or packed_frames, not both")
    count = len(request.packed_frames.times if is_packed else listed)
    if count > limit:
        raise over_limit(f"{count} frames in one message", limit, "max-frames-per-message")
    if not count:
        empty = "the take holds no" if is_take else "each request after the first must hold"
        raise LipdriftError(f"{empty} frames")
    # The result must not refer to `request`. A parsed message keeps every field that a later one
    # replaced, so it can be many times as large as its bytes were.
    if is_packed:
        return _unpack(request.packed_frames, bank)
    if count == 1 and (frame := _ready(listed[0], bank)):  # a camera's frame, which needs no copy
        return iter((frame,))
    return (_ready(each, bank) or each for each in pb.Frames(frames=listed).frames)


def is_untracked_mouth(width: int, bank: Bank) -> bool:
    """Whether so many values are a mouth's patch alone, for a bank that reads its lips too."""
    return bank.kind == "mouth" and width == MOUTH_WIDTH != bank.width


def _widths(bank: Bank) -> tuple[int, ...]:
    """The widths that a bank reads. One of mouths reads a patch with or without tracked lips."""
    return WIDTHS["mouth"] if bank.kind == "mouth" else (bank.width,)


def _ready(frame: pb.Frame, bank: Bank) -> Frame | None:
    values = frame.measurements.values
    if len(values) in _widths(bank) and not is_untracked_mouth(len(values), bank):
        return Frame(frame.time, narrowed(np.array(values, np.float32), bank.kind, bank.width))
    return Frame(frame.time, None) if frame.HasField("no_face") else None


def _unpack(packed: pb.PackedFrames, bank: Bank) -> Decoded:
    times, values = packed.times[:], packed.values
    width, remainder = divmod(len(values), len(times) * _FLOAT.itemsize)
    if remainder or width not in _widths(bank):
        raise LipdriftError(
            f"packed_frames has {len(values)} bytes of values for {len(times)} times, and the bank "
            f"needs {bank.width} values of {_FLOAT.itemsize} bytes for each"
        )
    rows = narrowed(np.frombuffer(values, _FLOAT).reshape(-1, width), bank.kind, bank.width)
    frames = map(Frame, times, rows)
    return map(wire.frame_message, frames) if is_untracked_mouth(width, bank) else frames
