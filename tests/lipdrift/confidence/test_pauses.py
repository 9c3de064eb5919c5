import numpy as np
import pytest

from lipdrift.confidence.pauses import Pauses
from lipdrift_training import TrainingOptions, train
from tests.speech import WORDS, accepted, hear, labelled, speak, taught


def heard(bank, *script, **options):
    return accepted(hear(bank, speak(*script, kind="lips")[0], **options))


@pytest.mark.parametrize("script", [("chat", "up", 1), (1, "up", "chat", 1), (1, "a up b", 1)])
def test_a_command_in_the_middle_of_talk_is_refused_unless_commands_may_run_together(script):
    assert heard(taught("lips"), *script) == []
    assert "up" in heard(taught("lips"), *script, connected=True)


def test_a_grammar_needs_no_pauses_and_a_lone_command_has_them():
    assert heard(taught("lips"), 1, "light up", 1, grammar="light up") == ["light", "up"]
    assert heard(taught("lips"), 1, "light", 0.6, "up", 1) == ["light", "up"]


def test_a_bank_taught_from_sentences_expects_no_pauses():
    bank = train(labelled(0.5, *WORDS * 3, 0.5, kind="lips"), TrainingOptions(quick=True)).bank
    assert bank.pauses is None
    assert heard(bank, 1, "light up", 1) == ["light", "up"]


def test_the_limits_loosen_for_a_person_who_draws_breath_before_each_take():
    def fitted(*movement):
        pauses = Pauses().fitted(np.tile(movement, (5, 1)))
        return pauses and (pauses.before, pauses.after)

    assert fitted(0.0, 0.0) == fitted(0.1, 0.1) == (Pauses.before, Pauses.after)
    assert fitted(0.4, 0.1) == (0.5, Pauses.after)
    assert fitted(0.4, 0.0) == (0.5, 0.5)  # takes that were cut off do not show their second pause
    assert fitted(0.1, 0.9) is None
