"""What the lip model is shown: labelled speech, with generated pauses, faces and cameras.

A corpus has few speakers, one camera and, in GRID's case, one order of words. Whatever the
variations here make unreliable, the model learns to do without.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from lipdrift.features.lip_model import COLUMNS, OPENINGS, SPREADS
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.lip_model.sentences import (
    JITTER,
    Sentence,
    between,
    generate_rest,
    glide,
    resting_shapes,
)

REST, UNLABELLED = 0, -1
_TICKS_A_STATE = 2.0  # about one sound
_MOST_STATES = 12
_GROUPS = np.array([0, 0, 0, 1, 2, 2, 3, 3, 4, 5])  # columns that grow and shrink together
_HEAD_TURN = np.array([0.4, 0.4, 0.4, 1, 0, 0, 1.2, 1, 1, 0.8], np.float32) * SPREADS
"""How far each column wanders as a head moves. Nodding shifts heights and curves most."""


@dataclass(frozen=True)
class Variation:
    """How much to vary. The defaults were chosen on held-out training speakers.

    Attributes:
        speeds: The slowest and fastest pace. Commands are said more slowly than GRID's sentences.
        gain: The standard deviation of the log of a movement's size.
        mixing: That of how much one column leaks into another, in spreads.
        drift: That of the head's wandering, as a multiple of the usual.
        noise: The most jitter, as a multiple of the tracker's on a good camera.
        slow_cameras: The share of streams that are filmed at 12 to 20 frames a second.
        cuts: The chance that a sentence is cut between two words, and its parts shuffled.
        pauses: The chance of a pause after each part.
    """

    speeds: tuple[float, float] = (0.55, 1.5)
    gain: float = 0.2
    mixing: float = 0.03
    drift: float = 0.3
    noise: float = 1.3
    slow_cameras: float = 0.25
    cuts: float = 0.2
    pauses: float = 0.25


def word_states(sentences: Sequence[Sentence]) -> dict[str, Ints]:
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


def spread_states(sentence: Sentence, states: Mapping[str, Ints]) -> Ints:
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
        variation: How `draw` varies it.
    """

    columns: Floats
    classes: Ints
    variation: Variation

    @classmethod
    def join(
        cls,
        sentences: Sequence[Sentence],
        classes: Sequence[Ints],
        variation: Variation,
        rng: np.random.Generator,
    ) -> Self:
        """Cut up and shuffle each speaker's sentences, and put rest between some of the parts."""
        parts: dict[str, list[tuple[Floats, Ints]]] = {}
        for sentence, labels in zip(sentences, classes, strict=True):
            cuts = {bound for bound in sentence.bounds if rng.random() < variation.cuts}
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
                pause = rng.random() < variation.pauses
                if pause:
                    rest = generate_rest(shapes, int(rng.integers(4, 30)), rng)
                    append(rest, np.full(len(rest), REST), int(rng.integers(2, 8)))
                columns, labels = parts[speaker][index]
                append(columns, labels, int(rng.integers(2, 6) if pause else 1))
        columns, labels = map(np.concatenate, zip(*joined, strict=True))
        return cls(columns, labels, variation)

    def draw(self, streams: int, ticks: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """(streams, ticks, COLUMNS) and their classes, each stream as if of another person."""
        vary, clock = self.variation, np.arange(ticks)
        slowest, fastest = np.log(vary.speeds)
        pace = rng.uniform(slowest, fastest, (streams, 1))
        pace = np.exp(pace + 0.15 * _wander(streams, ticks, 1, 8, rng)[..., 0])
        rows = (rng.uniform(0, len(self.columns), (streams, 1)) + pace.cumsum(axis=1)) % len(
            self.columns
        )
        classes = self.classes[np.minimum(np.rint(rows).astype(np.int64), len(self.classes) - 1)]
        columns = on_other_faces(between(self.columns, rows), vary, rng)
        columns += (
            _wander(streams, ticks, COLUMNS, 20, rng)
            * _HEAD_TURN
            * rng.exponential(vary.drift, (streams, 1, 1))
        )
        noise = rng.standard_normal(columns.shape, np.float32)
        noise[..., 1:3] = 0.6 * noise[..., 1:3] + 0.8 * noise[..., :1]
        columns += noise * JITTER * rng.uniform(0, vary.noise, (streams, 1, 1))
        for stream in np.flatnonzero(rng.random(streams) < vary.slow_cameras):
            frames = np.minimum(np.arange(0, ticks + 2, rng.uniform(1.25, 2.1)), ticks - 1)
            filmed = between(columns[stream], frames)
            columns[stream] = between(filmed, np.interp(clock, frames, np.arange(len(frames))))
        return columns, classes


def on_other_faces(columns: Floats, variation: Variation, rng: np.random.Generator) -> Floats:
    """(streams, ticks, COLUMNS) with each stream's movements resized and a little mixed."""
    streams, origin = len(columns), columns.mean(axis=1, keepdims=True)
    origin[..., OPENINGS] = 0  # a shut mouth stays shut
    sizes = rng.normal(0, variation.gain, (streams, 1 + _GROUPS.max()))[:, _GROUPS]
    gains = np.exp(sizes + rng.normal(-0.05, variation.gain, (streams, 1)))
    mixing = rng.normal(0, variation.mixing, (streams, COLUMNS, COLUMNS))
    mixing[..., OPENINGS] = 0
    mixing = (np.eye(COLUMNS) + mixing * SPREADS / SPREADS[:, None]) * gains[:, None]
    return np.asarray(origin + (columns - origin) @ mixing.astype(np.float32))


def _wander(streams: int, ticks: int, width: int, period: int, rng: np.random.Generator) -> Floats:
    """(streams, ticks, width) lines through standard normal points, `period` ticks apart."""
    knots = np.arange(0, ticks + period, period)
    hats = np.maximum(1 - np.abs(np.arange(ticks)[:, None] - knots) / period, 0)
    points = rng.standard_normal((streams, len(knots), width), np.float32)
    return np.asarray(hats.astype(np.float32) @ points)
