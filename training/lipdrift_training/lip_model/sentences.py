"""Speech as shape columns: cut from takes, set amid generated rest, and turned back into lips."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.features.contours import CONTOUR_MAP
from lipdrift.features.lip_model import COLUMNS, OPENINGS, RATE, SPREADS, shape_columns
from lipdrift.language.words import BACKGROUND, spell
from lipdrift.measurements import CONTOUR_WIDTH, LIPS_WIDTH, Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.speaking import find_word
from lipdrift_training.datasets import Unreadable, load_takes, read_dataset
from lipdrift_training.takes import Take

_PAUSE: Seconds = 0.2  # a longer gap between two words ends a sentence
JITTER = np.array([3, 1.6, 1.6, 2.5, 1, 0.8, 0.6, 1.8, 1.8, 1.8], np.float32) / 1000
"""The tracker's noise in each column on a face that holds still, in eye distances."""


@dataclass(frozen=True, eq=False)
class Sentence:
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

    def part(self, first: int, stop: int) -> Self:
        """The words from `first` to the one before `stop`."""
        bounds = self.bounds[first : stop + 1]
        return replace(
            self,
            columns=self.columns[bounds[0] : bounds[-1]],
            words=self.words[first:stop],
            bounds=tuple(bound - bounds[0] for bound in bounds),
        )

    def at_pace(self, pace: float) -> Self:
        """Said `pace` times as fast."""
        bounds = tuple(round(bound / pace) for bound in self.bounds)
        rows = np.clip((np.arange(max(bounds[-1], 1)) + 0.5) * pace - 0.5, 0, len(self.columns) - 1)
        return replace(self, columns=between(self.columns, rows), bounds=bounds)


def read_sentences(data: Path, where: Sequence[str] = ()) -> list[Sentence]:
    """The sentences of a data set's chosen rows. Unreadable rows are left out, with a warning."""
    loaded = load_takes(read_dataset(data, where), fps=RATE)
    takes = [take for take in loaded if isinstance(take, Take)]
    if faults := [f"{it.row.path}: {it.reason}" for it in loaded if isinstance(it, Unreadable)]:
        if not takes:
            raise LipdriftError(f"no row of {data} can be read; {faults[0]}")
        logging.getLogger(__name__).warning("left out %d rows, such as %s", len(faults), faults[0])
    return cut_sentences(takes)


def cut_sentences(takes: Iterable[Take]) -> list[Sentence]:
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
            times, columns = tracks[recording]
            ticks = starts[0] + np.arange(bounds[-1]) / RATE
            if len(ticks):
                rows = np.interp(ticks, *_nearby(times, ticks))
                sentences.append(Sentence(speaker, between(columns, rows), words, tuple(bounds)))
    return sentences


def between(columns: Floats, rows: Floats) -> Floats:
    """(..., COLUMNS) the columns at fractional `rows`, by linear interpolation."""
    below = rows.astype(np.int64)
    low, high = columns[below], columns[np.minimum(below + 1, len(columns) - 1)]
    return np.asarray(low + (rows - below).astype(np.float32)[..., None] * (high - low))


def _nearby(times: Floats, ticks: Floats) -> tuple[Floats, Floats]:
    """The times and row numbers of the frames around `ticks`."""
    first, last = times.searchsorted(ticks[[0, -1]])
    rows = np.arange(max(first - 1, 0), min(last + 1, len(times)))
    return times[rows], rows.astype(np.float64)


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


def _track(recording: Measurements) -> tuple[Floats, Floats]:
    values = recording.values[recording.seen]
    columns = shape_columns(values) if recording.kind == "lips" else values
    return recording.times[recording.seen], columns


def resting_shapes(sentences: Sequence[Sentence]) -> dict[str, Floats]:
    """For each speaker, (2, COLUMNS) the mouth when it is shut, and its mean while it speaks."""
    spoken: dict[str, list[Floats]] = {}
    for sentence in sentences:
        spoken.setdefault(sentence.speaker, []).append(sentence.columns)
    shapes = {}
    for speaker, parts in spoken.items():
        columns = np.concatenate(parts)
        opening = columns[:, OPENINGS[0]]
        shut = columns[opening <= np.quantile(opening, 0.08)].mean(axis=0)
        shapes[speaker] = np.stack([shut, columns.mean(axis=0)])
    return shapes


def generate_rest(shapes: Floats, ticks: int, rng: np.random.Generator) -> Floats:
    """(ticks, COLUMNS) a still mouth of one of `resting_shapes`, more often shut than parted."""
    parted = max(rng.uniform(-1, 0.9), 0)
    offsets = rng.normal(0, 0.3, (2, COLUMNS)) * SPREADS
    offsets[:, 1:3] = offsets[:, :1] / 2  # the three widths move together
    offsets[:, OPENINGS] = offsets[:, OPENINGS[:1]] * parted
    settling = np.linspace(offsets[0], (offsets[0] + offsets[1]) / 2, ticks)
    return np.asarray(shapes[0] + parted * (shapes[1] - shapes[0]) + settling, np.float32)


def glide(start: Floats, end: Floats, ticks: int | np.int64) -> Floats:
    """(ticks, COLUMNS) the smooth way between two shapes, without either."""
    share = (1 - np.cos(np.pi * np.arange(1, ticks + 1) / (ticks + 1))) / 2
    return np.asarray(start + share[:, None] * (end - start), np.float32)


def amid_rest(
    sentence: Sentence, shapes: Floats, rng: np.random.Generator, rest: Seconds = 0.6
) -> list[Take]:
    """A `lips` take of each word, in one recording with about `rest` generated on either side.

    Args:
        shapes: The speaker's `resting_shapes`.
    """
    before, after = (generate_rest(shapes, 1 + round(rest * RATE), rng) for _ in range(2))
    lead = np.concatenate([before, glide(before[-1], sentence.columns[0], rng.integers(2, 6))])
    tail = np.concatenate([glide(sentence.columns[-1], after[0], rng.integers(3, 9)), after])
    lead, tail = (part + JITTER * rng.normal(size=part.shape) for part in (lead, tail))
    recording = as_lips(np.concatenate([lead, sentence.columns, tail]))
    times = [(len(lead) + bound) / RATE for bound in sentence.bounds]
    return [
        Take(word, recording, start, end, columns={"speaker": sentence.speaker})
        for word, (start, end) in zip(sentence.words, pairwise(times), strict=True)
        if start < end
    ]


def as_lips(columns: Floats) -> Measurements:
    """A generated symmetric contour that has these (ticks, COLUMNS). Its grey levels are zero."""
    values = np.zeros((len(columns), LIPS_WIDTH), np.float32)
    values[:, :CONTOUR_WIDTH] = columns @ CONTOUR_MAP.T
    return Measurements.from_matrix(values, RATE, "lips")
