"""Learning rest and the fillers, which stand for everything that is no taught word."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift_training.fitting.paced.alignment import Batch

MOST_FILLERS = 64
_TICKS_PER_FILLER = 15
_SAMPLED_TICKS = 8_000
_ITERATIONS = 6
_PRIOR_TICKS = 2.0
_QUIET_SHARE = 0.2


def fit_background(
    networks: PacedNetworks,
    takes: Sequence[Floats],
    outside: Sequence[Floats],
    rng: np.random.Generator,
) -> PacedNetworks:
    """Fit rest to the stillest ticks outside words, and cluster all ticks into fillers.

    The takes' own ticks count too. Out of order they are a model of any speech, so a bank can
    refuse unknown words although it was shown none.
    """
    batch = Batch.join([*takes, *outside])
    spoken = sum(len(take) - 1 for take in takes)
    chosen = np.sort(rng.permutation(len(batch.now))[:_SAMPLED_TICKS])
    sample = Batch(batch.now[chosen], batch.before[chosen], batch.first[:0])
    increments = sample.remainder(networks.retention, networks.bias) @ networks.whitening
    speed = np.linalg.norm(
        sample.now[:, networks.width // 2 :] @ networks.observer.motion.T, axis=1
    )
    candidates = np.flatnonzero(chosen >= spoken if chosen[-1] >= spoken else chosen >= 0)
    quiet = candidates[speed[candidates] <= np.quantile(speed[candidates], _QUIET_SHARE)]
    count = int(np.clip(len(increments) // _TICKS_PER_FILLER, 1, MOST_FILLERS))
    fillers = _cluster(increments, count, rng)
    return replace(
        networks,
        background=np.vstack([increments[quiet].mean(axis=0), fillers]),
        search_offsets=np.vstack([networks.search_offsets[: len(networks.weights)], 0 * fillers]),
    )


def _cluster(increments: Floats, count: int, rng: np.random.Generator) -> Floats:
    """k-means, with each centre drawn a little toward 0, the drift of no network at all."""
    centres = 0.5 * increments[rng.choice(len(increments), count, replace=False)]
    for _ in range(_ITERATIONS):
        nearest = (increments @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        members = np.eye(count, dtype=np.float32)[nearest]
        centres = members.T @ increments / (members.sum(axis=0)[:, None] + _PRIOR_TICKS)
    return np.asarray(centres)
