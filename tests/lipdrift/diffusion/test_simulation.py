import numpy as np
import pytest

from lipdrift.diffusion import Network, simulate
from lipdrift.errors import LipdriftError


def test_uneven_steps_reach_the_ornstein_uhlenbeck_moments():
    rng = np.random.default_rng(0)
    network = Network.create(1, bias=1.0, leak=2.0, gain=0.5, dispersion=0.6)
    ends = simulate(network, 3.0, np.linspace(0, 1, 200) ** 2, rng, runs=20_000)[:, -1, 0]
    assert ends.mean() == pytest.approx(0.5 + 2.5 * np.exp(-1), abs=0.015)
    assert ends.var() == pytest.approx(0.36 * (1 - np.exp(-2)) / 2, rel=0.04)


def test_without_noise_the_error_halves_with_the_step():
    network, rng = Network.create(1).without_noise(), np.random.default_rng(0)
    coarse, fine = (
        simulate(network, 1.0, np.linspace(0, 1, steps + 1), rng)[0, -1, 0] - np.exp(-1)
        for steps in (50, 100)
    )
    assert coarse / fine == pytest.approx(2, rel=0.02)


def test_diverging_dynamics_are_named():
    with pytest.raises(LipdriftError, match="diverge by time"):
        simulate(Network.create(1, gain=100.0), 1.0, np.arange(500), np.random.default_rng(0))
