import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift_training import TrainingOptions, evaluate, train
from lipdrift_training.diffusion.paper_recipe import fit_paper_networks
from tests.speech import WORDS, takes


def circles(rng, count):
    """Generated takes of two words that trace one circle, in opposite directions."""

    def take(way):
        angles = rng.uniform(0, 7) + way * np.linspace(0, 4, rng.integers(10, 20))
        return rng.normal(np.column_stack([np.cos(angles), np.sin(angles)]), 0.05)

    return [[take(way) for _ in range(count)] for way in (1, -1)]


TAKES = circles(np.random.default_rng(0), 5)


@pytest.mark.parametrize(("hidden", "reason"), [(4, "limit of 20 iterations"), (0, "exactly")])
def test_words_that_differ_only_in_their_dynamics_are_told_apart(hidden, reason):
    networks, stopped = fit_paper_networks(TAKES, 25.0, hidden=hidden)
    assert reason in stopped
    for word, said in enumerate(circles(np.random.default_rng(1), 10)):
        assert [networks.score(take, 25.0).argmax() for take in said] == [word] * 10


def test_units_and_frame_rate_make_no_difference():
    def convert(take):
        return take * [1e3, 1e-3] + 40

    plain, _ = fit_paper_networks(TAKES, 25.0)
    converted = [[convert(take) for take in word] for word in TAKES]
    other, _ = fit_paper_networks(converted, 400.0)
    assert other.score(converted[0][0], 400.0) == pytest.approx(plain.score(TAKES[0][0], 25.0))


def test_one_take_of_two_frames_with_a_still_channel_is_enough():
    tiny = [[np.array([[0.0, 3.0], [way, 3.0]])] for way in (1.0, -1.0)]
    networks, _ = fit_paper_networks(tiny, 30.0)
    assert [networks.score(word[0], 30.0).argmax() for word in tiny] == [0, 1]


def test_a_word_without_a_step_is_named():
    with pytest.raises(LipdriftError, match="word 1 has no take of two frames"):
        fit_paper_networks([TAKES[0], [np.zeros((1, 2))]], 30.0)


def test_a_quick_bank_of_the_papers_model_refuses_untaught_words():
    bank = train(takes(WORDS[:2]), TrainingOptions(model="paper", quick=True)).bank
    outcomes = evaluate(bank, takes(WORDS[2:], 10, seed=1)).outcomes
    assert sum(outcome.accepted for outcome in outcomes) <= 0.05 * len(outcomes)
