import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from lipdrift.models.paced.increments import EXTRA_COLUMNS, WEIGHT
from lipdrift.models.paced.scorer import EVIDENCE_LIMIT, Scorer, exponential, locate
from tests.lipdrift.models.paced import oracles

TICKS, UNITS = [1, 7.5, 20, 4], [2, 5, 9, 3]
both_ways = pytest.mark.parametrize("loose", [False, True], ids=["tight", "loose"])


def score(lattice, *pieces, loose):
    scorer = Scorer(lattice, loose=loose)
    for piece in pieces:
        scorer.push(piece)
    return scorer.scores()


@both_ways
@pytest.mark.parametrize("count", [1, 2, 3, 9, 40])
def test_the_kernel_agrees_with_a_plain_forward_recursion(count, loose):
    rng = np.random.default_rng(count)
    lattice, rows = oracles.random_lattice(rng, TICKS, UNITS), oracles.random_rows(rng, count)
    expected = [oracles.forward(lattice, UNITS, word, rows, loose=loose) for word in range(4)]
    np.testing.assert_allclose(score(lattice, rows, loose=loose), expected, atol=1e-3)


@both_ways
@pytest.mark.parametrize("count", [1, 4, 5])
def test_the_kernel_agrees_with_a_sum_over_every_hidden_path(count, loose):
    rng, units = np.random.default_rng(count), [2, 3]
    lattice, rows = oracles.random_lattice(rng, [2, 4], units), oracles.random_rows(rng, count)
    for word, found in enumerate(score(lattice, rows, loose=loose)):
        paths = oracles.every_path(lattice, units, word, rows, loose=loose)
        assert found == pytest.approx(logsumexp([weight for weight, _, _ in paths]), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_word_is_located_where_its_likeliest_path_lies(seed):
    rng, units = np.random.default_rng(seed), [2, 3]
    lattice, rows = oracles.random_lattice(rng, [3, 2], units), oracles.random_rows(rng, 5)
    paths = oracles.every_path(lattice, units, 1, rows, loose=True)
    _, start, cells = max(paths, key=lambda path: path[0])
    assert locate(lattice, 1, rows) == (start, start + len(cells))


@both_ways
@given(cuts=st.lists(st.integers(0, 30), max_size=12))
def test_any_chunking_gives_the_same_scores(cuts, loose):
    rng = np.random.default_rng(0)
    lattice, rows = oracles.random_lattice(rng, TICKS, UNITS), oracles.random_rows(rng, 30)
    pieces = np.split(rows, sorted(cuts))
    np.testing.assert_allclose(
        score(lattice, *pieces, loose=loose), score(lattice, rows, loose=loose), atol=1e-4
    )


def test_a_word_deep_inside_a_long_take_keeps_its_exact_score():
    rng = np.random.default_rng(0)
    lattice, rows = oracles.random_lattice(rng, TICKS, UNITS), oracles.random_rows(rng, 600)
    expected = oracles.forward(lattice, UNITS, 1, rows, loose=True)
    assert score(lattice, rows, loose=True)[1] == pytest.approx(expected, abs=0.01)


@both_ways
def test_wild_evidence_leaves_every_score_finite(loose):
    rng = np.random.default_rng(0)
    lattice = oracles.random_lattice(rng, TICKS, UNITS, size=1e3)
    assert np.isfinite(score(lattice, 1e3 * oracles.random_rows(rng, 200), loose=loose)).all()


@given(st.floats(-2 * EVIDENCE_LIMIT, 2 * EVIDENCE_LIMIT))
def test_the_fast_exponential_is_as_near_as_it_claims(x):
    exact = np.exp(np.clip(x, -EVIDENCE_LIMIT, EVIDENCE_LIMIT))
    assert exponential(x) == pytest.approx(exact, rel=5e-4, abs=0)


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
    lattice = oracles.random_lattice(rng, [ticks], units)
    drifts, grid = oracles.drifts(lattice, units, 0), lattice.grid
    increments = lattice.readout + rng.standard_normal(lattice.readout.shape)
    rows = np.zeros((ticks, increments.shape[1] + EXTRA_COLUMNS), np.float32)
    rows[:, :-EXTRA_COLUMNS], rows[:, WEIGHT] = increments, 1
    clocks = oracles.sample_clocks(grid, 0, ticks, repeats * samples, rng)
    cells = np.minimum(clocks, len(drifts) - 1)
    ending = grid.exit[grid.cells(0)][cells[:, -1]] * (clocks[:, -1] < len(drifts))
    weights = ending * np.exp(girsanov(drifts[cells], increments))
    return np.log(weights.reshape(repeats, -1).mean(axis=1)) - score(lattice, rows, loose=False)


def test_the_teacher_forced_estimate_converges_to_the_grid_value():
    few, many = (np.sqrt(np.mean(monte_carlo_errors(ito, n, 16) ** 2)) for n in (200, 20_000))
    assert many < 0.03
    assert 5 < few / many < 20  # a hundred times the samples, a tenth of the error


@pytest.mark.parametrize("girsanov", [wrong_sign, midpoint])
def test_an_estimate_with_the_wrong_sum_misses_the_grid_value(girsanov):
    assert abs(monte_carlo_errors(girsanov, 20_000, 4)).min() > 0.3
