"""Takes of `lips` that are generated from sentences of shape columns."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lipdrift.features.contours import CONTOUR_MAP
from lipdrift.features.lip_model import RATE
from lipdrift.measurements import CONTOUR_WIDTH, LIPS_WIDTH, Measurements
from lipdrift.numeric.arrays import Floats
from lipdrift_training.lip_model.augmentation import JITTER, generate_rest, glide
from lipdrift_training.lip_model.sentences import SpokenSentence, interpolate
from lipdrift_training.takes import Take

_REST_TICKS = 16  # 0.64 s on either side of a sentence, set by hand


def one_word(sentence: SpokenSentence, place: int) -> SpokenSentence:
    """One word of a sentence, alone."""
    start, end = sentence.bounds[place : place + 2]
    columns, words = sentence.columns[start:end], (sentence.words[place],)
    return SpokenSentence(sentence.speaker, columns, words, (0, end - start))


def at_pace(sentence: SpokenSentence, pace: float) -> SpokenSentence:
    """A sentence said `pace` times as fast."""
    bounds = tuple(round(bound / pace) for bound in sentence.bounds)
    rows = np.clip((np.arange(max(bounds[-1], 1)) + 0.5) * pace - 0.5, 0, len(sentence.columns) - 1)
    return replace(sentence, columns=interpolate(sentence.columns, rows), bounds=bounds)


def amid_rest(sentence: SpokenSentence, shapes: Floats, rng: np.random.Generator) -> list[Take]:
    """A take of each word, in one recording with generated rest on either side.

    The contour is symmetric, and the grey levels are zero. `shapes` are the speaker's
    `resting_shapes`.
    """
    before, after = (generate_rest(shapes, _REST_TICKS, rng) for _ in range(2))
    lead = np.concatenate([before, glide(before[-1], sentence.columns[0], rng.integers(2, 6))])
    tail = np.concatenate([glide(sentence.columns[-1], after[0], rng.integers(3, 9)), after])
    lead, tail = (part + JITTER * rng.normal(size=part.shape) for part in (lead, tail))
    columns = np.concatenate([lead, sentence.columns, tail])
    values = np.zeros((len(columns), LIPS_WIDTH), np.float32)
    values[:, :CONTOUR_WIDTH] = columns @ CONTOUR_MAP.T
    recording = Measurements.from_matrix(values, RATE, "lips")
    times = [(len(lead) + bound) / RATE for bound in sentence.bounds]
    return [
        Take(word, recording, start, end, columns={"speaker": sentence.speaker})
        for word, (start, end) in zip(sentence.words, pairwise(times), strict=True)
        if start < end
    ]
