import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift import LipdriftError
from lipdrift.confidence.calibration import Calibration
from lipdrift.confidence.pauses import Movement, Pauses
from lipdrift.decoding.decisions import LEAST_TO_ASK, Decider
from lipdrift.events import ANSWER_WITHIN, REASONS
from lipdrift.models.protocol import Evidence
from lipdrift.options import StreamOptions
from tests.speech import WORDS, taught

PLAIN = Calibration(1.0, 1.0, 0.0)  # the cue is then the log odds of a taught word
SURE, UNSURE, UNLIKE = 1 - 1e-9, 0.7, 0.01


def decider(bank=(), **options):
    settings = {"single": PLAIN, "hands_free": PLAIN, "threshold": 0.9, "pauses": None} | dict(bank)
    return Decider(replace(taught("lips"), **settings), StreamOptions(**options))


def judge(decider, *leaders, chance=SURE, at=0.0, final=True, **more):
    """The decision when `leaders` tie, far ahead of the other words."""
    cues = {"cue": math.log(chance / (1 - chance))}
    evidence = Evidence(1e3 * np.isin(WORDS, leaders), cues, 0, 10)
    return decider.decide(evidence, at, at + 1, final=final, **more)


def say(decider, *leaders, **settings):
    """The result of that decision, once it has been reported."""
    decision = judge(decider, *leaders, **settings)
    decider.report(decision)
    return decision.result


@pytest.mark.parametrize(
    ("leaders", "settings", "outcome", "reason"),
    [
        (["up"], {}, "accept", "sure"),
        (["up"], {"chance": UNSURE}, "ask", "unsure"),
        (["up"], {"chance": UNLIKE}, "refuse", "unlike_any"),
        (["up", "down", "light"], {}, "refuse", "near_another"),
        (["up"], {"movement": Movement(1.0, 1.0)}, "refuse", "no_pause"),
        (["up"], {"movement": Movement(0.5, 0.0)}, "ask", "no_pause"),
        (["up"], {"chance": UNLIKE, "movement": Movement(1.0, 1.0)}, "refuse", "unlike_any"),
    ],
)
def test_each_outcome_names_its_reason(leaders, settings, outcome, reason):
    result = say(decider({"pauses": Pauses()}), *leaders, **settings)
    assert (result.outcome, result.reason) == (outcome, reason)
    assert (result.word is not None) == (outcome == "accept")


def test_saying_it_again_answers_a_question():
    stream = decider()
    say(stream, "up", chance=LEAST_TO_ASK + 1e-6)
    again = say(stream, "up", chance=LEAST_TO_ASK + 1e-6, at=1 + ANSWER_WITHIN)
    assert (again.word, again.reason) == ("up", "repeated")
    assert say(stream, "up", chance=UNSURE, at=7).outcome == "ask"  # an answer is used up


@pytest.mark.parametrize(
    "second", [{"at": 1.1 + ANSWER_WITHIN}, {"word": "down"}, {"chance": LEAST_TO_ASK - 0.01}]
)
def test_a_late_a_different_or_a_poor_try_is_no_answer(second):
    stream, settings = decider(), {"word": "up", "chance": UNSURE, "at": 2} | second
    say(stream, "up", chance=UNSURE)
    assert say(stream, settings.pop("word"), **settings).word is None


def test_anything_else_that_is_said_drops_the_question_but_an_interim_does_not():
    for final, outcome in (True, "ask"), (False, "accept"):
        stream = decider()
        say(stream, "up", chance=UNSURE)
        say(stream, "down", chance=UNLIKE, at=1, final=final)
        assert say(stream, "up", chance=UNSURE, at=2).outcome == outcome


def test_a_single_take_answers_the_question_that_its_options_name():
    assert say(decider(single=True, question="up"), "up", chance=UNSURE).word == "up"
    assert say(decider(single=True, question="down"), "up", chance=UNSURE).word is None
    with pytest.raises(LipdriftError, match="needs single mode"):
        decider(question="up")


def test_a_question_survives_a_checkpoint():
    first, second = decider(), decider()
    say(first, "up", chance=UNSURE)
    second.restore(first.place, first.snapshot())
    assert say(second, "up", chance=UNSURE, at=2).word == "up"


