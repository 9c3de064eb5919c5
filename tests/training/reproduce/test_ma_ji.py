import json

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from lipdrift.perceptrons import sequence_starts
from lipdrift_training.perceptrons import free_error, random_network
from lipdrift_training.reproduce import descent, ma_ji


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_rivals_gradient_matches_finite_differences(recurrent):
    rng = np.random.default_rng(0)
    network = random_network(2, 3, recurrent, rng)
    data = rng.normal(size=(12, 2)), rng.normal(size=12), sequence_starts(12, [5, 7])
    wanted = approx_fprime(
        descent.flatten(network), lambda flat: free_error(descent.unflatten(flat, network), *data)
    )
    assert descent.error_gradient(network, *data) == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("method", [descent.descend, descent.adam])
def test_a_race_ends_when_its_last_goal_is_reached(method):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(50, 1))
    task = ma_ji.Task("line", inputs, inputs[:, 0], recurrent=False, goals=(0.2, 0.05))
    curve = ma_ji.race(task, method, 0.05, random_network(1, 3, False, rng), budget=30.0)
    assert curve.errors[-2] > 0.05 >= curve.errors[-1]
    assert curve.time_to(0.05) == curve.seconds[-1]
    assert curve.time_to(0.0) == np.inf


def test_goals_that_are_missed_are_reported_as_missed(tmp_path):
    written = ma_ji.run(budget=0.0).write(tmp_path)
    assert [path.name for path in written] == ["figure.png", "numbers.json"]
    for results in json.loads(written[1].read_text())["tasks"].values():
        assert list(results) == ["EM", "gradient descent", "Adam"]
        for result in results.values():
            assert result["goals"][-1]["seconds"] is None
            for goal in result["goals"]:
                assert (goal["seconds"] is None) == (result["least_error"] > goal["error"])
