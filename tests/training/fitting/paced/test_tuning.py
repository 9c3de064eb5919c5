import numpy as np
import pytest

from lipdrift.models.paced.networks import PacedNetworks
from lipdrift_training.fitting.paced.e_step import Batch
from lipdrift_training.fitting.paced.em import fit_words
from lipdrift_training.fitting.paced.tuning import Objective, tune
from lipdrift_training.fitting.recipe import Recipe


def problem(separation, count=3):
    """Networks for words that are `separation` apart in unit noise, with their takes."""
    rng, labels = np.random.default_rng(0), np.arange(36) % count
    shapes = separation * rng.standard_normal((count, 9, 4))
    takes = (shapes[labels] + rng.standard_normal((36, 9, 4))).astype(np.float32)
    batch = Batch.join([take[: 7 + place % 3] for place, take in enumerate(takes)])
    dynamics, words, _ = fit_words(
        "abcdefghijkl"[:count], batch, labels, np.zeros(36), np.arange(4), Recipe()
    )
    return (
        PacedNetworks.untuned(dynamics, words, np.zeros((2, 4)), Recipe().settings),
        batch,
        labels,
    )


@pytest.mark.parametrize(("seed", "words"), [(0, 3), (1, 3), (2, 12)])
def test_the_gradient_agrees_with_finite_differences(seed, words):
    objective = Objective(*problem(0.3, words), soften=words > 3)  # with only the nearest rivals
    rng, step = np.random.default_rng(seed), 0.02
    point = 0.3 * rng.standard_normal(objective.size)
    coordinates = np.r_[rng.choice(objective.size, 12), objective.size - 1 - rng.choice(16, 4)]
    differences = [
        (objective(point + step * axis)[0] - objective(point - step * axis)[0]) / (2 * step)
        for axis in np.eye(objective.size)[coordinates]
    ]
    np.testing.assert_allclose(objective(point)[1][coordinates], differences, rtol=0.01, atol=3e-3)


def test_tuning_moves_words_that_are_confused_and_leaves_distinct_ones_alone():
    tuned = [tune(*problem(apart), 15, soften=False) for apart in (0.3, 10)]
    confused, distinct = (abs(networks.tuning.offsets).max() for networks in tuned)
    assert distinct < confused / 20
