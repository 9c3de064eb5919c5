import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from lipdrift.models.paced.increments import EXTRA_COLUMNS, WEIGHT
from lipdrift_training.fitting.paced.alignment import align, score_all
from tests.lipdrift.models.paced import oracles


def test_the_expected_statistics_are_those_of_every_hidden_path():
    rng, units = np.random.default_rng(0), [2, 3]
    lattice, rows = oracles.random_lattice(rng, [3, 4], units), oracles.random_rows(rng, 7)
    take, cells = rows[2:], lattice.grid.cells(1)
    weights, _, paths = zip(*oracles.every_path(lattice, units, 1, take, loose=False), strict=True)
    posterior = np.tensordot(softmax(weights), np.eye(cells.stop - cells.start)[np.array(paths)], 1)
    outputs = lattice.grid.read(np.eye(sum(units)))[cells]

    second = np.array([1])
    found = align(lattice, rows, np.array([0, 2, 7]), second, second, np.ones(1))
    assert found.log_likelihood == pytest.approx(logsumexp(weights), abs=1e-4)
    np.testing.assert_allclose(found.occupancy[cells], take[:, WEIGHT] @ posterior, atol=1e-3)
    moments = (posterior @ outputs).T @ take[:, :-EXTRA_COLUMNS]
    np.testing.assert_allclose(found.moments, moments, atol=1e-3)


def test_takes_scored_in_a_batch_do_not_affect_one_another():
    rng, units, first = np.random.default_rng(0), [3, 4], np.array([0, 1, 9, 14, 30])
    lattice, rows = oracles.random_lattice(rng, [5, 9], units), oracles.random_rows(rng, 30)
    expected = [
        [oracles.forward(lattice, units, word, take, loose=False) for word in range(2)]
        for take in np.split(rows, first[1:-1])
    ]
    np.testing.assert_allclose(score_all(lattice, rows, first), expected, atol=1e-3)
