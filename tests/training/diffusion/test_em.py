from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from lipdrift.diffusion import Activation, Network
from lipdrift_training.diffusion import em, monte_carlo_em
from tests.lipdrift.diffusion import oracles

EVERYTHING = ("weights", "bias", "leak", "gain", "hidden_gain", "dispersion")


def rises_with_fixed_samples(seed, **options):
    rng = np.random.default_rng(seed)
    truth = oracles.random_network(rng)
    paths = [oracles.draw(truth, rng, frames) for frames in (40, 25)]
    start = oracles.random_network(rng)
    fit = monte_carlo_em(
        start, paths, rng, learn=EVERYTHING, iterations=8, samples=15, redraw=False, **options
    )
    return np.diff(fit.objective)


@settings(max_examples=15)
@given(oracles.seeds, strategies.sampled_from([0.0, 2.0]), strategies.booleans())
def test_with_fixed_samples_the_estimate_rises_at_every_iteration(seed, alpha, jointly):
    assert rises_with_fixed_samples(seed, alpha=alpha, jointly=jointly).min() > 0


def test_with_a_wrong_sign_in_the_statistics_it_does_not(monkeypatch):
    right = em.maximise

    def backwards(network, statistics, learn, **options):
        statistics.responses[:] *= -1
        return right(network, statistics, learn, **options)

    monkeypatch.setattr(em, "maximise", backwards)
    assert rises_with_fixed_samples(0).min() < -1


def test_em_climbs_the_exact_likelihood_past_that_of_the_true_network():
    rng = np.random.default_rng(0)
    truth = Network.create(
        1, 1, weights=[[0.5, -2], [2, 0.5]], dispersion=0.5, activation=Activation(linear=True)
    )
    series = oracles.draw(truth, rng, frames=400)
    start = replace(truth, weights=np.array([[0.0, 0.0], [0.5, 0.0]]))
    fit = monte_carlo_em(start, series, rng, samples=200, iterations=40, resample_below=0.5)
    before, true, after = (oracles.kalman(n, series)[0] for n in (start, truth, fit.network))
    assert before + 50 < true < after + 1
    assert fit.objective[-1] == pytest.approx(after, abs=4)
