"""Checks the words, takes, settings and diary entries that a store is given."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, get_args

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_MAGNITUDE, MAX_WIDTH
from lipdrift.language.words import BACKGROUND, has_control_codes, new_word, spell, word_key
from lipdrift.measurements import WIDTHS, Measurements, check_measurements, compact
from lipdrift.teaching import limits
from lipdrift.teaching.values import DiaryEntry, EntryKind, NewTake, Settings

_LEAST_FRAMES = 3  # fewer show no movement


def check_word(text: str) -> str:
    """The spelling of a word that may be taught."""
    word = new_word(_plain(text, "a word", limits.WORD_CHARACTERS))
    if not word:
        raise LipdriftError("a word cannot be empty")
    if word_key(word) == BACKGROUND:
        raise LipdriftError(f"{BACKGROUND} is the label of rest and talk; choose another word")
    return word


def check_spoken(text: str) -> str:
    """The spelling of what is to be said aloud."""
    return _plain(text, "spoken text", limits.SPOKEN_CHARACTERS)


def check_request_id(request_id: str) -> str:
    """A request's id, which may be empty."""
    _plain(request_id, "a request id", limits.REQUEST_ID_CHARACTERS)
    return request_id


def check_settings(changes: Mapping[str, object]) -> dict[str, Any]:
    """New values for fields of `Settings`, each of the right type and within its limits."""
    for name, value in changes.items():
        match name, value:
            case ("wake" | "speak" | "delete", str()) | ("message_bar", bool()):
                pass
            case "always_on", [*words] if all(isinstance(word, str) for word in words):
                if len(words) > limits.WORDS:
                    raise LipdriftError(f"at most {limits.WORDS} words can be always on")
            case "sentence_timeout", int(seconds) | float(seconds):
                if not 0 < seconds <= limits.SENTENCE_TIMEOUT:
                    raise LipdriftError(
                        f"the time between parts must be over 0, up to {limits.SENTENCE_TIMEOUT} s"
                    )
            case "diary_days", int(days):
                if not 0 <= days <= limits.DIARY_DAYS:
                    raise LipdriftError(f"a diary is kept for 0 to {limits.DIARY_DAYS} days")
            case _ if name in vars(Settings()):
                raise LipdriftError(f"the setting {name} cannot be {value!r:.80}")
            case _:
                known = ", ".join(vars(Settings()))
                raise LipdriftError(f"there is no setting {name!r:.80}: there are {known}")
    return dict(changes)


def check_entry(entry: DiaryEntry) -> DiaryEntry:
    """A diary entry as it is kept, with each text cut to one printable line."""
    try:
        time = datetime.fromisoformat(entry.time)
        time = time if time.tzinfo else time.astimezone()
    except (ValueError, OverflowError):
        raise LipdriftError(f"a diary's times are in ISO 8601, not {entry.time!r:.80}") from None
    if entry.kind not in get_args(EntryKind) or not 0 <= entry.confidence <= 1:
        kinds = ", ".join(get_args(EntryKind))
        raise LipdriftError(f"a diary entry needs a confidence from 0 to 1, and a kind of {kinds}")
    word, reason, detail = map(_one_line, (entry.word, entry.reason, entry.detail))
    stamp = time.isoformat(timespec="milliseconds")
    return DiaryEntry(stamp, entry.kind, word, float(entry.confidence), reason, detail)


def check_take(take: NewTake) -> NewTake:
    """The take as it is kept: on a clock that starts at 0, with its span inside its frames."""
    recording, start, end = take
    check_measurements(recording, "a take's recording")
    times, width = recording.times, recording.width
    if not 0 < width <= MAX_WIDTH or width not in WIDTHS.get(recording.kind, [width]):
        raise LipdriftError(f"a frame of kind {recording.kind} cannot have {width} measurements")
    if len(times) < _LEAST_FRAMES:
        raise LipdriftError(f"a take needs at least {_LEAST_FRAMES} frames, not {len(times)}")
    zero = float(times[0])
    if not (np.isfinite(times).all() and (np.diff(times - zero) > 0).all()):
        raise LipdriftError("the times of a take's frames must be finite, and must rise")
    last = float(times[-1]) - zero
    if last > limits.TAKE_SECONDS:
        raise LipdriftError(
            f"a take is limited to {limits.TAKE_SECONDS} seconds: cut it, and time it in seconds"
        )
    if not all(edge is None or math.isfinite(edge) for edge in (start, end)):
        raise LipdriftError("the start and end of a word must be finite")
    length = last + last / (len(times) - 1)
    start = None if start is None else round(max(float(start) - zero, 0.0), 4)
    end = None if end is None else round(min(float(end) - zero, length), 4)
    values = np.where(recording.seen[:, None], recording.values, 0)
    if not (np.abs(values) <= MAX_MAGNITUDE).all():
        raise LipdriftError(f"a take's measurements must be finite, and within {MAX_MAGNITUDE:g}")
    check_precision(recording)
    recording = replace(recording, times=times - zero, values=values.astype(np.float32))
    if recording.between(start or 0, length if end is None else end).seen.sum() < _LEAST_FRAMES:
        raise LipdriftError(
            f"fewer than {_LEAST_FRAMES} frames of the word show a face: check its start and end"
        )
    return NewTake(recording, start, end)


def check_precision(recording: Measurements) -> None:
    """Refuse a small signal on a large offset, which the float32 of takes and frames would lose."""
    values = recording.values
    if values.dtype == np.float64 and compact(values[recording.seen]).dtype == np.float64:
        raise LipdriftError(
            "takes and servers keep about 7 digits, which is too few for these values: "
            "subtract each column's offset first"
        )


def _plain(text: str, what: str, most: int) -> str:
    # Normalising shortens text by a few times at most, so a far longer one is refused at once.
    if len(text) > 10 * most or len(text := spell(text)) > most:
        raise LipdriftError(f"{what} is limited to {most} characters")
    if has_control_codes(text):
        raise LipdriftError(f"{what} cannot hold control codes")
    return text


def _one_line(text: str) -> str:
    kept = text[: limits.SPOKEN_CHARACTERS]
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in kept).strip()
