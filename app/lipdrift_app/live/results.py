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

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.inputs.storage import decode, encode
from lipdrift.measurements import Frame
from lipdrift.teaching import NewTake
from lipdrift_app.live import limits
from lipdrift_app.live.messages import Message
from lipdrift_app.live.takes import cut_take

REMEMBERED = 200  # more than the longest video holds
_ID_BITS = 53  # the most that JavaScript's numbers keep exactly
_MOST_TAKE_CHARACTERS = limits.FRAME_BYTES - 10_000  # leaves room for the rest of the request


@dataclass
class Heard:
    """A final result, its take unless the face was lost in it, and whether actions have had it."""

    result: Result
    take: NewTake | None
    acted: bool = False


class Results:
    """The latest finals of every page.

    Attributes:
        heard: By their ids, which are random, so that no restart or other tab repeats one.
    """

    def __init__(self) -> None:
        self.heard: dict[int, Heard] = {}

    def present(self, result: Result, frames: Iterable[Frame], after: Seconds) -> Message:
        """A result for the page.

        `after` is the end of the final before it, which must not pass for this one's lead-in.
        """
        message = {"type": "result", **asdict(result)}
        if not result.final:
            return message
        number, heard = secrets.randbits(_ID_BITS), Heard(result, None)
        with suppress(LipdriftError):
            take = cut_take(frames, "", result.start, result.end, after)
            heard.take = NewTake(take.recording, take.start, take.end)
        self.heard[number] = heard
        if len(self.heard) > REMEMBERED:
            del self.heard[next(iter(self.heard))]
        packed = heard.take and _pack(heard.take)
        return message | {"id": number, "learnable": heard.take is not None, "take": packed}

    def take_of(self, number: int, packed: Any) -> NewTake:
        """The take of a result, from memory or else from what the page has handed back."""
        if (heard := self.heard.get(number)) and heard.take:
            return heard.take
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
