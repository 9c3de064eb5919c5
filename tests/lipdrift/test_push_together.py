"""`push_together` gives each stream exactly what `push` would."""

import numpy as np
import pytest

from lipdrift.bank.file import load_bank
from lipdrift.errors import LipdriftError
from lipdrift.events import Checkpoint, Result
from lipdrift.generate import generate_stream
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer, push_together

OPTIONS = [
    *[StreamOptions()] * 4,
    *[StreamOptions(interim=True, connected=True)] * 2,
    StreamOptions(wake="one", wake_window=2),
    StreamOptions(grammar="one (two|three) [four]"),
    StreamOptions(single=True),
]


def troubled_frames(bank, rng):
    """Speech at some rate, with lost frames, a lost face, and frames that must be refused."""
    words = rng.choice(["one", "two", "three", "four"], 4).tolist()
    frames = list(generate_stream(bank, words, rng, fps=rng.choice([15, 25, 30, 60])))
    away = rng.integers(len(frames))
    for number, (time, values) in enumerate(frames):
        chance = rng.random()
        if chance < 0.02:
            yield rng.choice([time, -1.0]), [values * np.nan, values[:7]][rng.integers(2)]
        elif chance < 0.03:
            yield 0.0, values
        elif chance < 0.06 or away <= number < away + 20:
            yield from [(time, None)] * (away % 2)
        else:
            yield time, values


def alone(recognizer, time, values):
    try:
        return recognizer.push(time, values)
    except LipdriftError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(3))
def test_mixed_streams_with_gaps_bad_frames_and_restarts(seed):
    rng, banks = np.random.default_rng(seed), [load_bank(None), load_bank(None)]
    settings = [(banks[number % 5 == 4], options) for number, options in enumerate(OPTIONS)]
    waiting = [list(troubled_frames(bank, rng)) for bank, _ in settings]
    twins = [(Recognizer(*each), Recognizer(*each)) for each in settings]
    finals = 0
    while any(waiting):
        due = [n for n in rng.permutation(len(twins)) if waiting[n] and rng.random() < 0.8]
        frames = [waiting[n].pop(0) for n in due]
        pushes = [(twins[n][0], *frame) for n, frame in zip(due, frames, strict=True)]
        for n, frame, outcome in zip(due, frames, push_together(pushes), strict=True):
            if isinstance(outcome, LipdriftError):
                assert str(outcome) == alone(twins[n][1], *frame)
                continue
            assert outcome == alone(twins[n][1], *frame)
            finals += sum(isinstance(event, Result) and event.final for event in outcome)
            if outcome and isinstance(outcome[-1], Checkpoint) and rng.random() < 0.3:
                twins[n] = tuple(Recognizer(*settings[n], outcome[-1].state) for _ in "ab")
    assert all(together.close() == single.close() for together, single in twins)
    assert finals > len(twins)
