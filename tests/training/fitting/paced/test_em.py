"""EM on paths that are simulated from known networks."""

from dataclasses import replace

import numpy as np
import pytest

from lipdrift.models.graph import EXIT
from lipdrift.models.paced.clock import lay_out
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift_training.fitting.paced.e_step import Batch
from lipdrift_training.fitting.paced.em import banded_product, count_units, extend_words, fit_words
from lipdrift_training.fitting.recipe import Recipe
from tests.lipdrift.models.paced.oracles import sample_clocks

WORDS, TICKS, WIDTH = 12, 10, 4
RETENTION = np.array([0.5, -0.3, 0, 0])  # the trainer shrinks that of deltas, the second half
SIGMA = np.array([[1, 0.5, 0, 0], [0.5, 1, 0, 0], [0, 0, 0.5, -0.2], [0, 0, -0.2, 2]])
UNREGULARISED = Recipe(shrinkage=0, ridge=0, prior=0.01, iterations=15)
_TICKS = np.full(WORDS, float(TICKS))
GRID = lay_out(_TICKS, count_units(_TICKS), Recipe().settings)
DRIFTS = GRID.read(3 * np.random.default_rng(0).standard_normal((count_units(_TICKS).sum(), WIDTH)))


def simulate(words, count, seed=0):
    """`count` takes of each word, their labels and their margins."""
    rng, paths = np.random.default_rng(seed), []
    for word in words:
        cells = GRID.cells(word)
        clocks = sample_clocks(GRID, word, TICKS, 20 * count, rng)
        clocks = clocks[clocks[:, -1] < cells.stop - cells.start] + cells.start
        clocks = clocks[rng.random(len(clocks)) < GRID.weights[EXIT, clocks[:, -1]]][:count]
        noise = rng.multivariate_normal(np.zeros(WIDTH), SIGMA, clocks.shape)
        # The leak is fitted before any word is, so only a decay from far off reveals it.
        path = 60 * rng.standard_normal((count, TICKS + 1, WIDTH))
        for t in range(TICKS):
            path[:, t + 1] = RETENTION * path[:, t] + DRIFTS[clocks[:, t]] + noise[:, t]
        paths += list(path.astype(np.float32))
    return Batch.join(paths), np.repeat(words, count), np.zeros(len(paths))


def fit(words, count, recipe=UNREGULARISED):
    *parts, why = fit_words([*map(str, words)], *simulate(words, count), np.arange(WIDTH), recipe)
    return PacedNetworks.untuned(*parts, np.zeros((2, WIDTH)), recipe.settings), why


def drift_error(networks, word):
    """The share of the variance of a word's true drift that the networks miss."""
    cells = GRID.cells(word)
    found = networks.grid.read(networks.words.weights)[cells] @ np.linalg.inv(
        networks.dynamics.whitening
    )
    return np.mean((found + networks.dynamics.bias - DRIFTS[cells]) ** 2) / DRIFTS[cells].var()


def test_em_recovers_the_leak_and_every_words_drift():
    networks, _ = fit(range(WORDS), 60)
    np.testing.assert_allclose(networks.words.ticks, TICKS)
    np.testing.assert_allclose(networks.dynamics.retention, RETENTION, atol=0.03)
    assert max(drift_error(networks, word) for word in range(WORDS)) < 0.03


def test_iterating_improves_on_the_first_alignment():
    first, last = (fit(range(WORDS), 30, replace(UNREGULARISED, iterations=n))[0] for n in (0, 15))
    errors = [np.mean([drift_error(n, word) for word in range(WORDS)]) for n in (first, last)]
    assert errors[1] < 0.7 * errors[0]


def test_em_says_why_it_stopped():
    assert "ran its 1 iteration" in fit(range(3), 20, Recipe(iterations=1))[1]
    assert "converged" in fit(range(3), 20, Recipe(iterations=200))[1]


def test_a_word_is_added_without_the_old_takes_and_without_moving_the_old_words():
    base, _ = fit(range(WORDS - 1), 30)
    grown = extend_words(base, [*map(str, range(WORDS))], *simulate([WORDS - 1], 60), UNREGULARISED)
    np.testing.assert_allclose(
        grown.words.weights[: len(base.words.weights)], base.words.weights, atol=1e-3
    )
    np.testing.assert_array_equal(grown.dynamics.whitening, base.dynamics.whitening)
    assert drift_error(grown, WORDS - 1) < 0.2


@pytest.mark.parametrize("size", [2, 7])
def test_the_banded_product_is_that_of_the_full_matrix(size):
    rng = np.random.default_rng(size)
    banded, weights = rng.standard_normal((size, 2)), rng.standard_normal((size, 3))
    full = np.diag(banded[:, 0]) + np.diag(banded[:-1, 1], 1) + np.diag(banded[:-1, 1], -1)
    np.testing.assert_allclose(banded_product(banded, weights), full @ weights)


def noise_ratios(temper):
    """How many times too large the fitted Sigma is, in each of its directions."""
    recipe = replace(UNREGULARISED, settings=replace(Recipe().settings, temper=temper, tail=1000))
    whitening = fit(range(WORDS), 60, recipe)[0].dynamics.whitening
    return 1 / np.linalg.eigvalsh(whitening.T @ SIGMA @ whitening)


def test_untempered_em_recovers_the_noise():
    np.testing.assert_allclose(noise_ratios(temper=1), 1, atol=0.1)


def test_tempering_blurs_the_clock_so_that_some_drift_counts_as_noise():
    ratios = noise_ratios(Recipe().settings.temper)
    assert 1.05 < ratios.min() < ratios.max() < 1.5
