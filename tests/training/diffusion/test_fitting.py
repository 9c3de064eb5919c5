import numpy as np
import pytest

from lipdrift.diffusion import Activation, Network, Series, filter, score, simulate
from lipdrift.errors import LipdriftError
from lipdrift_training.diffusion import fit

TRUTH = Network.create(
    1,
    1,
    weights=[[1.2, 1.5], [-1.5, 0.6]],
    dispersion=[0.1, 0.2],
    activation=Activation(steepness=4.0),
).rescaled(np.array([5000.0]), np.array([300.0]), time_unit=60.0)
TIMES = np.cumsum(np.random.default_rng(0).uniform(3, 9, 900))
STATES = simulate(TRUTH, 5100.0, TIMES, np.random.default_rng(1))[0]
PAST, FUTURE = Series(STATES[:600, 0], TIMES[:600]), Series(STATES[600:, 0], TIMES[600:])


def test_an_oscillator_in_awkward_units_is_learned_with_its_noise_and_hidden_state():
    rng = np.random.default_rng(0)
    fitted = fit(PAST, rng, restarts=2, samples=50)
    true, learned, blind = (
        score(network, FUTURE, rng, samples=200).log_likelihood
        for network in (TRUTH, fitted.network, fit(PAST, rng, hidden=0).network)
    )
    assert learned > blind + 0.95 * (true - blind)
    assert fitted.network.dispersion[0] == pytest.approx(TRUTH.dispersion[0], rel=0.15)
    tracked = filter(fitted.network, FUTURE, rng).mean[:, 0]
    assert abs(np.corrcoef(tracked, STATES[600:, 1])[0, 1]) > 0.9


def test_a_given_dispersion_is_kept_and_the_objective_is_in_the_datas_units():
    rng = np.random.default_rng(0)
    fitted = fit([PAST, FUTURE], rng, hidden=0, linear=True, dispersion=12.0, alpha=0.0)
    assert fitted.network.dispersion == pytest.approx([12.0])
    absolute = score(fitted.network, [PAST, FUTURE], rng, samples=1).log_likelihood
    assert fitted.objective[-1] == pytest.approx(absolute)


@pytest.mark.parametrize(
    ("series", "options", "cause"),
    [
        (Series([[1, 7], [2, 7], [0, 7]]), {}, "channel 1 never changes"),
        (Series([1.0]), {}, "at least two frames"),
        ([PAST, Series(np.eye(2))], {}, "series 1 has 2 channels"),
        (PAST, {"dispersion": [1, 2]}, "dispersion must have the shape"),
        (PAST, {"restarts": 0}, "restarts must be at least 1"),
        (Series(np.arange(9)), {"hidden": 0, "linear": True, "alpha": 0}, "predicted exactly"),
    ],
)
def test_data_that_cannot_be_fitted_is_named(series, options, cause):
    with pytest.raises(LipdriftError, match=cause):
        fit(series, np.random.default_rng(0), **options)
