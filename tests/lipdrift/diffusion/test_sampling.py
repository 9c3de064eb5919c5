from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from lipdrift.diffusion import Network, Series, sample_hidden, sampling
from lipdrift.diffusion.likelihood import Statistics, log_reference_density
from lipdrift.diffusion.series import Steps
from lipdrift.errors import LipdriftError
from tests.lipdrift.diffusion import oracles

PROPOSALS = {
    "itself": lambda network: None,
    "another": lambda network: replace(network, weights=network.weights / 2, bias=-network.bias),
    "reference": Network.reference,
}


def complete_path(sample, series, index):
    hidden = np.vstack([sample.before[:1, index], sample.after[:, index]])
    return Series(np.hstack([series.values, hidden]), series.times)


def bias_in_standard_errors(proposal="itself", resample_below=0.0):
    """How far the mean of many five-sample estimates lies from the Kalman likelihood."""
    rng = np.random.default_rng(3)
    network = oracles.random_network(rng, linear=True)
    series = oracles.draw(network, rng, frames=10)
    sample = sample_hidden(
        network,
        [series] * 4000,
        rng,
        samples=5,
        proposal=PROPOSALS[proposal](network),
        resample_below=resample_below,
    )
    absolute = sample.log_likelihood + log_reference_density(network, sample.steps)
    ratios = np.exp(absolute - oracles.kalman(network, series)[0])
    assert ratios.std() < 3 * ratios.mean(), "too noisy to show a bias"
    return abs(ratios.mean() - 1) / (ratios.std() / len(ratios) ** 0.5)


@pytest.mark.parametrize("resample_below", [0.0, 0.9])
@pytest.mark.parametrize("proposal", PROPOSALS)
def test_the_likelihood_estimate_is_unbiased(proposal, resample_below):
    assert bias_in_standard_errors(proposal, resample_below) < 3


def test_a_midpoint_sum_is_caught_by_the_kalman_likelihood(monkeypatch):
    ito = sampling._clamped_drift

    def midpoint(network, steps):
        return ito(network, replace(steps, before=steps.before + steps.change / 2))

    monkeypatch.setattr(sampling, "_clamped_drift", midpoint)
    assert bias_in_standard_errors() > 10


def test_a_wrong_sign_is_caught_by_the_kalman_likelihood(monkeypatch):
    right = sampling.girsanov
    monkeypatch.setattr(sampling, "girsanov", lambda m, dx, dt, w: right(m, dx, -dt, w))
    assert bias_in_standard_errors() > 10


@settings(max_examples=5)
@given(oracles.seeds)
@pytest.mark.parametrize("proposal", PROPOSALS)
def test_each_weight_is_equation_5_4(proposal, seed):
    rng = np.random.default_rng(seed)
    network = oracles.random_network(rng)
    series, source = oracles.draw(network, rng, frames=6), PROPOSALS[proposal](network)
    sample = sample_hidden(network, series, rng, samples=3, proposal=source)
    source = source or network
    hidden_only = replace(source, gain=source.gain * [0, 0, 1, 1])
    wanted = [
        oracles.gaussian_ratio(network, path) - oracles.gaussian_ratio(hidden_only, path)
        for path in (complete_path(sample, series, index) for index in range(3))
    ]
    assert sample.log_weights[0] + sample.log_likelihood + np.log(3) == pytest.approx(wanted)


def test_statistics_are_the_weighted_sum_over_unbroken_resampled_paths():
    rng = np.random.default_rng(0)
    network = oracles.random_network(rng)
    series = oracles.draw(network, rng)
    sample = sample_hidden(network, series, rng, samples=6, resample_below=1.0)
    assert np.array_equal(sample.before[1:], sample.after[:-1])
    assert len(np.unique(sample.before[0], axis=0)) < 6
    wanted = 0
    for index, weight in enumerate(np.exp(sample.log_weights[0])):
        steps = Steps.of(complete_path(sample, series, index), network.units)
        outputs = network.activation(steps.before)
        wanted += (
            weight * Statistics.of(outputs, steps.before, steps.change, steps.duration).moments
        )
    assert sample.statistics().moments == pytest.approx(wanted)


@pytest.mark.parametrize("name", ["weights", "bias", "leak", "gain"])
def test_the_gradient_of_the_estimate_matches_finite_differences(name):
    rng = np.random.default_rng(1)
    network = oracles.random_network(rng)
    paths = [oracles.draw(network, rng, frames) for frames in (15, 1, 8)]
    sample = sample_hidden(network, paths, rng, samples=10)
    wanted = oracles.finite_differences(
        lambda other: sample.reweighted(other).log_likelihood.sum(), network, name
    )
    assert getattr(sample.gradient(), name) == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("resample_below", [0.0, 0.9])
def test_the_gradient_converges_to_that_of_the_kalman_likelihood(resample_below):
    rng = np.random.default_rng(2)
    network = oracles.random_network(rng, 1, 1, linear=True)
    series = oracles.draw(network, rng)
    sample = sample_hidden(network, series, rng, samples=30_000, resample_below=resample_below)
    wanted = oracles.finite_differences(lambda n: oracles.kalman(n, series)[0], network, "weights")
    assert sample.gradient().weights == pytest.approx(wanted, abs=0.08)


def test_resampling_keeps_the_effective_size_up_on_a_long_path():
    rng = np.random.default_rng(0)
    network = Network.create(1, 1, weights=[[0, 0], [6, 0]], dispersion=[0.3, 1])
    series = oracles.draw(network, rng, frames=400)
    plain, resampled = (
        sample_hidden(network, series, rng, resample_below=share).effective_size[-100:].mean()
        for share in (0.0, 0.5)
    )
    assert plain < 2
    assert resampled > 30


def test_a_proposal_with_another_reference_measure_is_refused():
    network, other = Network.create(1, 1), Network.create(1, 1, dispersion=2.0)
    with pytest.raises(LipdriftError, match="same units"):
        sample_hidden(network, Series([0, 1]), np.random.default_rng(0), proposal=other)


def test_diverging_hidden_units_are_named():
    with pytest.raises(LipdriftError, match="hidden dynamics diverge"):
        sample_hidden(Network.create(1, 1), Series(np.zeros(400), 50.0), np.random.default_rng(0))
