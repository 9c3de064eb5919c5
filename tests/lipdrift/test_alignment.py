import numpy as np
import pytest

from lipdrift import LipdriftError, align
from lipdrift_training import TrainingOptions, train
from tests.speech import ALIEN, hide, speak, takes, taught


@pytest.mark.parametrize("kind", ["vector", "lips"])
def test_each_word_of_a_text_gets_its_times_amid_rest_and_other_speech(kind):
    recording, said = speak(1, "up", "up", 0.7, ALIEN, 0.5, "light", "down", 2, kind=kind, fps=30)
    said = [word for word in said if word.word != ALIEN]
    found = align(taught(kind), hide(recording, 0, 0.3), [word.word for word in said])
    assert [result.word for result in found] == [word.word for word in said]
    middles = [(result.start + result.end) / 2 for result in found]
    np.testing.assert_allclose(middles, [(word.start + word.end) / 2 for word in said], atol=0.12)
    assert found[0].end == found[1].start == pytest.approx(said[1].start, abs=0.08)


def test_a_wrong_word_in_the_text_has_a_low_confidence():
    recording, _ = speak(0.5, "up", 0.5, "light", 0.5)
    right, wrong = align(taught("vector"), recording, ["up", "volume"])
    assert wrong.confidence < 0.1 < 0.8 < right.confidence


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "at least one word"),
        (["up", "sideways"], "word 2 of the text: the bank has no word 'sideways'"),
        (["up"] * 40, "too short to hold 40 words"),
    ],
)
def test_what_cannot_be_aligned_is_refused_with_the_cause(words, message):
    with pytest.raises(LipdriftError, match=message):
        align(taught("vector"), speak(0.2, "up", 0.2)[0], words)


def test_the_papers_model_cannot_align():
    bank = train(takes(count=1), TrainingOptions(model="paper", hidden=0, quick=True)).bank
    with pytest.raises(LipdriftError, match="train a paced bank"):
        align(bank, speak(0.2, "up", 0.2)[0], ["up"])
