"""Data augmentation for the lip model: generated pauses, paces, faces and cameras.

A corpus has few speakers, one camera and, in GRID's case, one order of words. Varying these keeps
the model from relying on them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from lipdrift.features.lip_model import COLUMNS, OPENINGS, SPREADS
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.lip_model.sentences import SpokenSentence, interpolate

REST, UNLABELLED = 0, -1
_TICKS_A_STATE = 2.0  # about one sound
_MOST_STATES = 12  # set by hand, so that a long phrase does not swell the classifier
JITTER = np.array([3, 1.6, 1.6, 2.5, 1, 0.8, 0.6, 1.8, 1.8, 1.8], np.float32) / 1000
"""The tracker's noise in each column on a face that holds still, in eye distances."""
_GROUPS = np.array([0, 0, 0, 1, 2, 2, 3, 3, 4, 5])  # columns that grow and shrink together
_HEAD_TURN = np.array([0.4, 0.4, 0.4, 1, 0, 0, 1.2, 1, 1, 0.8], np.float32) * SPREADS
"""How far each column wanders as a head moves. Nodding shifts heights and curves most."""

# How much to vary. These were chosen on held-out training speakers.
_PACES = 0.55, 1.5  # the slowest and fastest; commands are slower than GRID's sentences
_GAIN = 0.2  # the standard deviation of the log of a movement's size
_MIXING = 0.03  # that of how much one column leaks into another, in spreads
_DRIFT = 0.3  # the mean size of the head's wandering, as a multiple of _HEAD_TURN
_NOISE = 1.3  # the most jitter, as a multiple of JITTER
_SLOW_CAMERAS = 0.25  # the share of streams that are filmed at 12 to 20 frames a second
_CUTS = 0.2  # the chance that a sentence is cut between two words
_PAUSES = 0.25  # the chance of a pause before each part


def word_states(sentences: Sequence[SpokenSentence]) -> dict[str, Ints]:
    """The classes that each word passes through: more for a longer word, and none shared."""
    lengths: dict[str, list[int]] = {}
    for sentence in sentences:
        for word, (start, end) in zip(sentence.words, pairwise(sentence.bounds), strict=True):
            lengths.setdefault(word, []).append(end - start)
    states: dict[str, Ints] = {}
    used = REST + 1
    for word in sorted(lengths):
        count = int(np.clip(round(np.mean(lengths[word]) / _TICKS_A_STATE), 1, _MOST_STATES))
        states[word], used = np.arange(used, used + count), used + count
    return states


