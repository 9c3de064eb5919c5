from dataclasses import replace

import numpy as np
import pytest

from lipdrift.decoding.decisions import Decider
from lipdrift.models.protocol import Evidence
from lipdrift.options import StreamOptions
from tests.speech import WORDS, taught


def decider(**options):
    return Decider(taught(), StreamOptions(**options))


def decide(decider, *leaders, clear=True, **settings):
    """The result when `leaders` tie, far ahead of the other words."""
    weights = taught().hands_free.weights
    cues = {cue: np.sign(weight) * (50 if clear else -50) for cue, weight in weights.items()}
    evidence = Evidence(1e3 * np.isin(WORDS, leaders), cues, 0, 10)
    return decider.decide(evidence, 0, 1, **{"final": True} | settings)


def test_priors_set_the_odds_between_words_that_look_the_same():
    result = decide(decider(priors={"up": 3}, max_alternatives=2), "down", "up")
    assert [alternative.word for alternative in result.alternatives] == ["up", "down"]
    assert [a.confidence for a in result.alternatives] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(("threshold", "word"), [(0.74, "up"), (0.76, None)])
def test_the_threshold_decides_between_a_word_and_no_match(threshold, word):
    result = decide(decider(priors={"up": 3}, threshold=threshold), "down", "up")
    assert (result.word, result.alternatives[0].word) == (word, "up")


@pytest.mark.parametrize(
    ("threshold", "follows", "accepted"),
    [(None, True, True), (None, False, False), (0.1, False, True)],
)
def test_a_banks_leniency_is_only_for_a_word_that_follows_another(threshold, follows, accepted):
    lenient = replace(taught(), hands_free_threshold=0.1)
    stream = Decider(lenient, StreamOptions(threshold=threshold))
    result = decide(stream, *WORDS[:4], follows=follows)
    assert result.confidence == pytest.approx(0.25)
    assert (result.word is not None) == accepted


def test_a_word_outside_the_vocabulary_does_not_pass_for_one_inside_it():
    result = decide(decider(vocabulary=("up",)), "down")
    assert result.word is None
    assert [alternative.word for alternative in result.alternatives] == ["up"]


def test_only_a_final_moves_on_in_the_grammar():
    stream = decider(grammar="light up")
    assert decide(stream, "light", final=False).word == "light"
    assert decide(stream, "up", final=False).word is None
    assert [decide(stream, word).word for word in ["light", "up"] * 2] == ["light", "up"] * 2


@pytest.mark.parametrize("word", ["light", "up"])
def test_after_a_refusal_the_speaker_may_repeat_the_word_or_go_on(word):
    stream = decider(grammar="light up", threshold=0.99)
    assert decide(stream, "light", "volume").word is None
    assert decide(stream, word).word == word


def test_a_very_unlikely_word_does_not_open_the_rest_of_its_sentence():
    stream = decider(grammar="light up")
    assert decide(stream, "light", clear=False).word is None
    assert decide(stream, "up").word is None


def test_a_low_threshold_does_not_turn_fillers_into_a_word():
    assert decide(decider(threshold=0), "up", clear=False).word == "up"
    assert decide(decider(threshold=0), "up", clear=False, sought=False).word is None
