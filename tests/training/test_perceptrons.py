from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy.stats import norm

from lipdrift.errors import LipdriftError
from lipdrift.perceptrons import predict, sequence_starts
from lipdrift_training.perceptrons import Precisions, em_step, expected_targets, fit, random_network

PRECISIONS = Precisions(hidden=3.0, output=20.0)
STARTS = sequence_starts(60, [25, 35])


def problem(seed, recurrent=False):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(60, 2))
    network = replace(random_network(2, 4, recurrent, rng), output_bias=0.3)
    return network, inputs, np.sin(inputs[:, 0] * inputs[:, 1])


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_e_step_is_gaussian_conditioning_on_each_label_in_turn(recurrent):
    network, inputs, targets = problem(0, recurrent)
    w = network.output_weights
    covariance = np.linalg.inv(2 * (3.0 * np.eye(4) + 20.0 * np.outer(w, w)))
    wanted = []
    for row, target, start in zip(inputs, targets, STARTS, strict=True):
        hidden = network.step(row, np.zeros(4) if start else wanted[-1])
        wanted.append(covariance @ (2 * (3.0 * hidden + 20.0 * (target - 0.3) * w)))
    assert PRECISIONS.covariance(w) == pytest.approx(covariance)
    found = expected_targets(network, inputs, targets, STARTS, PRECISIONS)
    assert found == pytest.approx(np.array(wanted))


@settings(max_examples=15)
@given(strategies.integers(0, 2**32))
def test_feedforward_em_raises_the_marginal_likelihood_at_every_step(seed):
    network, inputs, targets = problem(seed)
    history = []
    for _ in range(15):
        variance = 1 / (2 * 20.0) + np.sum(network.output_weights**2) / (2 * 3.0)
        history.append(norm.logpdf(targets, predict(network, inputs), variance**0.5).sum())
        network = em_step(network, inputs, targets, STARTS, PRECISIONS)
    assert np.diff(history).min() > 0


def test_a_curve_in_awkward_units_is_learned_and_generalises():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.uniform(100, 700, 400), np.full(400, 0.1)])
    targets = 50 * np.sin(inputs[:, 0] / 100) + 1000
    network = fit(inputs[:300], targets[:300], rng).network
    assert np.mean((predict(network, inputs[300:]) - targets[300:]) ** 2) < 0.02 * targets.var()


def test_only_the_recurrent_network_remembers_and_its_best_free_run_is_kept():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(600, 1))
    targets = np.roll(inputs[:, 0], 2)
    forgetful, recurrent = (
        fit(inputs, targets, rng, recurrent=choice, iterations=40) for choice in (False, True)
    )
    assert forgetful.errors.min() > 0.9 * targets.var()
    assert recurrent.errors.min() < 0.1 * targets.var()
    error = np.mean((predict(recurrent.network, inputs) - targets) ** 2)
    assert error == pytest.approx(recurrent.errors.min())


def test_a_recurrent_fit_goes_on_from_a_feedforward_one():
    rng = np.random.default_rng(0)
    inputs = rng.normal(40, 5, (300, 2))
    targets = inputs[:, 0] + np.roll(inputs[:, 1], 1)
    first = fit(inputs, targets, rng, hidden=6, iterations=5)
    second = fit(inputs, targets, rng, recurrent=True, start=first.network, iterations=40)
    assert second.errors[0] == pytest.approx(first.errors.min())
    assert second.errors.min() < second.errors[0] / 2


@pytest.mark.parametrize(
    ("targets", "cause"), [(np.zeros(4), r"shape \(5\)"), (np.full(5, np.nan), "missing")]
)
def test_bad_targets_are_named(targets, cause):
    with pytest.raises(LipdriftError, match=cause):
        fit(np.eye(5), targets, np.random.default_rng(0))
