"""Episodes: one person teaches a few commands from a few takes, and then says other things too.

They are generated from labelled sentences. A command is one word or two, cut out and perhaps set
between pauses. Its impostors are real: the person's other words, and whole sentences of theirs and
of a stranger's. Every take is a little larger or smaller, and quicker or slower. The tested ones
differ from the taught as those of another day and pose do: the face is offset and drifts, and
each grey level has a gain of its own.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import CONTOUR_WIDTH, Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift_training.takes import Take

Sentence = Sequence[Take]
"""The words of one recording, in order, with rest before the first."""

# What the page's lesson leads people to teach, and the cameras that they have.
_COMMANDS, _TAKES, _RATES = (1, 2, 3, 3, 3, 5, 5, 8), (1, 2, 3, 3, 3, 5), (15.0, 25.0, 30.0)
_TESTED, _UNTAUGHT, _TALK = 2, 3, 5  # takes of each command; other commands; sentences of each face
_SLOWEST = 0.45  # of the pace of fluent talk: people mouth a command deliberately
_PAUSE: Seconds = 0.6
_GLIDE: Seconds = 0.12
_EDGE: Seconds = 0.04
_SIZE, _PACE = 0.15, 0.12  # standard deviations of their logarithms
# Another day changes each measurement by up to this share of its own spread.
_MOST_CHANGE = 0.8


class Episode(NamedTuple):
    """Takes to teach, and takes to test, among which talk is labelled as no word."""

    taught: list[Take]
    tested: list[Take]


def draw_episode(
    own: Sequence[Sentence], others: Sequence[Sentence], rng: np.random.Generator
) -> Episode:
    """An episode of the person who said `own`. The talk of `others` is among its impostors."""
    commands, takes = rng.choice(_COMMANDS), rng.choice(_TAKES)
    rate, pause, size = rng.choice(_RATES), rng.choice([0, _PAUSE]), rng.choice([1, 1, 2])
    speed = rng.uniform(_SLOWEST, 1)
    said: dict[tuple[str, ...], list[tuple[Sentence, int]]] = defaultdict(list)
    for sentence in own:
        for first in range(len(sentence) - size + 1):
            words = sentence[first : first + size]
            if all(len(take.word) > 2 for take in words):  # no command is a letter, or "at"
                said[tuple(take.word for take in words)].append((sentence, first))
    common = [name for name, places in said.items() if len(places) >= takes + _TESTED]
    episode = Episode([], [])
    names = [common[i] for i in rng.permutation(len(common))[: commands + _UNTAUGHT]]
    for number, name in enumerate(names):
        for turn, place in enumerate(rng.permutation(len(said[name]))[: takes + _TESTED]):
            if turn < _TESTED or number < commands:
                sentence, first = said[name][place]
                take = Take(
                    "".join(name), _cut(sentence[first : first + size], rate, speed, pause, rng)
                )
                (episode.tested if turn < _TESTED else episode.taught).append(take)
    taught = {word for name in names[:commands] for word in name}
    for sentences in own, others:
        talk = [one for one in sentences if not taught & {take.word for take in one}]
        chosen = (talk[i][0].recording for i in rng.permutation(len(talk))[:_TALK])
        episode.tested.extend(Take(BACKGROUND, recording) for recording in chosen)
    return episode._replace(tested=_on_another_day(episode, rng))


def _on_another_day(episode: Episode, rng: np.random.Generator) -> list[Take]:
    taught = np.concatenate([take.recording.values for take in episode.taught])
    mean, change = taught.mean(axis=0), rng.uniform(0, _MOST_CHANGE)
    # Mixtures of the taught frames make changes in which the measurements go together as they do.
    directions = change * (taught - mean) / np.sqrt(len(taught))
    gains, takes = np.exp(change * rng.standard_normal(len(mean)) - change**2 / 2), []
    # A pose changes how the grey levels follow speech, but hardly how the shape does.
    gains[:CONTOUR_WIDTH] = 1
    for take in episode.tested:
        own, (offset, drift) = take.recording, rng.standard_normal((2, len(taught))) @ directions
        values = mean + gains * (own.values - mean) + offset + np.outer(own.times, drift)
        takes.append(replace(take, recording=replace(own, values=values.astype(np.float32))))
    return takes


def _cut(
    words: Sentence, rate: float, speed: float, pause: Seconds, rng: np.random.Generator
) -> Measurements:
    recording, start, end = words[0].recording, words[0].start, words[-1].end
    assert start is not None
    assert end is not None
    times, values = recording.times[recording.seen], recording.values[recording.seen]
    gain, pace = np.exp(rng.normal(0, (_SIZE, _PACE)))
    word = _at(times, values, np.arange(start - _EDGE, end + _EDGE, speed * pace / rate))
    word = word.mean(axis=0) + gain * (word - word.mean(axis=0))
    if pause:  # the recording's first moments, forward and back
        swing = 0.1 * (1 - np.cos(np.arange(0, pause, 1 / rate) * 12))
        rest = _at(times, values, times[0] + swing)
        glide = np.linspace(0, 1, 2 + round(_GLIDE * rate))[1:-1, None]
        into, out = (a + glide * (b - a) for a, b in ((rest[-1], word[0]), (word[-1], rest[0])))
        word = np.concatenate([rest, into, word, out, rest])
    return replace(Measurements.from_matrix(word.astype(np.float32), rate), kind=recording.kind)


def _at(times: Floats, values: Floats, wanted: Floats) -> Floats:
    rows = np.interp(wanted, times, np.arange(len(times)))
    below = rows.astype(np.int64)
    above = values[np.minimum(below + 1, len(times) - 1)]
    return np.asarray(values[below] + (rows - below)[:, None] * (above - values[below]))
