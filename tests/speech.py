"""Generated speech that owes nothing to any bank, and small banks taught from it.

Each word is a fixed, smooth excursion of a few hidden values from rest. A phrase is its words in a
row. The hidden values are the `vector` measurements, and they also move a drawn pair of lips.
"""

import functools
import zlib
from dataclasses import replace

import numpy as np

from lipdrift.events import Result
from lipdrift.measurements import (
    CONTOUR_POINTS,
    PATCH_SIDE,
    PROFILE_LEVELS,
    RING_POINTS,
    Measurements,
)
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift_training import Take, TrainingOptions, train
from lipdrift_training.calibration.matching import Said

WORDS = ("down", "light", "up", "volume")
ALIEN = "banana"  # moves faster than any other word, and so resembles none
WIDTH = 6
FPS = 25.0
WORD_SECONDS = 0.55
NOISE = 0.04


def movement(word, clock):
    """(times, WIDTH) the hidden values of one word, as its clock runs from 0 to 1."""
    amounts = np.random.default_rng(zlib.crc32(word.encode())).standard_normal((3, WIDTH))
    amounts /= np.linalg.norm(amounts, axis=1, keepdims=True)
    return np.sin(np.pi * np.outer(clock, [4, 5, 6] if word == ALIEN else [1, 2, 3])) @ amounts


def speak(*script, kind="vector", fps=FPS, seed=0, pace=1.0, jitter=0.0):
    """A recording of a script of phrases and seconds of rest, and when each phrase was said."""
    rng, now, said, words = np.random.default_rng(seed), 0.0, [], []
    for item in script:
        if isinstance(item, str):
            start = now
            for word in item.split():
                words.append(Said(word, now, now + WORD_SECONDS * rng.uniform(0.9, 1.1) / pace))
                now = words[-1].end
            said.append(Said(item, start, now))
        else:
            now += item
    times = np.arange(0, now, 1 / fps)
    times[1:] += rng.uniform(-jitter, jitter, len(times) - 1) / fps
    hidden = NOISE * rng.standard_normal((len(times), WIDTH))
    for word, start, end in words:
        inside = slice(*times.searchsorted([start, end]))
        hidden[inside] += movement(word, (times[inside] - start) / (end - start))
    values = {"vector": lambda: hidden, "lips": lambda: _lips(hidden, rng)}.get(
        kind, lambda: _patches(hidden)
    )()
    return Measurements(kind, times, values.astype(np.float32), np.ones(len(times), bool)), said


def _lips(hidden, rng):
    angles = np.arange(RING_POINTS) * 2 * np.pi / RING_POINTS
    opening = 0.04 * np.linalg.norm(hidden[:, :4], axis=1, keepdims=True) ** 2
    half_width = 0.28 + 0.03 * hidden[:, 4:5]
    rings = [
        np.dstack([-across * half_width * np.cos(angles), 0.7 - (lip + opening) * np.sin(angles)])
        for across, lip in ((1.0, 0.09), (0.8, 0.002))
    ]
    contour = np.hstack(rings).reshape(len(hidden), -1)
    shades = np.random.default_rng(0).standard_normal((WIDTH, CONTOUR_POINTS * PROFILE_LEVELS))
    levels = 0.3 * hidden @ shades
    return np.hstack([part + 2e-4 * rng.standard_normal(part.shape) for part in (contour, levels)])


def _patches(hidden):
    across, down = np.meshgrid(*[np.linspace(-1, 1, PATCH_SIDE)] * 2)
    shades = [np.cos(3 * (k % 2 + 1) * across) * np.sin(2 * (k // 2 + 1) * down) for k in range(6)]
    return np.exp(-4 * across**2 - 16 * down**2).ravel() + 0.3 * hidden @ np.reshape(
        shades, (6, -1)
    )


def takes(words=WORDS, count=4, *, rest=0.6, seed=0, **settings):
    """`count` takes of each word, with `rest` on each side and no start or end given."""
    return [
        Take(word, speak(rest, word, rest, seed=(seed, take, place), **settings)[0])
        for take in range(count)
        for place, word in enumerate(words)
    ]


def labelled(*script, **settings):
    """A take for each phrase of one recording."""
    recording, said = speak(*script, **settings)
    return [Take(word, recording, start, end) for word, start, end in said]


@functools.cache
def taught(kind="vector", model="paced", words=WORDS):
    """A bank from four takes of each word, and nothing else."""
    return train(takes(words, kind=kind), TrainingOptions(model=model)).bank


def hide(recording, start, end):
    """The recording with no face from `start` to `end`."""
    return replace(
        recording, seen=recording.seen & ((recording.times < start) | (recording.times >= end))
    )


def drop(recording, missing):
    """The recording less the frames that are marked in `missing`."""
    arrays = recording.times, recording.values, recording.seen
    return Measurements(recording.kind, *(array[~missing] for array in arrays))


def hear(bank, frames, **options):
    """Every event of one stream."""
    return list(Recognizer(bank, StreamOptions(**options)).run(frames))


def finals(events):
    return [event for event in events if isinstance(event, Result) and event.final]


def accepted(events):
    """The words of the finals that are matches."""
    return [result.word for result in finals(events) if result.word is not None]
