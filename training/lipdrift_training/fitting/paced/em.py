"""EM for paced networks.

The M-step is equation 7.19, one linear solve. Its Gaussian prior is centred on the network pooled
over all words. That prior and the shared Sigma are what make one to three takes enough.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.linalg

from lipdrift.models.graph import WEIGHT
from lipdrift.models.paced.clock import Grid, lay_out
from lipdrift.models.paced.increments import EXTRA_COLUMNS
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.parameters import Dynamics, MeanPaths, SearchTuning, Words
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.fitting.paced.e_step import AlignedSums, Batch, align_labelled, weighted_rows
from lipdrift_training.fitting.paced.mean_paths import mean_levels
from lipdrift_training.fitting.paced.pooling import Pool
from lipdrift_training.fitting.recipe import Recipe

_CONVERGED = 0.002  # a change in log-likelihood, in nats a tick; set by hand
_LEAST_VARIANCE = 1e-6  # keeps Sigma invertible when a feature is constant
# When a word is adapted, all of its earlier takes together count as at most this many. It is set
# by hand, as are the two numbers of `count_units`.
_OLD_TAKES_WORTH = 1.5
_SHORT_WORD_TICKS, _UNIT_GROWTH = 10, 0.4


def fit_words(
    words: Sequence[str],
    batch: Batch,
    labels: Ints,
    margins: Floats,
    blocks: Ints,
    recipe: Recipe,
    ridge: Floats | float = 0.0,
) -> tuple[Dynamics, Words, str]:
    """What the words share, each one's network, and why EM stopped.

    `ridge` adds to the recipe's, for each feature.
    """
    takes, temper = np.bincount(labels), recipe.settings.temper
    ticks = np.bincount(labels, np.diff(batch.first)) / takes
    units = count_units(ticks)
    grid, pool = lay_out(ticks, units, recipe.settings), Pool.create(words, units)
    prior = (recipe.prior + recipe.shared_prior * pool.shared)[:, None]
    retention, bias = _leak(batch, recipe.retention)
    remainder = batch.remainder(retention, bias)
    whitening = _whitening(remainder.T @ remainder / len(remainder), blocks, recipe, ridge)
    weights, reached, reason = None, -np.inf, f"EM ran its {recipe.iterations} iterations"
    for iteration in range(recipe.iterations + 1):
        # The E-step, and then the M-step for the weights.
        whitened = remainder @ whitening
        rows = weighted_rows(whitened, recipe.settings)
        statistics = _expect(grid, weights, rows, batch.first, labels)
        counts, moments = _counts(grid, statistics) / temper, statistics.moments / temper
        precision = counts + prior * np.array([1, 0])
        weights = _solve(precision, moments + prior * pool.centre(counts, moments))

        # The M-step for Sigma: the scatter of the increments, less what the weights explain.
        scatter = (rows[:, :-EXTRA_COLUMNS].T @ whitened) / temper
        explained = weights.T @ (2 * moments - banded_product(counts, weights))
        colouring = np.linalg.inv(whitening)
        sigma = colouring.T @ (scatter - (explained + explained.T) / 2) @ colouring
        # On clean takes every increment looks large and weighs little, which must not shrink it.
        sigma /= min(rows[:, WEIGHT].sum() / temper, len(rows))
        whitening = _whitening(sigma, blocks, recipe, ridge)
        weights = weights @ colouring @ whitening

        # The Gaussian normaliser makes likelihoods under different Sigmas comparable.
        squares = float(np.trace(scatter)) * temper / 2
        level = (statistics.log_likelihood - squares) / len(rows)
        level -= temper * np.linalg.slogdet(colouring)[1]
        if iteration > 1 and abs(level - reached) < _CONVERGED:
            reason = f"EM converged after {iteration} iterations"
            break
        reached = level
    assert weights is not None
    margin = np.bincount(labels, margins) / takes
    fitted = Words(ticks, margin, takes, units, weights, precision)
    return Dynamics(retention, bias, whitening), fitted, reason


def extend_words(
    base: PacedNetworks,
    names: Sequence[str],
    batch: Batch,
    labels: Ints,
    margins: Floats,
    recipe: Recipe,
) -> PacedNetworks:
    """Add takes to networks whose own are gone. Labels from `base.count` on are new words."""
    words, before, settings = len(names), base.words, base.settings
    # For each word: its new takes, its earlier ones, and how many takes those count as.
    fresh, had = np.bincount(labels, minlength=words), _padded(before.takes, words)
    old = np.where(fresh > 0, np.minimum(had, _OLD_TAKES_WORTH), had)

    def updated_mean(earlier: Floats, of_new_takes: Floats | Ints) -> Floats:
        total = old * _padded(earlier, words) + np.bincount(labels, of_new_takes, words)
        return np.asarray(total / (old + fresh))

    ticks = updated_mean(before.ticks, np.diff(batch.first))
    margin = updated_mean(before.margin, margins)
    units = np.concatenate([before.units, count_units(ticks[base.count :])])
    grid, total = lay_out(ticks, units, settings), int(units.sum())

    def by_unit(of_words: Floats) -> Floats:
        return np.repeat(of_words, units)[:, None]

    # An old word's prior is its earlier posterior. A new word's is the network pooled over the new
    # takes, since the old words may be of another face.
    prior = _padded(before.precision, total) * by_unit(old / np.maximum(had, 1))
    centre, new = _padded(before.weights, total), slice(len(before.weights), None)
    prior[new, 0] = recipe.prior
    pool = Pool.create(names, units)
    rows, weights = weighted_rows(batch.whitened(base.dynamics), settings), None
    for _ in range(recipe.iterations + 1):
        statistics = _expect(grid, weights, rows, batch.first, labels)
        counts = _counts(grid, statistics) / settings.temper
        moments = statistics.moments / settings.temper
        centre[new], precision = pool.centre(counts, moments)[new], prior + counts
        weights = _solve(precision, banded_product(prior, centre) + moments)
    assert weights is not None
    # The stored precision stands for all the takes, however little the earlier ones counted here.
    precision *= by_unit((had + fresh) / (old + fresh))

    # What tuning found for a word fades with the share of its earlier takes.
    kept = by_unit(old / (old + fresh))
    offsets, metric, costs = base.search_tuning
    of_words, of_fillers = np.split(offsets, [len(before.weights)])
    offsets = np.vstack([_padded(of_words, total) * kept, of_fillers])
    extended = replace(
        base,
        words=Words(ticks, margin, (had + fresh).astype(np.int64), units, weights, precision),
        tuning=base.tuning._replace(offsets=_padded(base.tuning.offsets, total) * kept),
        search_tuning=SearchTuning(offsets, metric, _padded(costs, words)),
        mean_paths=None,
    )
    if base.mean_paths is None:
        return extended
    levels, reading = base.mean_paths
    new_levels = mean_levels(extended, batch, labels, reading)
    levels = kept * _padded(levels, total) + (1 - kept) * new_levels
    return replace(extended, mean_paths=MeanPaths(levels, reading))


def _padded(values: Floats | Ints, length: int) -> Floats:
    """The rows of `values`, and then rows of zeros up to `length`."""
    return np.concatenate([values, np.zeros((length - len(values), *values.shape[1:]))])


def count_units(ticks: Floats) -> Ints:
    """One hidden unit for each tick of a short word. A long word moves smoothly, and gets fewer."""
    fewer = _SHORT_WORD_TICKS * (ticks / _SHORT_WORD_TICKS) ** _UNIT_GROWTH
    return np.asarray(np.maximum(np.rint(np.minimum(ticks, fewer)), 2), np.int64)


def banded_product(banded: Floats, weights: Floats) -> Floats:
    """The product of a symmetric tridiagonal matrix, given as (units, 2), with `weights`."""
    product = banded[:, :1] * weights
    product[:-1] += banded[:-1, 1:] * weights[1:]
    product[1:] += banded[:-1, 1:] * weights[:-1]
    return np.asarray(product)


def _expect(
    grid: Grid, weights: Floats | None, rows: Floats, first: Ints, labels: Ints
) -> AlignedSums:
    """The E-step. With no weights yet, the clock's own steps give an almost even alignment."""
    if weights is None:
        weights = np.zeros((int(grid.unit[-1]) + 2, rows.shape[1] - EXTRA_COLUMNS))
    return align_labelled(grid.state_table(weights), rows, first, labels)


