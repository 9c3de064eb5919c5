"""The lip model's training data: sentences of shape columns, cut from labelled takes."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.features.lip_model import COLUMNS, RATE, shape_columns
from lipdrift.language.words import BACKGROUND, spell
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.speaking import find_word
from lipdrift_training.datasets import Unreadable, load_takes, read_dataset
from lipdrift_training.takes import Take

_PAUSE: Seconds = 0.2  # set by hand; a longer gap between two words ends a sentence


@dataclass(frozen=True, eq=False)
class SpokenSentence:
    """Words said without a pause.

    Attributes:
        speaker: Empty if unknown.
        columns: (ticks, COLUMNS) at the lip model's rate, from the first word to the last.
        words: In order.
        bounds: The tick at which each word starts, and then the number of ticks.
    """

    speaker: str
    columns: Floats
    words: tuple[str, ...]
    bounds: tuple[int, ...]


def read_sentences(data: Path, where: Sequence[str] = ()) -> list[SpokenSentence]:
    """The sentences of a data set's chosen rows. It prints a warning of unreadable rows."""
    loaded = load_takes(read_dataset(data, where), fps=RATE)
    takes = [take for take in loaded if isinstance(take, Take)]
    if faults := [f"{it.row.path}: {it.reason}" for it in loaded if isinstance(it, Unreadable)]:
        if not takes:
            raise LipdriftError(f"no row of {data} can be read; {faults[0]}")
        print(f"warning: left out {len(faults)} rows, such as {faults[0]}", file=sys.stderr)
    return cut_sentences(takes)


def cut_sentences(takes: Iterable[Take]) -> list[SpokenSentence]:
    """The sentences in takes of faces, or of matrices that hold the ten shape columns.

    Words of one recording belong together unless a pause or their `sentence` column parts them.
    """
    spans: dict[tuple[Measurements, str, str], list[tuple[Seconds, Seconds, str]]] = {}
    for take in takes:
        if (word := spell(take.word)) != BACKGROUND:
            recording = take.own_frames()
            key = recording, take.columns.get("speaker", ""), take.columns.get("sentence", "")
            spans.setdefault(key, []).append((*_span(take, recording), word))
    tracks = {recording: _track(recording) for recording in dict.fromkeys(key[0] for key in spans)}
    sentences = []
    for (recording, speaker, _), said in spans.items():
        said.sort()
        pauses = [i for i in range(1, len(said)) if said[i][0] - said[i - 1][1] > _PAUSE]
        for first, stop in pairwise([0, *pauses, len(said)]):
            starts, ends, words = zip(*said[first:stop], strict=True)
            bounds = [round((time - starts[0]) * RATE) for time in (*starts, max(ends))]
            times, numbers, columns = tracks[recording]
            ticks = starts[0] + np.arange(bounds[-1]) / RATE
            if len(ticks):
                rows = np.interp(ticks, times, numbers)
                sentences.append(
                    SpokenSentence(speaker, interpolate(columns, rows), words, tuple(bounds))
                )
    return sentences


def interpolate(columns: Floats, rows: Floats) -> Floats:
    """(..., COLUMNS) the columns at fractional `rows`, by linear interpolation."""
    below = rows.astype(np.int64)
    low, high = columns[below], columns[np.minimum(below + 1, len(columns) - 1)]
    return np.asarray(low + (rows - below).astype(np.float32)[..., None] * (high - low))


def _span(take: Take, recording: Measurements) -> tuple[Seconds, Seconds]:
    if recording.kind != "lips" and (recording.kind, recording.width) != ("vector", COLUMNS):
        raise LipdriftError(
            f"the lip model learns from video of faces or from {COLUMNS} shape columns, but a take "
            f"of {take.word!r} has {recording.width} values of kind {recording.kind}"
        )
    start, end = float(recording.times[0]), float(recording.times[-1]) + 1 / RATE
    if take.start is None and take.end is None and recording.kind == "lips":
        return find_word(recording) or (start, end)
    return start if take.start is None else take.start, end if take.end is None else take.end


def _track(recording: Measurements) -> tuple[Floats, Floats, Floats]:
    """The times, row numbers and shape columns of the frames that show a face."""
    values = recording.values[recording.seen]
    columns = shape_columns(values) if recording.kind == "lips" else values
    return recording.times[recording.seen], np.arange(float(len(columns))), columns
