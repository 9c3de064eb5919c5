"""Learning where each word's components lie, on average, as its clock runs."""

from itertools import pairwise

import numpy as np

from lipdrift.models.paced.increments import EXTRA_COLUMNS
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.parameters import MeanPaths
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.fitting.paced.e_step import Batch, align_labelled, weighted_rows

_PRIOR_TICKS = 0.01  # only keeps a unit that no take reached at 0


def fit_mean_paths(
    networks: PacedNetworks, batch: Batch, labels: Ints, lip_outputs: int
) -> MeanPaths:
    """The mean paths of the lip model's outputs. Without that model, those of all components.

    A path should not depend on the pose or the face. The lip model's outputs hardly do, and other
    components have each take's own mean subtracted.
    """
    components = networks.width // 2
    used = np.arange(components) >= components - (lip_outputs or components)
    centring = np.full(components, float(not lip_outputs))
    spread = np.sqrt((_centred(batch, centring)[:, used] ** 2).sum(axis=1).mean())
    reading = np.stack([centring, used / max(spread, 1e-6)])
    return MeanPaths(mean_levels(networks, batch, labels, reading), reading)


def mean_levels(networks: PacedNetworks, batch: Batch, labels: Ints, reading: Floats) -> Floats:
    """(units, components) the mean of the ticks that each hidden unit was on for."""
    centring, scales = reading
    rows = weighted_rows(batch.whitened(networks.dynamics), networks.settings)
    # Alignment sums any columns that are added to the rows. The column of ones counts the ticks.
    increments, extra = np.hsplit(rows, [-EXTRA_COLUMNS])
    levels, ones = _centred(batch, centring) * scales, np.ones((len(rows), 1))
    rows = np.hstack([increments, levels, ones, extra], dtype=np.float32)
    table = networks.grid.state_table(networks.words.weights)
    sums = align_labelled(table, rows, batch.first, labels).moments
    return np.asarray(sums[:, networks.width : -1] / (sums[:, -1:] + _PRIOR_TICKS))


def _centred(batch: Batch, centring: Floats) -> Floats:
    takes = (batch.now[start:end, : len(centring)] for start, end in pairwise(batch.first))
    return np.concatenate([take - centring * take.mean(axis=0) for take in takes])
