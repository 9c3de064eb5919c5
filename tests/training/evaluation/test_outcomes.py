from dataclasses import replace

import numpy as np
import pytest

from lipdrift.decoding.single import LONGEST_TAKE
from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift_training import Take, TrainingOptions, evaluate
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome, jackknife, reliability
from tests.speech import labelled, speak, takes, taught


def test_impostors_are_left_out_of_accuracy_and_unreadable_takes_count_as_wrong():
    right, wrong = Outcome("a", True, "a"), Outcome("a", True, "b")
    impostor, unreadable = Outcome("z", False, "a"), Outcome("b", True)
    evaluation = Evaluation((right, wrong, wrong, impostor, unreadable))
    assert (evaluation.accuracy, evaluation.confusions()) == (0.25, [("a", "b", 2)])
    assert Evaluation((impostor,)).accuracy is None


def test_impostors_that_could_not_be_read_do_not_lower_the_chosen_threshold():
    read = [Outcome("a", True, "a", 0.9), *(Outcome("z", False, "a", c) for c in (0.2, 0.7))]
    tradeoff = Evaluation((*read, *[Outcome("z", False)] * 8)).tradeoff()
    assert 0.7 < tradeoff.threshold_for(0.2) < 0.71
    assert tradeoff.false_accepts(0.5) == 0.5


def test_spans_are_judged_in_a_recording_that_is_too_long_for_one_take():
    spans = labelled(LONGEST_TAKE, "up", "light", 20, "down")
    spans[-1] = replace(spans[-1], end=None)
    outcomes = evaluate(taught(), spans).outcomes
    assert [outcome.predicted for outcome in outcomes] == ["up", "light", "down"]


def test_a_long_background_recording_is_one_impostor():
    (outcome,) = evaluate(taught(), [Take(BACKGROUND, speak(2 * LONGEST_TAKE)[0])]).outcomes
    assert (outcome.taught, outcome.accepted) == (False, False)


def test_takes_of_another_kind_are_refused():
    with pytest.raises(LipdriftError, match="the bank reads 6 vector"):
        evaluate(taught(), takes(count=1, kind="lips"))


def test_the_jackknife_never_trains_on_the_speaker_that_it_tests():
    # The second speaker swaps the two words, so only a leak could get either speaker right.
    first = [replace(take, columns={"speaker": "a"}) for take in takes(["up", "down"], 2)]
    second = [
        Take("up" if take.word == "down" else "down", take.recording, columns={"speaker": "b"})
        for take in takes(["up", "down"], 2, seed=1)
    ]
    evaluation = jackknife(second + first, "speaker", TrainingOptions(quick=True))
    assert [outcome.word for outcome in evaluation.outcomes] == [t.word for t in second + first]
    assert evaluation.accuracy == 0
    with pytest.raises(LipdriftError, match="two or more values"):
        jackknife(first, "speaker")


def test_reliability_bins_hold_equal_counts():
    confidences = np.random.default_rng(0).permutation(np.linspace(0, 1, 100) ** 3)
    mean, right, share = reliability(confidences, confidences > np.median(confidences)).T
    np.testing.assert_allclose(share, 0.1)
    np.testing.assert_allclose(mean, np.sort(confidences).reshape(10, 10).mean(axis=1))
    np.testing.assert_allclose(right, [0] * 5 + [1] * 5)
