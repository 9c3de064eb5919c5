from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from lipdrift.diffusion import Activation, Network, Series, simulate
from lipdrift.errors import LipdriftError
from tests.lipdrift.diffusion import oracles


@settings(max_examples=20)
@given(oracles.seeds)
@pytest.mark.parametrize("linear", [False, True])
def test_drift_is_equation_1_2(linear, seed):
    rng = np.random.default_rng(seed)
    network, state = oracles.random_network(rng, linear=linear), rng.normal(size=4)
    assert network.drift(state) == pytest.approx(oracles.drift(network, state))


def test_the_default_activation_is_tanh_of_half_and_never_overflows():
    assert Activation()(np.array([-1e6, 1.0, 1e6])) == pytest.approx([-1, np.tanh(0.5), 1])


@settings(max_examples=20)
@given(oracles.seeds)
def test_a_rescaled_network_draws_the_same_paths_in_the_new_units(seed):
    rng = np.random.default_rng(seed)
    network, times = oracles.random_network(rng), np.linspace(0, 2, 20)
    origin, scale = rng.normal(0, 50, 2), rng.uniform(0.01, 30, 2)
    plain = simulate(network, [0, 0], times, np.random.default_rng(0))
    moved = simulate(
        network.rescaled(origin, scale, 7), origin, 7 * times, np.random.default_rng(0)
    )
    assert moved[..., :2] == pytest.approx(origin + scale * plain[..., :2])
    assert moved[..., 2:] == pytest.approx(plain[..., 2:])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"weights": np.zeros((2, 3))}, r"weights must have the shape \(2, 2\)"),
        ({"bias": [0, np.nan]}, "missing, infinite or huge value in bias"),
        ({"gain": [1, -1]}, "gain must be at least 0"),
        ({"observable": 3}, "observable must be from 1 to 2"),
        ({"activation": Activation(steepness=np.ones(3))}, "steepness must have the shape"),
    ],
)
def test_a_malformed_network_is_refused(change, cause):
    with pytest.raises(LipdriftError, match=cause):
        replace(Network.create(1, 1), **change)


@pytest.mark.parametrize(
    ("values", "times", "cause"),
    [
        ([1, np.nan, 3], 1, "missing.*row 1"),
        ([[1, 2], [3]], 1, "rectangular"),
        ([], 1, r"\(frames, channels\)"),
        ([1, 2, 3], [0, 1], "3 frames but 2 times"),
        ([1, 2, 3], [0, 1, 1], "row 2 does not"),
        ([1, 2, 3], 0, "rise strictly"),
    ],
)
def test_a_malformed_series_is_refused(values, times, cause):
    with pytest.raises(LipdriftError, match=cause):
        Series(values, times)
