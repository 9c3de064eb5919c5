"""What makes a word, a take or a request fit for a store."""

import math
import unicodedata
from dataclasses import replace

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_MAGNITUDE, MAX_WIDTH
from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH
from lipdrift.teaching import limits
from lipdrift.teaching.values import NewTake
from lipdrift.words import BACKGROUND, spell

_WIDTHS = {"lips": LIPS_WIDTH, "mouth": MOUTH_WIDTH}
_LEAST_FRAMES = 3  # fewer show no movement


def check_word(text: str) -> str:
    """The spelling of a word that may be taught."""
    word = _plain(text, "a word", limits.WORD_CHARACTERS)
    if not word:
        raise LipdriftError("a word cannot be empty")
    if word == BACKGROUND:
        raise LipdriftError(f"{BACKGROUND} is the label of rest and talk; choose another word")
    return word


def check_spoken(text: str) -> str:
    """The spelling of what is to be said aloud."""
    return _plain(text, "spoken text", limits.SPOKEN_CHARACTERS)


def check_request_id(request_id: str) -> str:
    """A request's id, which may be empty."""
    _plain(request_id, "a request id", limits.REQUEST_ID_CHARACTERS)
    return request_id


def check_take(take: NewTake) -> NewTake:
    """The take as it is kept: on a clock that starts at 0, with its span inside its frames."""
    recording, start, end = take
    times, width = recording.times, recording.width
    if not 0 < width <= MAX_WIDTH or width != _WIDTHS.get(recording.kind, width):
        raise LipdriftError(f"a frame of kind {recording.kind} cannot have {width} measurements")
    if len(times) < _LEAST_FRAMES:
        raise LipdriftError(f"a take needs at least {_LEAST_FRAMES} frames, not {len(times)}")
    zero = float(times[0])
    if not (np.isfinite(times).all() and (np.diff(times - zero) > 0).all()):
        raise LipdriftError("the times of a take's frames must be finite, and must rise")
    last = float(times[-1]) - zero
    if last > limits.TAKE_SECONDS:
        raise LipdriftError(f"a take is limited to {limits.TAKE_SECONDS} seconds: cut it shorter")
    if not all(edge is None or math.isfinite(edge) for edge in (start, end)):
        raise LipdriftError("the start and end of a word must be finite")
    length = last + last / (len(times) - 1)
    start = None if start is None else round(max(float(start) - zero, 0.0), 4)
    end = None if end is None else round(min(float(end) - zero, length), 4)
    values = np.where(recording.seen[:, None], recording.values, 0)
    if not (np.abs(values) <= MAX_MAGNITUDE).all():
        raise LipdriftError(f"a take's measurements must be finite, and within {MAX_MAGNITUDE:g}")
    recording = replace(recording, times=times - zero, values=values.astype(np.float32))
    if recording.between(start or 0, length if end is None else end).seen.sum() < _LEAST_FRAMES:
        raise LipdriftError(
            f"fewer than {_LEAST_FRAMES} frames of the word show a face: check its start and end"
        )
    return NewTake(recording, start, end)


def _plain(text: str, what: str, most: int) -> str:
    # Composing shortens text by a few times at most, so there is no need to spell a long one.
    if len(text) > 10 * most or len(text := spell(text)) > most:
        raise LipdriftError(f"{what} is limited to {most} characters")
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise LipdriftError(f"{what} cannot hold control codes")
    return text
