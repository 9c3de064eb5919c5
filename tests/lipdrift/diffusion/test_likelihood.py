import numpy as np
import pytest
from hypothesis import given, settings

from lipdrift.diffusion import Network, Series, gradient, log_likelihood, simulate
from lipdrift.diffusion.likelihood import girsanov
from lipdrift.errors import LipdriftError
from tests.lipdrift.diffusion import oracles


@settings(max_examples=15)
@given(oracles.seeds)
def test_girsanov_is_the_ratio_of_the_gaussian_step_densities(seed):
    rng = np.random.default_rng(seed)
    network = oracles.random_network(rng)
    series = oracles.draw(network, rng, complete=True)
    assert log_likelihood(network, series) == pytest.approx(oracles.gaussian_ratio(network, series))


@pytest.mark.parametrize(
    ("where", "sign", "is_density"),
    [(0.0, 1, True), (0.5, 1, False), (0.0, -1, False)],
    ids=["ito", "midpoint", "wrong sign"],
)
def test_only_the_ito_sum_integrates_to_one_under_the_reference(where, sign, is_density):
    network, times = Network.create(1, weights=[[0.5]], bias=0.3), np.linspace(0, 1, 21)
    paths = simulate(network.reference(), 0.5, times, np.random.default_rng(0), runs=20_000)
    change = np.diff(paths, axis=1)
    drift = network.drift(paths[:, :-1] + where * change)
    ratios = np.exp(girsanov(drift, change, sign * np.diff(times), np.ones(1)).sum(axis=1))
    assert (abs(ratios.mean() - 1) < 4 * ratios.std() / len(ratios) ** 0.5) == is_density


@settings(max_examples=8)
@given(oracles.seeds)
@pytest.mark.parametrize("name", ["weights", "bias", "leak", "gain"])
def test_the_gradient_matches_finite_differences(name, seed):
    rng = np.random.default_rng(seed)
    network = oracles.random_network(rng)
    paths = [oracles.draw(network, rng, frames, complete=True) for frames in (12, 7)]
    wanted = oracles.finite_differences(lambda n: log_likelihood(n, paths), network, name)
    assert getattr(gradient(network, paths), name) == pytest.approx(wanted, abs=1e-6)


def test_a_path_of_the_wrong_width_is_refused():
    with pytest.raises(LipdriftError, match="series 0 has 1 channels, but 2"):
        log_likelihood(Network.create(1, 1), Series([1, 2]))


def test_a_network_without_noise_has_no_likelihood():
    with pytest.raises(LipdriftError, match="dispersion"):
        log_likelihood(Network.create(1).without_noise(), Series([1, 2]))
