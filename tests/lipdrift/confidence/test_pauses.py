import numpy as np
import pytest

from lipdrift.confidence.pauses import Movement, Pauses
from lipdrift_training import TrainingOptions, train
from tests.speech import WORDS, accepted, finals, hear, labelled, speak, taught


def heard(bank, *script, **options):
    return accepted(hear(bank, speak(*script, kind="lips")[0], **options))


@pytest.mark.parametrize("script", [("chat", "up", 1), (1, "up", "chat", 1), (1, "a up b", 1)])
def test_a_command_in_the_middle_of_talk_is_refused_unless_commands_may_run_together(script):
    assert heard(taught("lips"), *script) == []
    assert "up" in heard(taught("lips"), *script, connected=True)


def test_a_grammar_needs_no_pauses_and_a_lone_command_has_them():
    assert heard(taught("lips"), 1, "light up", 1, grammar="light up") == ["light", "up"]
    assert heard(taught("lips"), 1, "light", 0.6, "up", 1) == ["light", "up"]


def test_a_word_that_lacks_only_its_pause_says_so():
    results = finals(hear(taught("lips"), speak(1, "up chat", 1, kind="lips")[0]))
    assert (results[0].alternatives[0].word, results[0].reason) == ("up", "no_pause")


def test_a_bank_taught_from_sentences_expects_no_pauses_and_training_says_so():
    training = train(labelled(0.5, *WORDS * 3, 0.5, kind="lips"), TrainingOptions(quick=True))
    assert not training.bank.pauses
    assert "does not need pauses" in training.warnings[0]
    assert heard(training.bank, 1, "light up", 1) == ["light", "up"]


def test_movement_is_a_share_of_the_words_own_and_what_is_not_there_is_rest():
    shapes = np.zeros((40, 10))
    shapes[[8, 20], 4] = 1, 4
    assert Movement.beside(shapes, 15, 25, 25) == (0.25, 0)
    assert Movement.beside(shapes[15:25], 0, 10, 25) == (0, 0)


def test_the_limits_loosen_for_a_person_who_draws_breath_before_each_take():
    def suited(*movement):
        return Pauses.suited_to([Movement(*movement)] * 5)

    assert suited(0.0, 0.0) == suited(0.1, 0.1) == Pauses()
    assert suited(0.7, 0.1) == pytest.approx((0.9, Pauses().after))
    assert suited(0.5, 0.0) == pytest.approx((0.7, 0.7))  # takes that were cut off at their end
    assert suited(0.7, 0.9) is None
