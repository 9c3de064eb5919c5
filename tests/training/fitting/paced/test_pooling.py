from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lipdrift_training import TrainingOptions, evaluate, train
from lipdrift_training.fitting.paced.em import banded_product
from lipdrift_training.fitting.paced.pooling import Pool, shared_parts
from tests.speech import WORDS, takes

PHRASES = st.lists(st.sampled_from(["a", "lights", "on", "çok"]), min_size=1, max_size=4).map(
    " ".join
)


def test_only_parts_of_two_different_phrases_are_shared():
    assert shared_parts(["go home", "go home", "go", "no no", "stop"]) == ["go"]


def test_the_prior_is_strong_within_a_shared_part_and_nowhere_else():
    pool = Pool.create(["fan on", "fan up", "stop"], np.full(3, 20))
    first, second, stop = pool.shared.reshape(3, -1)
    assert first[:9].tolist() == second[:9].tolist() == [1] * 9
    assert not np.concatenate([first[13:], second[13:], stop]).any()


@given(st.dictionaries(PHRASES, st.integers(2, 15), min_size=1, max_size=5))
def test_the_centre_is_the_dense_least_squares_fit(vocabulary):
    units, rng = np.array([*vocabulary.values()]), np.random.default_rng(0)
    counts = np.column_stack([rng.uniform(2, 5, units.sum()), rng.uniform(0, 1, units.sum())])
    moments = rng.standard_normal((units.sum(), 3))
    pool = Pool.create([*vocabulary], units)
    outputs = pool.outputs.toarray()
    gram = outputs.T @ banded_product(counts, outputs) + np.eye(outputs.shape[1])
    expected = outputs @ np.linalg.solve(gram, outputs.T @ moments)
    np.testing.assert_allclose(pool.centre(counts, moments), expected, atol=1e-9)
    np.testing.assert_allclose(outputs.sum(axis=1), 1 + pool.shared)


def test_labels_that_share_a_part_which_nobody_says_are_still_told_apart():
    def numbered(**settings):
        given = takes(rest=0, **settings)
        return [replace(take, word=f"my own phrase {WORDS.index(take.word)}") for take in given]

    bank = train(numbered(count=3), TrainingOptions()).bank
    assert evaluate(bank, numbered(count=3, seed=9)).accuracy == 1
