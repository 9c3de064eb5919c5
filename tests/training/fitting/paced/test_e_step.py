import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from lipdrift.models.graph import WEIGHT, one_word
from lipdrift.models.paced.increments import EXTRA_COLUMNS, emission_scores
from lipdrift_training.fitting.paced.e_step import align, score_all
from tests.lipdrift.models.oracles import every_path
from tests.lipdrift.models.paced import oracles


def test_the_expected_statistics_are_those_of_every_hidden_path():
    rng = np.random.default_rng(0)
    (grid, table), rows = oracles.random_words(rng, [3, 4], [2, 3]), oracles.random_rows(rng, 7)
    take, graph = rows[2:], one_word(table, 1, 5, np.inf, np.inf, 0)
    emissions = emission_scores(table, (0, 5), take, 0.0, 0.0)
    weights, paths, _ = zip(*every_path(table, graph, emissions), strict=True)
    posterior = np.tensordot(softmax(weights), np.eye(len(grid.progress))[np.array(paths)], 1)

    second = np.array([1])
    found = align(table, rows, np.array([0, 2, 7]), second, second, np.ones(1))
    assert found.log_likelihood == pytest.approx(logsumexp(weights), abs=1e-4)
    np.testing.assert_allclose(found.occupancy, take[:, WEIGHT] @ posterior, atol=1e-3)
    moments = (posterior @ grid.read(np.eye(5))).T @ take[:, :-EXTRA_COLUMNS]
    np.testing.assert_allclose(found.moments, moments, atol=1e-3)


def test_takes_scored_in_a_batch_do_not_affect_one_another():
    rng, first = np.random.default_rng(0), np.array([0, 1, 9, 14, 30])
    (grid, table), rows = oracles.random_words(rng, [5, 9], [3, 4]), oracles.random_rows(rng, 30)
    expected = [
        [oracles.forward(grid, table, word, take, oracles.TIGHT) for word in range(2)]
        for take in np.split(rows, first[1:-1])
    ]
    np.testing.assert_allclose(score_all(table, rows, first), expected, atol=1e-3)