def _counts(grid: Grid, statistics: AlignedSums) -> Floats:
    """(units, 2) the matrix a of equation 7.19, tempered."""
    seen, upper, size = statistics.occupancy, grid.blend, len(statistics.moments)
    diagonal = np.bincount(grid.unit, seen * (1 - upper) ** 2, size)
    diagonal += np.bincount(grid.unit + 1, seen * upper**2, size)
    return np.column_stack([diagonal, np.bincount(grid.unit, seen * upper * (1 - upper), size)])


def _solve(precision: Floats, moments: Floats) -> Floats:
    return np.asarray(scipy.linalg.solveh_banded(precision.T, moments, lower=True))


def _leak(batch: Batch, scale: float) -> tuple[Floats, Floats]:
    """Each unit's retention by least squares over all words, and the bias that goes with it."""
    now, before = (values.mean(axis=0, dtype=np.float64) for values in (batch.now, batch.before))
    centred = batch.before - before.astype(np.float32)
    slope = (centred * batch.now).sum(axis=0) / ((centred**2).sum(axis=0) + _LEAST_VARIANCE)
    retention = scale * np.clip(slope, -1, 1)
    retention[len(retention) // 2 :] /= 2  # much of a delta's own memory is the word's shape
    return retention.astype(np.float32), (now - retention * before).astype(np.float32)


def _whitening(sigma: Floats, blocks: Ints, recipe: Recipe, ridge: Floats | float) -> Floats:
    """Regularise Sigma, and return the inverse of its root."""
    variances = np.maximum(np.diag(sigma), 0)
    added = (
        recipe.shrinkage * variances
        + (recipe.ridge + ridge) * _block_means(variances, blocks)
        + _LEAST_VARIANCE
    )
    root = np.linalg.cholesky((1 - recipe.shrinkage) * sigma + np.diag(added))
    return np.asarray(np.linalg.inv(root).T, np.float32)


def _block_means(values: Floats, blocks: Ints) -> Floats:
    """Each value replaced by the mean of its block."""
    return np.asarray((np.bincount(blocks, values) / np.bincount(blocks))[blocks])


def with_added_noise(networks: PacedNetworks, blocks: Ints, shares: Floats) -> PacedNetworks:
    """Give the metric the effect of more noise: `shares` of each block's mean variance."""
    whitening = networks.dynamics.whitening.astype(np.float64)
    added = shares * _block_means((np.linalg.inv(whitening) ** 2).sum(axis=0), blocks)
    root = np.linalg.cholesky(np.eye(len(added)) + whitening.T @ (added[:, None] * whitening))
    return replace(networks, tuning=networks.tuning._replace(metric=np.linalg.inv(root).T))
