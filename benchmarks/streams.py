"""Streams that are built from takes, for the benchmarks of hands-free listening."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.tasks import load_corpus, select
from lipdrift import Bank, Measurements, Recognizer, Result, StreamOptions
from lipdrift_training import Take

GRAMMAR = (
    "(bin|lay|place|set) (blue|green|red|white) (at|by|in|with) "
    f"({'|'.join('abcdefghijklmnopqrstuvxyz')}) "
    "(zero|one|two|three|four|five|six|seven|eight|nine) (again|now|please|soon)"
)
PERIOD = 1 / 25
PAUSE = 1.0  # seconds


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


def talk(data: Path, splits: Sequence[str] | None = None) -> Measurements:
    """GRID's clips as one stream: talk in which no word of the other corpora is said."""
    takes = load_corpus(data / "grid")
    clips = sentences(select(takes, "split", splits) if splits else takes)
    return join([said[0] for said in clips])[0].recording


def amid_rest(recording: Measurements) -> Measurements:
    """The recording with its first and last frames held for a pause. Its times stay theirs."""
    period = float(np.median(np.diff(recording.times)))
    steps = period * np.arange(1, round(PAUSE / period) + 1)
    times = np.r_[recording.times[0] - steps[::-1], recording.times, recording.times[-1] + steps]
    rows = np.pad(np.arange(len(recording)), len(steps), mode="edge")
    return replace(recording, times=times, values=recording.values[rows], seen=recording.seen[rows])


def in_turn(first: Measurements, second: Measurements) -> Measurements:
    """Two takes as one recording, with a pause around each. The lips move evenly between them."""
    period = float(np.median(np.diff(first.times)))
    shares = np.linspace(0, 1, round(PAUSE / period) + 1)[1:-1]
    between = first.values[-1] + shares[:, None] * (second.values[0] - first.values[-1])
    later = first.times[-1] + PAUSE + second.times - second.times[0]
    times = np.r_[first.times, first.times[-1] + PAUSE * shares, later]
    values = np.vstack([first.values, between, second.values], dtype=np.float32)
    seen = np.r_[first.seen, np.full(len(shares), first.seen[-1] & second.seen[0]), second.seen]
    return amid_rest(Measurements(first.kind, times, values, seen))


def accepted(bank: Bank, recording: Measurements, wake: str = "") -> list[str]:
    """The words that one hands-free stream accepts, with the default options."""
    events = Recognizer(bank, StreamOptions(wake=wake)).run(recording)
    return [event.word for event in events if isinstance(event, Result) and event.word]
