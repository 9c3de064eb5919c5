import numpy as np
import pytest

from lipdrift import diffusion
from lipdrift.errors import LipdriftError
from tests.lipdrift.diffusion import oracles


@pytest.fixture(scope="module")
def linear():
    """A linear network, a series of more than one block, and the Kalman filter's answers."""
    rng = np.random.default_rng(3)
    network = oracles.random_network(rng, linear=True)
    series = oracles.draw(network, rng, frames=300)
    return network, series, *oracles.kalman(network, series)


def test_the_score_is_the_kalman_likelihood(linear):
    network, series, exact, *_ = linear
    score = diffusion.score(network, [series, series], np.random.default_rng(0))
    assert 0 < score.error < 0.2
    assert score.log_likelihood == pytest.approx(2 * exact, abs=4 * score.error)


def test_the_stated_error_is_the_scatter_of_the_score(linear):
    network, series, *_ = linear
    short, rng = diffusion.Series(series.values[:40], series.times[:40]), np.random.default_rng(0)
    scores = [diffusion.score(network, short, rng, samples=20) for _ in range(60)]
    stated = np.sqrt(np.mean([score.error**2 for score in scores]))
    assert np.std([score.log_likelihood for score in scores]) == pytest.approx(stated, rel=0.25)


def test_without_hidden_units_the_score_is_exact():
    rng = np.random.default_rng(0)
    network = oracles.random_network(rng, hidden=0, linear=True)
    series = oracles.draw(network, rng)
    score = diffusion.score(network, series, rng)
    assert score.log_likelihood == pytest.approx(oracles.kalman(network, series)[0])
    assert score.error == pytest.approx(0, abs=1e-9)


def test_the_filter_is_the_kalman_filter(linear):
    network, series, _, means, covariances = linear
    filtered = diffusion.filter(network, series, np.random.default_rng(0), samples=8000)
    assert filtered.mean == pytest.approx(means[:, 2:], abs=0.06)
    deviations = np.sqrt(covariances[:, [2, 3], [2, 3]])
    assert filtered.deviation == pytest.approx(deviations, rel=0.1)


def test_forecast_intervals_are_those_of_the_exact_gaussian(linear):
    network, series, _, means, covariances = linear
    times = series.times[-1] + 0.1 * np.arange(1, 11)
    forecast = diffusion.forecast(network, series, times, np.random.default_rng(0), samples=8000)
    mean, covariance = means[-1], covariances[-1]
    for step, bounds in enumerate(zip(*forecast.interval(0.9), strict=True)):
        mean, covariance = oracles.linear_step(network, mean, covariance, 0.1)
        reach = 1.645 * np.sqrt(np.diag(covariance)[:2])
        assert forecast.mean[step] == pytest.approx(mean[:2], abs=0.03)
        assert np.array(bounds) == pytest.approx(mean[:2] + np.outer([-1, 1], reach), abs=0.05)


def test_a_forecast_of_the_past_is_refused(linear):
    network, series, *_ = linear
    with pytest.raises(LipdriftError, match="must follow"):
        diffusion.forecast(network, series, [0.0], np.random.default_rng(0), samples=2)


@pytest.mark.parametrize("question", [diffusion.score, diffusion.filter])
def test_a_bare_array_is_refused_with_the_remedy(linear, question):
    with pytest.raises(LipdriftError, match=r"Series\(values, times\)"):
        question(linear[0], np.zeros((5, 2)), np.random.default_rng(0))
