from dataclasses import replace

import pytest

from lipdrift.options import StreamOptions
from lipdrift.recognizer import listener
from lipdrift_training.evaluation.continuous import Tally, evaluate_continuous
from tests.speech import WORDS, labelled, taught


def test_each_recording_is_streamed_once_and_compared_with_its_labels():
    up, light, _, down = labelled(1, "up", 1, "light", 1, "volume", 1, "down", 1)
    labels = [down, replace(light, word="up"), replace(up, word=" up"), replace(up, word="other")]
    tally = evaluate_continuous(listener(taught()), WORDS, labels, StreamOptions())
    assert (tally.labels, tally.accepted, tally.matched, tally.errors) == (3, 4, 2, 2)
    assert tally.duration == pytest.approx(up.recording.times[-1])


def test_the_rates_follow_from_the_counts():
    assert Tally(8, 5, 4, 3, 1800).missing(2).rates() == {
        "word_error_rate": 0.5,
        "recall": 0.4,
        "precision": 0.8,
        "false_accepts_per_hour": 2,
    }
    assert set(Tally(0, 0, 0, 0, 0).rates().values()) == {None}
