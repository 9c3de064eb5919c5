"""Learning where each word's components lie, on average, as its clock runs."""

from itertools import pairwise

import numpy as np

from lipdrift.models.paced.increments import EXTRA_COLUMNS
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.parameters import MeanPaths
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.fitting.paced.e_step import Batch, align, weighted_rows

_PRIOR_TICKS = 0.01  # only keeps a unit that no take reached at 0


def fit_mean_paths(
    networks: PacedNetworks, batch: Batch, labels: Ints, lip_outputs: int
) -> MeanPaths:
    """The mean paths of the lip model's outputs, or else of all components less a take's mean.

    Either way they hold little of a pose or of a face.
    """
    components = networks.width // 2
    used = np.arange(components) >= components - (lip_outputs or components)
    centring = np.full(components, float(not lip_outputs))
    spread = np.sqrt((_centred(batch, centring)[:, used] ** 2).sum(axis=1).mean())
    reading = np.stack([centring, used / max(spread, 1e-6)])
    return MeanPaths(mean_levels(networks, batch, labels, reading), reading)


def mean_levels(networks: PacedNetworks, batch: Batch, labels: Ints, reading: Floats) -> Floats:
    """(units, components) the mean of the ticks that each hidden unit was on for."""
    (retention, bias, whitening), (centring, scales) = networks.dynamics, reading
    rows = weighted_rows(batch.remainder(retention, bias) @ whitening, networks.settings)
    increments, extra = np.hsplit(rows, [-EXTRA_COLUMNS])
    levels, ones = _centred(batch, centring) * scales, np.ones((len(rows), 1))
    rows = np.hstack([increments, levels, ones, extra], dtype=np.float32)
    table, takes = networks.grid.state_table(networks.words.weights), np.arange(len(labels))
    sums = align(table, rows, batch.first, takes, labels, np.ones(len(labels))).moments
    return np.asarray(sums[:, networks.width : -1] / (sums[:, -1:] + _PRIOR_TICKS))


def _centred(batch: Batch, centring: Floats) -> Floats:
    takes = (batch.now[start:end, : len(centring)] for start, end in pairwise(batch.first))
    return np.concatenate([take - centring * take.mean(axis=0) for take in takes])
