"""Streams built from GRID clips, for the hands-free benchmark."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipdrift.measurements import Measurements
from lipdrift_training import Take

GRAMMAR = (
    "(bin|lay|place|set) (blue|green|red|white) (at|by|in|with) "
    f"({'|'.join('abcdefghijklmnopqrstuvxyz')}) "
    "(zero|one|two|three|four|five|six|seven|eight|nine) (again|now|please|soon)"
)
PERIOD = 1 / 25


def sentences(takes: Sequence[Take]) -> list[list[Take]]:
    """The takes of each clip, in order."""
    clips = defaultdict(list)
    for take in takes:
        clips[take.recording].append(take)
    return [sorted(clip, key=lambda take: take.start) for clip in clips.values()]


def phrases(takes: Sequence[Take]) -> list[Take]:
    """Each clip's command and colour as one phrase, with its real lead-in and nothing after."""
    return [
        Take(
            f"{command.word} {colour.word}",
            command.recording.between(0, colour.end),
            command.start,
            min(colour.end, command.recording.between(0, colour.end).times[-1] + PERIOD),
        )
        for command, colour, *_ in sentences(takes)
    ]


def first_takes(takes: Sequence[Take], count: int) -> list[Take]:
    """The first `count` takes of each word."""
    by_word = defaultdict(list)
    for take in takes:
        by_word[take.word].append(take)
    return [take for group in by_word.values() for take in group[:count]]


def join(takes: Sequence[Take]) -> list[Take]:
    """The takes' recordings end to end as one stream, so that each lead-in is the rest between."""
    offsets = np.cumsum([0] + [len(take.recording) * PERIOD for take in takes])
    values = np.concatenate([take.recording.values for take in takes])
    seen = np.concatenate([take.recording.seen for take in takes])
    stream = Measurements("lips", np.arange(len(values)) * PERIOD, values, seen)
    return [
        replace(take, recording=stream, start=take.start + offset, end=take.end + offset)
        for take, offset in zip(takes, offsets, strict=False)
    ]
