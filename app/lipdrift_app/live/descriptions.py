"""Results and takes in the form that the page is sent.

A final result carries its take, and the page hands that back to correct it. So a correction works
after a restart too, and no take is stored until the user asks.
"""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.events import REASONS, Result
from lipdrift.inputs.storage import decode, encode
from lipdrift.measurements import CONTOUR_WIDTH, Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import NewTake
from lipdrift_app.live import limits
from lipdrift_app.live.cutting import cut_take
from lipdrift_app.live.pages import Message

_MOST_TAKE_CHARACTERS = limits.MESSAGE_BYTES - 10_000  # leaves room for the rest of the request


def describe_lips(take: NewTake) -> Message:
    """What the page needs to replay a take: its contours, and where the word lies."""
    recording = take.recording
    contours = recording.values[recording.seen, :CONTOUR_WIDTH].astype(np.float64)
    return {
        "times": recording.times[recording.seen].round(3).tolist(),
        "contours": contours.round(3).tolist(),
        "start": take.start,
        "end": take.end,
    }


def describe_result(result: Result) -> Message:
    """A result, with its outcome and its reason in words."""
    why = result.reason and REASONS[result.reason]
    return {"type": "result", **asdict(result), "outcome": result.outcome, "why": why}


def pack_take(result: Result, frames: Iterable[Frame], earliest: Seconds) -> Message | None:
    """A result's take as text, or None if it cannot be learned from. See `cut_take`."""
    try:
        take = cut_take(frames, result.start, result.end, earliest)
    except LipdriftError:
        return None
    text = base64.b64encode(encode(take.recording)).decode()
    packed = {"measurements": text, "start": take.start, "end": take.end}
    return packed if len(text) <= _MOST_TAKE_CHARACTERS else None


def unpack_take(packed: Any) -> NewTake:
    """The take that a page has handed back."""
    match packed:
        case {
            "measurements": str(text),
            "start": float() | int() as start,
            "end": float() | int() as end,
        }:
            with suppress(ValueError):
                return NewTake(decode(base64.b64decode(text)).measurements, start, end)
    raise LipdriftError("that result cannot be learned from")
