from dataclasses import replace

import numpy as np
import pytest

from lipdrift.diffusion import Network, Series, gradient, log_likelihood
from lipdrift.diffusion.likelihood import Statistics
from lipdrift.diffusion.series import Steps
from lipdrift.errors import LipdriftError
from lipdrift_training.diffusion import maximise
from tests.lipdrift.diffusion import oracles

_rng = np.random.default_rng(0)
# Paths must reach the bends of phi, or a leak cannot be told from a weight of a unit to itself.
NETWORK = replace(oracles.random_network(_rng, 3, hidden=0), dispersion=np.array([4.0, 5.0, 6.0]))
SERIES = oracles.draw(NETWORK, _rng, frames=600)


def statistics(network, series):
    steps = Steps.of(series, network.units)
    return Statistics.of(
        network.activation(steps.before), steps.before, steps.change, steps.duration
    )


def printed_updates(network, series):
    """Equations 7.7, 7.8 and 7.11 to 7.14, term by term."""
    x, dx, dt = series.values[:-1], np.diff(series.values, axis=0), np.diff(series.times)[:, None]
    w, xi, rho, kappa = network.weights, network.bias, network.leak, network.gain
    phi = network.activation(x)
    a = phi.T @ (phi * dt)
    b = phi.T @ dx / kappa + rho * (phi.T @ (x * dt)) - np.outer((phi * dt).sum(0), xi)
    bare = -rho * x + xi + phi @ w
    return {
        "weights": np.linalg.inv(a) @ b,
        "bias": (dx.sum(0) / kappa + ((rho * x - phi @ w) * dt).sum(0)) / dt.sum(),
        "leak": (x * ((xi + phi @ w) * dt - dx / kappa)).sum(0) / (x**2 * dt).sum(0),
        "gain": (bare * dx).sum(0) / (bare**2 * dt).sum(0),
    }


@pytest.mark.parametrize("name", ["weights", "bias", "leak", "gain"])
def test_each_update_alone_is_the_papers_formula(name):
    updated = maximise(NETWORK, statistics(NETWORK, SERIES), [name])
    assert getattr(updated, name) == pytest.approx(printed_updates(NETWORK, SERIES)[name])


def test_the_joint_update_is_a_fixed_point_of_the_papers_three():
    names = ["weights", "bias", "leak"]
    updated = maximise(NETWORK, statistics(NETWORK, SERIES), names)
    assert (updated.leak > 0).all()
    for name in names:
        assert getattr(updated, name) == pytest.approx(printed_updates(updated, SERIES)[name])


@pytest.mark.parametrize("names", [["weights", "bias"], ["weights", "bias", "leak"], ["gain"]])
def test_with_a_prior_the_likelihood_pulls_as_hard_as_the_prior(names):
    updated = maximise(NETWORK, statistics(NETWORK, SERIES), names, alpha=3.0)
    for name in names:
        pull = getattr(gradient(updated, SERIES), name)
        assert pull == pytest.approx(3.0 * getattr(updated, name))


def test_the_dispersion_is_the_size_of_the_innovations():
    wrong = replace(NETWORK, dispersion=np.ones(3))
    updated = maximise(wrong, statistics(wrong, SERIES), ["dispersion"])
    assert updated.dispersion == pytest.approx(NETWORK.dispersion, rel=0.08)


@pytest.mark.parametrize(("name", "wanted"), [("leak", 0.0), ("gain", 0.5)])
def test_growth_drives_neither_leak_nor_gain_negative(name, wanted):
    network, growth = Network.create(1), Series(np.exp(np.linspace(0, 1, 20)), 0.1)
    updated = maximise(network, statistics(network, growth), [name])
    assert getattr(updated, name) == [wanted]
    assert log_likelihood(updated, growth) > log_likelihood(network, growth)


def test_singular_statistics_are_named_and_a_prior_mends_them():
    network, twins = Network.create(2), Series(SERIES.values[:, [0, 0]], SERIES.times)
    with pytest.raises(LipdriftError, match=r"singular.*raise alpha"):
        maximise(network, statistics(network, twins), ["weights"])
    weights = maximise(network, statistics(network, twins), ["weights"], alpha=0.1).weights
    assert weights[0] == pytest.approx(weights[1])


def test_an_unknown_parameter_is_named():
    with pytest.raises(LipdriftError, match="cannot learn 'kappa'"):
        maximise(NETWORK, statistics(NETWORK, SERIES), ["kappa"])
