from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from lipdrift import diffusion
from lipdrift.errors import LipdriftError
from lipdrift.models.paper import PaperNetworks

RATE = 25.0
_rng = np.random.default_rng(0)
NETWORKS = PaperNetworks(
    weights=_rng.normal(0, 1.5, (3, 5, 5)),
    bias=_rng.normal(0, 1, (3, 5)),
    origin=np.array([5.0, -2.0, 0.0]),
    scale=np.array([3.0, 0.1, 1.0]),
    time_unit=1.2,
    resample_below=0.5,
    seed=7,
)
TAKE = diffusion.simulate(NETWORKS.network(1), NETWORKS.origin, np.arange(300) / RATE, _rng)[
    0, :, :3
]


@pytest.mark.parametrize("resample_below", [0.0, 0.9])
def test_scores_converge_to_the_general_estimate(resample_below):
    networks, take = replace(NETWORKS, samples=20_000, resample_below=resample_below), TAKE[:20]
    series, rng = diffusion.Series(take, 1 / RATE), np.random.default_rng(0)
    wanted = [
        diffusion.sample_hidden(networks.network(word), series, rng, samples=20_000).log_likelihood
        for word in range(3)
    ]
    assert networks.score(take, RATE) == pytest.approx(np.ravel(wanted), abs=0.03)


def test_a_word_scores_its_own_sample_best():
    assert NETWORKS.score(TAKE, RATE).argmax() == 1


@settings(max_examples=10)
@given(strategies.sets(strategies.integers(1, len(TAKE) - 2), max_size=8))
def test_any_chunking_gives_the_same_scores(cuts):
    networks = replace(NETWORKS, origin=np.zeros(4), scale=np.ones(4))  # components and deltas
    scorer, take = networks.take_scorer(RATE, "loose"), TAKE[:, [0, 1, 2, 2]]
    for first, last in pairwise([0, *sorted(cuts), len(take) - 1]):
        scorer.push(take[first : last + 1])
    assert np.array_equal(scorer.evidence().scores, networks.score(take, RATE))


def test_every_word_gets_the_same_noise():
    twins = replace(NETWORKS, weights=NETWORKS.weights[[0, 0]], bias=NETWORKS.bias[[0, 0]])
    first, second = twins.score(TAKE, RATE)
    assert first == second


def test_tensors_restore_the_scores():
    restored = PaperNetworks.from_tensors(NETWORKS.tensors())
    assert (restored.count, restored.width, restored.hidden, restored.samples) == (3, 3, 2, 20)
    assert np.array_equal(restored.score(TAKE, RATE), NETWORKS.score(TAKE, RATE))


@pytest.mark.parametrize("name", NETWORKS.tensors())
def test_a_missing_misshapen_or_infinite_tensor_is_refused(name):
    tensors = NETWORKS.tensors()
    good = tensors.pop(name)
    for damage in ({}, {name: good[None]}, {name: np.full(good.shape, np.inf)}):
        with pytest.raises(LipdriftError, match=name):
            PaperNetworks.from_tensors(tensors | damage)


@pytest.mark.parametrize("bad", [np.zeros((2, 4)), np.full((2, 3), np.nan)])
def test_bad_features_are_refused(bad):
    with pytest.raises(LipdriftError, match="features"):
        NETWORKS.score(bad, RATE)
