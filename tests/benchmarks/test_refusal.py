"""The baselines' refusal: a weak score or a loose threshold would flatter the product."""

import numpy as np
import pytest

from benchmarks import markov
from benchmarks.baselines import BASELINES, Problem
from benchmarks.refusal import PEERS, Judged, peer, rates, threshold_for


def lesson(rng):
    """Generated features of five words that oscillate at their own rates. Three are taught."""

    def take(word):
        shape = np.sin(2 * (1 + word) * np.linspace(0, 1, rng.integers(12, 16))[:, None] * [1, 2])
        shape += rng.normal(0, 0.05, shape.shape)
        return np.hstack([shape, np.gradient(shape, axis=0)], dtype=np.float32)

    labels, answers = np.tile([0, 2, 4], 3), np.tile(np.arange(5), 10)
    return Problem([*map(take, labels)], labels, [*map(take, answers)], answers, {"all": np.r_[:2]})


def test_the_threshold_is_the_lowest_that_keeps_the_mean_of_the_sets_within_the_limit():
    def judged(untaught, taught):
        known = np.repeat([False, True], [len(untaught), len(taught)])
        return Judged(known, known & (np.arange(len(known)) % 2 == 0), np.r_[untaught, taught])

    sets = [judged(np.arange(100.0), [95, 95]), judged(np.zeros(10), [90, 99, 89, 99])]
    assert threshold_for(sets) == 89
    assert rates(sets, 89).tolist() == [[0.5, 0.1], [0.25, 0.0]]


def test_the_autoregressive_score_falls_with_noise_as_a_density_must():
    taught, labels, tested, *_ = lesson(np.random.default_rng(0))
    noisy = [take + np.random.default_rng(1).normal(size=take.shape) for take in tested]
    clean, spoilt = (
        markov.autoregressive(taught, labels, takes, states=5, shrinkage=0.3, floor=1.0)
        for takes in (tested, noisy)
    )
    assert (clean.max(axis=1) > spoilt.max(axis=1)).all()


@pytest.mark.parametrize("name", PEERS.values())
def test_each_baseline_hears_easy_words_and_refuses_the_others(name):
    rng = np.random.default_rng(0)
    development, report = peer(BASELINES[name], [[lesson(rng)]], [[lesson(rng)]])
    ((heard, accepted),) = rates(report, threshold_for(development))
    assert heard > 0.9
    assert accepted <= 0.2
