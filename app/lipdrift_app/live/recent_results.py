"""Final results: their ids, and the takes from which a correction learns.

A page is given each final's take along with its id, and hands both back to correct it. So a
correction learns from the right frames after a restart too, and none is stored until then.
"""

import base64
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from lipdrift.errors import LipdriftError
from lipdrift.events import REASONS, Result
from lipdrift.inputs.storage import decode, encode
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import NewTake
from lipdrift_app.live import limits
from lipdrift_app.live.cutting import cut_take
from lipdrift_app.live.messages import Message

_REMEMBERED = 200  # more than the longest video holds
_ID_BITS = 53  # the most that JavaScript's numbers keep exactly
_MOST_TAKE_CHARACTERS = limits.FRAME_BYTES - 10_000  # leaves room for the rest of the request


@dataclass
class KeptResult:
    """A final result, its take unless the face was lost in it, and whether actions have had it."""

    result: Result
    take: NewTake | None
    acted: bool = False


class RecentResults:
    """The latest finals of every page.

    Attributes:
        by_id: Keyed by their ids, which are random, so that no restart or other tab repeats one.
    """

    def __init__(self) -> None:
        self.by_id: dict[int, KeptResult] = {}

    def present(self, result: Result, frames: Iterable[Frame], after: Seconds) -> Message:
        """A result for the page.

        `after` is the end of the final before it, which must not pass for this one's lead-in.
        """
        why = result.reason and REASONS[result.reason]
        message = {"type": "result", **asdict(result), "outcome": result.outcome, "why": why}
        if not result.final:
            return message
        number, kept = secrets.randbits(_ID_BITS), KeptResult(result, None)
        with suppress(LipdriftError):
            kept.take = cut_take(frames, result.start, result.end, after)
        self.by_id[number] = kept
        if len(self.by_id) > _REMEMBERED:
            del self.by_id[next(iter(self.by_id))]
        packed = kept.take and _pack(kept.take)
        return message | {"id": number, "learnable": kept.take is not None, "take": packed}

    def take_of(self, number: int, packed: Any) -> NewTake:
        """The take of a result, from memory or else from what the page has handed back."""
        if (kept := self.by_id.get(number)) and kept.take:
            return kept.take
        match packed:
            case {
                "measurements": str(text),
                "start": float() | int() as start,
                "end": float() | int() as end,
            }:
                with suppress(ValueError):
                    return NewTake(decode(base64.b64decode(text)).measurements, start, end)
        raise LipdriftError("that result can no longer be learned from")


def _pack(take: NewTake) -> Message | None:
    text = base64.b64encode(encode(take.recording)).decode()
    packed = {"measurements": text, "start": take.start, "end": take.end}
    return packed if len(text) <= _MOST_TAKE_CHARACTERS else None
