"""The bytes of a checkpoint: the bank's fingerprint, then little-endian doubles."""

from typing import NamedTuple

import numpy as np

from lipdrift.bank import Bank
from lipdrift.decoding.buffer import snapshot_size
from lipdrift.errors import ForeignCheckpointError, LipdriftError
from lipdrift.events import Checkpoint
from lipdrift.numeric.arrays import Bools, Floats, Seconds

_VERSION = b"\x01"
_HEAD = 1 + 16  # bytes: the version, and the start of the fingerprint
_LARGEST = 1e15  # above any time or feature, so only a damaged checkpoint holds more
# The doubles are `resend_from` and three sizes, then the decider's snapshot, the grammar's nodes,
# the buffer's snapshot and the decoder's own.
_SIZES, _DECIDER = 4, 5


class DecoderState(NamedTuple):
    """Where a stream goes on from.

    Attributes:
        resend_from: The time of the first frame that it needs.
        place: (nodes,) its place in the grammar.
        decider: Its open question and its wake state.
        buffer: The buffer's snapshot, or None where the front end starts afresh.
        decoder: What else the decoder must know.
    """

    resend_from: Seconds
    place: Bools
    decider: Floats
    buffer: Floats | None
    decoder: Floats


def pack(bank: Bank, resumption: DecoderState) -> Checkpoint:
    """The checkpoint to hand to a client."""
    buffer = np.empty(0) if resumption.buffer is None else resumption.buffer
    nodes = np.flatnonzero(resumption.place)
    sizes = [resumption.resend_from, len(resumption.place), len(nodes), len(buffer)]
    numbers = np.concatenate([sizes, resumption.decider, nodes, buffer, resumption.decoder])
    return Checkpoint(resumption.resend_from, _head(bank) + numbers.astype("<f8").tobytes())


def unpack(bank: Bank, node_count: int, state: bytes) -> DecoderState:
    """Read a checkpoint, which comes from a client and so may be anything."""
    require(state[:1] == _VERSION and len(state) >= _HEAD + 8 * _SIZES)
    if state[:_HEAD] != _head(bank):
        raise ForeignCheckpointError("the checkpoint belongs to another bank; start afresh")
    require(len(state) % 8 == _HEAD % 8)
    numbers = np.frombuffer(state[_HEAD:], "<f8").astype(np.float64)
    require(bool((np.abs(numbers) < _LARGEST).all()))
    total, marked, buffered = (int(number) for number in numbers[1:_SIZES])
    require(total == node_count and marked > 0)
    require(buffered in (0, snapshot_size(bank.front_end)))
    ends = np.cumsum([_SIZES, _DECIDER, marked, buffered], dtype=np.int64)
    require(len(numbers) >= ends[-1])
    _, decider, nodes, buffer, decoder = np.split(numbers, ends)
    require(nodes.min() >= 0 and nodes.max() < total)
    if buffered:
        began, dropped, averaged = buffer[:3]  # a time, and two counts of ticks
        require(min(dropped, averaged) >= 0)
        require(abs(began + dropped / bank.rate - numbers[0]) <= 2 * bank.front_end.longest_gap)
    place = np.bincount(nodes.astype(np.int64), minlength=total) > 0
    return DecoderState(float(numbers[0]), place, decider, buffer if buffered else None, decoder)


def require(sound: bool) -> None:
    """Refuse a checkpoint unless it is sound."""
    if not sound:
        raise LipdriftError("the checkpoint is damaged, or was made with other options")


def _head(bank: Bank) -> bytes:
    return _VERSION + bytes.fromhex(bank.fingerprint)[: _HEAD - 1]