@pytest.mark.parametrize(("threshold", "wakes"), [(None, True), (0.8, True), (0.9, False)])
def test_a_try_that_is_worth_a_question_wakes_a_stream_but_is_no_command(threshold, wakes):
    stream = decider(wake="volume", threshold=threshold)
    assert (say(stream, "volume", chance=UNSURE).word == "volume") == wakes
    assert say(stream, "up", chance=UNSURE, at=2).word is None


def test_a_question_that_was_not_shown_cannot_be_answered():
    stream = decider(wake="volume")
    assert stream.report(judge(stream, "up", chance=UNSURE)) == []
    assert say(stream, "up", chance=UNSURE, at=2).word is None


@given(
    st.floats(0, 1),
    st.booleans(),
    st.lists(st.tuples(st.floats(1e-3, 1 - 1e-6), st.floats(0, 1), st.booleans()), max_size=4),
)
def test_a_given_threshold_is_obeyed_and_every_question_can_be_answered(
    threshold, connected, tries
):
    stream = decider(
        {"sentence_threshold": 0.05, "pauses": Pauses()}, threshold=threshold, connected=connected
    )
    for at, (chance, moved, is_word) in enumerate(tries):
        settings = {"chance": chance, "movement": Movement(moved, moved), "is_word": is_word}
        result = say(stream, "up", at=at, **settings)
        assert (result.word is not None) == (result.confidence >= threshold)
        assert sum(one.confidence for one in result.alternatives) <= 1 + 1e-9
        assert result.reason in REASONS
        if result.asked:
            assert judge(stream, "up", at=at + 1, **settings).result.word == "up"


def test_priors_set_the_odds_between_words_that_look_the_same():
    result = say(decider(priors={"up": 3}, max_alternatives=2), "down", "up")
    assert [alternative.word for alternative in result.alternatives] == ["up", "down"]
    assert [a.confidence for a in result.alternatives] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("options", "settings", "accepted"),
    [
        ({}, {}, False),
        ({"connected": True}, {}, True),
        ({"connected": True}, {"is_word": False}, False),
        ({"grammar": "up light"}, {}, True),
        ({"grammar": "up [light]"}, {}, False),
        ({"grammar": "up light", "single": True}, {}, False),
    ],
)
def test_the_lower_threshold_is_only_for_words_of_connected_speech(options, settings, accepted):
    stream = decider({"sentence_threshold": 0.1}, **options)
    assert (say(stream, "up", chance=0.3, **settings).word is not None) == accepted


def test_a_word_outside_the_vocabulary_does_not_pass_for_one_inside_it():
    result = say(decider(vocabulary=("up",)), "down")
    assert (result.word, result.reason) == (None, "not_allowed")
    assert [alternative.word for alternative in result.alternatives] == ["up"]


@pytest.mark.parametrize(
    "options", [{"wake": "volume"}, {"vocabulary": ("light",)}, {"grammar": "light down"}]
)
def test_nothing_silences_a_word_that_is_always_on(options):
    for always_on, heard in ((), []), (("Up",), ["up"]):
        stream = decider(always_on=always_on, **options)
        say(stream, "light")
        events = stream.report(judge(stream, "up", at=1))
        assert [event.word for event in events if event.word] == heard


def test_only_a_final_moves_on_in_the_grammar():
    stream = decider(grammar="light up")
    assert say(stream, "light", final=False).word == "light"
    assert say(stream, "up", final=False).word is None
    assert [say(stream, word).word for word in ["light", "up"] * 2] == ["light", "up"] * 2


@pytest.mark.parametrize("word", ["light", "up"])
def test_after_a_refusal_the_speaker_may_repeat_the_word_or_go_on(word):
    stream = decider(grammar="light up", threshold=0.99)
    assert say(stream, "light", "volume").word is None
    assert say(stream, word).word == word


def test_a_very_unlikely_word_does_not_open_the_rest_of_its_sentence():
    stream = decider(grammar="light up")
    assert say(stream, "light", chance=UNLIKE).word is None
    assert say(stream, "up").word is None
