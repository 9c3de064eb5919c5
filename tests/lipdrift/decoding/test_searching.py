"""What the search over paced networks can do that cutting at pauses cannot."""

from dataclasses import replace

import numpy as np
import pytest

from lipdrift_training import train
from tests.speech import WORDS, accepted, finals, hear, speak, takes, taught

PHRASES = ("go", "go home", "lights off", "stop")
each_kind = pytest.mark.parametrize("kind", ["vector", "lips"])


@each_kind
def test_words_with_no_rest_between_them_are_told_apart(kind):
    words = ["volume", "up", "light", "down", "down"]
    assert accepted(hear(taught(kind), speak(1, *words, 1, kind=kind)[0], connected=True)) == words


@each_kind
def test_a_phrase_that_begins_another_does_not_end_it_early(kind):
    recording, _ = speak(1, "go home", 1, "go", 2, "go", "stop", 1, kind=kind)
    events = hear(taught(kind, words=PHRASES), recording, connected=True)
    assert [result.alternatives[0].word for result in finals(events)] == [
        "go home",
        "go",
        "go",
        "stop",
    ]


@each_kind
@pytest.mark.parametrize(("phrase", "pause"), [("lights off", 0.6), ("go home", 0.3)])
def test_a_pause_inside_a_phrase_does_not_end_it(kind, phrase, pause):
    first, second = phrase.split()
    recording, _ = speak(1, first, pause, second, 1, kind=kind)
    results = finals(hear(taught(kind, words=PHRASES), recording))
    assert [result.alternatives[0].word for result in results] == [phrase]


def test_a_series_far_slower_than_video_is_searched_too():
    def slow(recording):
        return replace(recording, times=50 * recording.times)

    bank = train([replace(take, recording=slow(take.recording)) for take in takes(rest=0)]).bank
    recording, _ = speak(1, "up", 1, "volume", 1, "down", 1)
    assert accepted(hear(bank, slow(recording))) == ["up", "volume", "down"]


@each_kind
def test_unknown_words_get_less_confidence_than_any_taught_one(kind):
    def confidences(words):
        recording, _ = speak(*[item for word in words for item in (1, word)], 1, kind=kind, seed=9)
        return [result.confidence for result in finals(hear(taught(kind), recording))]

    known, unknown = confidences(WORDS * 3), confidences(f"word{n}" for n in range(30))
    assert len(known) == 12
    assert len(unknown) >= 20  # the search takes some for rest
    # They are random movements, so now and then one is much like a taught word.
    assert sum(confidence >= min(known) for confidence in unknown) <= 1
    assert np.median(unknown) < taught(kind).threshold / 2


@each_kind
def test_the_last_word_of_a_long_stream_scores_as_it_does_in_a_fresh_one(kind):
    recording, said = speak(*[0.8, "up", 0.8, "light"] * 30, 1, kind=kind)
    recent = recording.between(said[-1].start - 20, float("inf"))
    old, fresh = (finals(hear(taught(kind), frames))[-1] for frames in (recording, recent))
    assert old.word == fresh.word == "light"
    assert (old.start, old.end, old.confidence) == pytest.approx(
        (fresh.start, fresh.end, fresh.confidence), abs=1e-3
    )


def test_a_sensor_at_rest_reports_nothing_although_it_is_noisier_than_in_the_takes():
    recording, _ = speak(30)
    assert finals(hear(taught(), replace(recording, values=3 * recording.values))) == []
