"""Decodes the frames of a request, one at a time."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from lipdrift import wire
from lipdrift.errors import LipdriftError
from lipdrift.measurements import MOUTH_WIDTH, WIDTHS, Frame, Kind, narrowed
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.refusal import over_limit

FramesRequest: TypeAlias = pb.StreamingRecognizeRequest | pb.RecognizeRequest
Decoded: TypeAlias = Iterable[Frame | pb.Frame]
"""A `Frame` is ready for the recogniser. A `pb.Frame` must be measured first, or is unusable."""

_FLOAT = np.dtype("<f4")


class FrameDecoder:
    """Decodes requests of up to `limit` frames, for a bank that reads `width` values of `kind`.

    Attributes:
        untracked_width: That of a mouth's patch alone, if the bank reads its tracked lips too.
    """

    def __init__(self, kind: Kind, width: int, limit: int) -> None:
        self._kind, self._width, self._limit = kind, width, limit
        self.untracked_width = MOUTH_WIDTH if kind == "mouth" and width != MOUTH_WIDTH else None
        # A bank of mouths reads a patch with or without tracked lips.
        self._widths = WIDTHS["mouth"] if kind == "mouth" else (width,)

    def decode(self, request: FramesRequest) -> Decoded:
        """The frames of a request.

        They do not refer to `request`. A parsed message keeps every field that a later one
        replaced, so it can be many times as large as its bytes were.
        """
        listed = (request if isinstance(request, pb.RecognizeRequest) else request.frames).frames
        if request.HasField("packed_frames"):
            if listed:
                raise LipdriftError("a request may hold frames or packed_frames, not both")
            packed = request.packed_frames
            self._check_count(len(times := packed.times), request)
            return self._unpack(times[:], packed.values)
        self._check_count(count := len(listed), request)
        if count == 1 and (frame := self._ready(listed[0])):  # a camera's, which needs no copy
            return (frame,)
        return (self._ready(each) or each for each in pb.Frames(frames=listed).frames)

    def _check_count(self, count: int, request: FramesRequest) -> None:
        if count > self._limit:
            what = f"{count} frames in one message"
            raise over_limit(what, self._limit, "max-frames-per-message")
        if not count:
            is_take = isinstance(request, pb.RecognizeRequest)
            empty = "the take holds no" if is_take else "each request after the first must hold"
            raise LipdriftError(f"{empty} frames")

    def _ready(self, frame: pb.Frame) -> Frame | None:
        values = frame.measurements.values
        if (width := len(values)) in self._widths and width != self.untracked_width:
            row = np.array(values, np.float32)
            return Frame(frame.time, narrowed(row, self._kind, self._width))
        return Frame(frame.time, None) if frame.HasField("no_face") else None

    def _unpack(self, times: Sequence[float], values: bytes) -> Decoded:
        width, remainder = divmod(len(values), len(times) * _FLOAT.itemsize)
        if remainder or width not in self._widths:
            raise LipdriftError(
                f"packed_frames has {len(values)} bytes of values for {len(times)} times, and the "
                f"bank needs {self._width} values of {_FLOAT.itemsize} bytes for each"
            )
        rows = narrowed(np.frombuffer(values, _FLOAT).reshape(-1, width), self._kind, self._width)
        frames = map(Frame, times, rows)
        return map(wire.frame_message, frames) if width == self.untracked_width else frames
