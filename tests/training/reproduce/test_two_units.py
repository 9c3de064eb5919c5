from dataclasses import replace

import numpy as np
import pytest

from lipdrift.diffusion import simulate
from lipdrift_training.reproduce import bifurcation, oscillation
from lipdrift_training.reproduce.two_units import STEP, UNTRAINED

# The trained networks that the paper prints.
TABLE_1 = replace(
    UNTRAINED,
    weights=np.array([[4.339, -0.008], [2.303, 0.5912]]),
    bias=np.array([-0.005, 0.0]),
    gain=np.array([0.429, 1.175]),
)
TABLE_2 = replace(
    UNTRAINED,
    weights=np.array([[1.280, 0.673], [-1.218, 0.088]]),
    bias=np.array([-0.143, 0.001]),
    gain=np.array([0.709, 1.087]),
)


def test_table_1_gives_four_branches():
    ends = simulate(TABLE_1, 0.0, np.arange(300) * STEP, np.random.default_rng(0), 400)[:, -1, 0]
    shares = [np.mean(np.abs(ends - level) < 0.7) for level in (-6.6, -2.0, 2.0, 6.6)]
    assert min(shares) > 0.15
    assert sum(shares) > 0.95


def test_table_2_sustains_an_oscillation():
    path = oscillation.run_without_noise(TABLE_2, 0.1, np.random.default_rng(0))
    _, early, _, late = np.split(path, 4)
    assert late.std() > 0.3
    assert late.std() == pytest.approx(early.std(), rel=0.05)
    assert oscillation.period(late) == pytest.approx(oscillation.period(early), rel=0.02)


def test_the_criteria_fail_tables_whose_hidden_unit_is_cut_off():
    rng, cut = np.random.default_rng(0), np.array([[1, 1], [0, 1]])
    split_once = replace(TABLE_1, weights=TABLE_1.weights * cut)
    runs = simulate(split_once, 0.0, bifurcation.TIMES, rng, 400)[..., 0]
    assert not bifurcation.judge(runs)["passed"]
    still = oscillation.run_without_noise(replace(TABLE_2, weights=TABLE_2.weights * cut), 1, rng)
    assert not oscillation.judge(still, oscillation.heartbeat(rng))["passed"]