def spread_states(sentence: SpokenSentence, states: Mapping[str, Ints]) -> Ints:
    """(ticks,) the class of each tick, if a word's states last equally long."""
    parts = [
        states[word][(2 * np.arange(ticks) + 1) * len(states[word]) // max(2 * ticks, 1)]
        for word, ticks in zip(sentence.words, np.diff(sentence.bounds).tolist(), strict=True)
    ]
    return np.concatenate(parts)


@dataclass(frozen=True, eq=False)
class Corpus:
    """All the speech end to end, one speaker after another.

    Attributes:
        columns: (ticks, COLUMNS).
        classes: (ticks,) a word's state, REST, or UNLABELLED on the way between the two.
    """

    columns: Floats
    classes: Ints

    @classmethod
    def join(
        cls, sentences: Sequence[SpokenSentence], classes: Sequence[Ints], rng: np.random.Generator
    ) -> Self:
        """Cut up and shuffle each speaker's sentences, and put rest between some of the parts."""
        parts: dict[str, list[tuple[Floats, Ints]]] = {}
        for sentence, labels in zip(sentences, classes, strict=True):
            cuts = {bound for bound in sentence.bounds if rng.random() < _CUTS}
            parts.setdefault(sentence.speaker, []).extend(
                (sentence.columns[start:end], labels[start:end])
                for start, end in pairwise(sorted({0, *cuts, len(labels)}))
            )
        joined: list[tuple[Floats, Ints]] = []

        def append(columns: Floats, labels: Ints, gliding: int) -> None:
            if joined and gliding:
                way = glide(joined[-1][0][-1], columns[0], gliding)
                joined.append((way, np.full(gliding, UNLABELLED)))
            joined.append((columns, labels))

        for speaker, shapes in resting_shapes(sentences).items():
            for index in rng.permutation(len(parts[speaker])):
                pause = rng.random() < _PAUSES
                if pause:
                    rest = generate_rest(shapes, int(rng.integers(4, 30)), rng)
                    append(rest, np.full(len(rest), REST), int(rng.integers(2, 8)))
                columns, labels = parts[speaker][index]
                append(columns, labels, int(rng.integers(2, 6) if pause else 1))
        columns, labels = map(np.concatenate, zip(*joined, strict=True))
        return cls(columns, labels)

    def draw(self, streams: int, ticks: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """(streams, ticks, COLUMNS) and their classes, each stream as if of another person."""
        slowest, fastest = np.log(_PACES)
        pace = rng.uniform(slowest, fastest, (streams, 1))
        pace = np.exp(pace + 0.15 * _wander(streams, ticks, 1, 8, rng)[..., 0])
        first = rng.uniform(0, len(self.columns), (streams, 1))
        rows = (first + pace.cumsum(axis=1)) % len(self.columns)
        classes = self.classes[np.minimum(np.rint(rows).astype(np.int64), len(self.classes) - 1)]
        columns = on_other_faces(interpolate(self.columns, rows), rng)
        wandering = _wander(streams, ticks, COLUMNS, 20, rng) * _HEAD_TURN
        columns += wandering * rng.exponential(_DRIFT, (streams, 1, 1))
        noise = rng.standard_normal(columns.shape, np.float32)
        noise[..., 1:3] = 0.6 * noise[..., 1:3] + 0.8 * noise[..., :1]  # the widths jitter together
        columns += noise * JITTER * rng.uniform(0, _NOISE, (streams, 1, 1))
        for stream in np.flatnonzero(rng.random(streams) < _SLOW_CAMERAS):
            frames = np.minimum(np.arange(0, ticks + 2, rng.uniform(1.25, 2.1)), ticks - 1)
            filmed = interpolate(columns[stream], frames)
            columns[stream] = interpolate(
                filmed, np.interp(np.arange(ticks), frames, np.arange(len(frames)))
            )
        return columns, classes


def on_other_faces(columns: Floats, rng: np.random.Generator, gain: float = _GAIN) -> Floats:
    """(streams, ticks, COLUMNS) with each stream's movements resized and a little mixed."""
    streams, origin = len(columns), columns.mean(axis=1, keepdims=True)
    origin[..., OPENINGS] = 0  # a shut mouth stays shut
    sizes = rng.normal(0, gain, (streams, 1 + _GROUPS.max()))[:, _GROUPS]
    gains = np.exp(sizes + rng.normal(-0.05, gain, (streams, 1)))
    mixing = rng.normal(0, _MIXING, (streams, COLUMNS, COLUMNS))
    mixing[..., OPENINGS] = 0
    mixing = (np.eye(COLUMNS) + mixing * SPREADS / SPREADS[:, None]) * gains[:, None]
    return np.asarray(origin + (columns - origin) @ mixing.astype(np.float32))


def resting_shapes(sentences: Sequence[SpokenSentence]) -> dict[str, Floats]:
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


def _wander(streams: int, ticks: int, width: int, period: int, rng: np.random.Generator) -> Floats:
    """(streams, ticks, width) lines through standard normal points, `period` ticks apart."""
    knots = np.arange(0, ticks + period, period)
    hats = np.maximum(1 - np.abs(np.arange(ticks)[:, None] - knots) / period, 0)
    points = rng.standard_normal((streams, len(knots), width), np.float32)
    return np.asarray(hats.astype(np.float32) @ points)
