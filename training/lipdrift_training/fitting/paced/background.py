"""Learning rest and the fillers, which stand for everything that is no taught word."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.parameters import Dynamics
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.fitting.paced.e_step import Batch

# These are set by hand.
MOST_FILLERS = 64
"""The most from one set of takes. A new bank may have as many again, of many speakers' talk."""
_TICKS_PER_FILLER = 15  # the least data for each
_PRIOR_TICKS = 2.0  # draws a filler with few ticks toward no drift
_QUIET_SHARE = 0.2  # of the ticks outside words: the stillest ones, from which rest is learned
_RIDGE = 0.3  # times the mean variance, in the regression that completes the fillers of talk

_LASTING_FILLERS = 2 * MOST_FILLERS  # the most that a new bank has
# These two bound the time that k-means takes.
_SAMPLED_TICKS = 8_000
_ITERATIONS = 6


def fit_background(
    dynamics: Dynamics, takes: Sequence[Floats], outside: Sequence[Floats], rng: np.random.Generator
) -> Floats:
    """(1 + fillers, features) rest, from the stillest ticks outside words, and clusters of all.

    The takes' own ticks count too. Out of order they are a model of any speech, so a bank can
    refuse unknown words although it was shown none.
    """
    chosen, deltas, increments = _sample(dynamics, [*takes, *outside], rng)
    speed = np.linalg.norm(deltas @ dynamics.delta_whitening, axis=1)
    is_outside = chosen >= sum(len(take) - 1 for take in takes)
    candidates = np.flatnonzero(is_outside) if is_outside.any() else np.arange(len(chosen))
    quiet = candidates[speed[candidates] <= np.quantile(speed[candidates], _QUIET_SHARE)]
    return np.vstack([increments[quiet].mean(axis=0), k_means(increments, rng)])


def talk_fillers(dynamics: Dynamics, batch: Batch, runs: Floats) -> Floats:
    """(fillers, features) the drifts of many speakers' talk, which a few takes do not cover.

    `runs` gives the drifts of the lip model's outputs, which are the last components. A regression
    on this person's takes predicts the drifts of the other components from those.
    """
    half, outputs = len(dynamics.bias) // 2, runs.shape[2]
    own = np.r_[half - outputs : half, 2 * half - outputs : 2 * half]
    before, now = np.concatenate([runs[:, 1:], np.diff(runs, axis=1)], axis=2).swapaxes(0, 1)
    known = now - before * dynamics.retention[own] - dynamics.bias[own]
    increments = batch.remainder(dynamics.retention, dynamics.bias).astype(np.float64)
    gram = increments[:, own].T @ increments[:, own]
    gram += (_RIDGE * np.trace(gram) / len(own) + 1e-9) * np.eye(len(own))
    drifts = known @ np.linalg.solve(gram, increments[:, own].T @ increments)
    drifts[:, own] = known
    return np.asarray(drifts @ dynamics.whitening)


def add_fillers(
    networks: PacedNetworks, stretches: Sequence[Floats], rng: np.random.Generator
) -> PacedNetworks:
    """The networks with further fillers, clustered from the ticks of these stretches.

    The bank's first fillers always stay. Of those added later, the oldest make room for the new.
    """
    fresh = k_means(_sample(networks.dynamics, stretches, rng)[2], rng)
    count, units = len(networks.background) - 1, len(networks.words.weights)
    excess = max(count + len(fresh) - _LASTING_FILLERS - MOST_FILLERS, 0)
    kept = np.delete(np.arange(count), slice(_LASTING_FILLERS, _LASTING_FILLERS + excess))
    offsets = networks.search_tuning.offsets
    offsets = np.vstack([offsets[:units], offsets[units + kept], 0 * fresh])
    return replace(
        networks,
        background=np.vstack([networks.background[np.r_[0, 1 + kept]], fresh]),
        search_tuning=networks.search_tuning._replace(offsets=offsets),
    )


def _sample(
    dynamics: Dynamics, stretches: Sequence[Floats], rng: np.random.Generator
) -> tuple[Ints, Floats, Floats]:
    """Some ticks: their indices, their deltas and their whitened increments."""
    batch = Batch.join(stretches)
    chosen = np.sort(rng.permutation(len(batch.now))[:_SAMPLED_TICKS])
    sample = Batch(batch.now[chosen], batch.before[chosen], batch.first[:0])
    return chosen, np.hsplit(sample.now, 2)[1], sample.whitened(dynamics)


def k_means(increments: Floats, rng: np.random.Generator, iterations: int = _ITERATIONS) -> Floats:
    """(fillers, columns) the centres of clusters of the rows, each drawn a little toward 0."""
    count = int(np.clip(len(increments) // _TICKS_PER_FILLER, 1, MOST_FILLERS))
    centres = 0.5 * increments[rng.choice(len(increments), count, replace=False)]
    for _ in range(iterations):
        nearest = (increments @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        members = np.eye(count, dtype=np.float32)[nearest]
        centres = members.T @ increments / (members.sum(axis=0)[:, None] + _PRIOR_TICKS)
    return np.asarray(centres)
