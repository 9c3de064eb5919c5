import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.models.graph import EXIT, WEIGHT, one_word
from lipdrift.models.paced.increments import EXTRA_COLUMNS, emission_scores
from lipdrift.models.paced.scorer import Scorer
from lipdrift.models.passes import forward
from tests.lipdrift.models.paced import oracles
from tests.lipdrift.models.paced.oracles import LOOSE, TIGHT

TICKS, UNITS = [1, 7.5, 20, 4], [2, 5, 9, 3]
both_ways = pytest.mark.parametrize("costs", [TIGHT, LOOSE], ids=["tight", "loose"])


def score(table, costs, *pieces):
    scorer = Scorer(table, costs)
    return [scorer.push(piece) for piece in pieces][-1]


@both_ways
@pytest.mark.parametrize("count", [1, 2, 3, 9, 40])
def test_the_kernel_agrees_with_a_plain_recursion_and_with_the_general_pass(count, costs):
    rng = np.random.default_rng(count)
    (grid, table), rows = oracles.random_words(rng, TICKS, UNITS), oracles.random_rows(rng, count)
    emissions = emission_scores(table, (0, sum(UNITS)), rows, costs.rest, costs.filler)
    for word, found in enumerate(score(table, costs, rows)):
        graph = one_word(table, word, count, costs.margin, costs.pause, 0)
        assert found == pytest.approx(oracles.forward(grid, table, word, rows, costs), abs=1e-3)
        assert found == pytest.approx(forward(table, graph, emissions).log_likelihood, abs=1e-3)


@both_ways
@given(cuts=st.lists(st.integers(0, 30), max_size=12))
def test_any_chunking_gives_the_same_scores(cuts, costs):
    rng = np.random.default_rng(0)
    (_, table), rows = oracles.random_words(rng, TICKS, UNITS), oracles.random_rows(rng, 30)
    pieces = np.split(rows, sorted(cuts))
    np.testing.assert_allclose(score(table, costs, *pieces), score(table, costs, rows), atol=1e-4)


def test_a_word_deep_inside_a_long_take_keeps_its_exact_score():
    rng = np.random.default_rng(0)
    (grid, table), rows = oracles.random_words(rng, TICKS, UNITS), oracles.random_rows(rng, 600)
    expected = oracles.forward(grid, table, 1, rows, LOOSE)
    assert score(table, LOOSE, rows)[1] == pytest.approx(expected, abs=0.01)


@both_ways
def test_wild_evidence_leaves_every_score_finite(costs):
    rng = np.random.default_rng(0)
    _, table = oracles.random_words(rng, TICKS, UNITS, size=1e3)
    assert np.isfinite(score(table, costs, 1e3 * oracles.random_rows(rng, 200))).all()


def ito(drift, increments):
    return (drift * increments - drift**2 / 2).sum(axis=(1, 2))


def wrong_sign(drift, increments):
    return (drift * increments + drift**2 / 2).sum(axis=(1, 2))


def midpoint(drift, increments):
    later = np.concatenate([drift[:, 1:], drift[:, -1:]], axis=1)
    return ito((drift + later) / 2, increments)


def monte_carlo_errors(girsanov, samples, repeats):
    """Teacher forcing: clamp the observations, draw clocks, and average their likelihoods."""
    rng, ticks, units = np.random.default_rng(0), 6, [6]
    grid, table = oracles.random_words(rng, [ticks], units)
    drifts = oracles.drifts(grid, table, 0)
    increments = table.readout + rng.standard_normal(table.readout.shape)
    rows = np.zeros((ticks, increments.shape[1] + EXTRA_COLUMNS), np.float32)
    rows[:, :-EXTRA_COLUMNS], rows[:, WEIGHT] = increments, 1
    clocks = oracles.sample_clocks(grid, 0, ticks, repeats * samples, rng)
    cells = np.minimum(clocks, len(drifts) - 1)
    ending = grid.weights[EXIT, grid.cells(0)][cells[:, -1]] * (clocks[:, -1] < len(drifts))
    weights = ending * np.exp(girsanov(drifts[cells], increments))
    return np.log(weights.reshape(repeats, -1).mean(axis=1)) - score(table, TIGHT, rows)


def test_the_teacher_forced_estimate_converges_to_the_grid_value():
    few, many = (np.sqrt(np.mean(monte_carlo_errors(ito, n, 16) ** 2)) for n in (200, 20_000))
    assert many < 0.03
    assert 5 < few / many < 20  # a hundred times the samples, a tenth of the error


@pytest.mark.parametrize("girsanov", [wrong_sign, midpoint])
def test_an_estimate_with_the_wrong_sum_misses_the_grid_value(girsanov):
    assert abs(monte_carlo_errors(girsanov, 20_000, 4)).min() > 0.3
