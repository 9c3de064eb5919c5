"""What every network sees of a tick: its whitened increment.

The leak, the bias and the noise are the same for all networks. With them taken out, a tick is a
vector y that a network with drift m expects to be m plus standard normal noise, and its term in
Girsanov's sum (9.2) is y.m - |m|^2 / 2. That term, times the tick's weight, is its *evidence*.

The weight is the same for every network. It tempers the sum, and it falls for a tick far larger
than usual, such as a tracking slip. A *row* holds weight * y, and then the evidence for REST, that
for the best FILLER, and the WEIGHT.
"""

from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel
from lipdrift.models.graph import FILLER, IDLE, PAD, REST, WEIGHT, Lattice
from lipdrift.numerics import multiply, square

EXTRA_COLUMNS = 3


class Observer(NamedTuple):
    """The shared parameters, as `observe` reads them. Matrices are `padded`, a row to each output.

    Attributes:
        shared: (2, features) the retention, 1 - rho dt, and the bias, xi dt.
        whitening: (features, features) from what is left of an increment to unit noise.
        metric: (features, features) discriminative tuning's change to the whitening.
        motion: (features, components) from a delta to its distance from keeping still.
        background: (1 + fillers, features) the drift of rest and of each filler.
        energy: (1 + fillers,) half the squared length of each.
        temper: As in the settings.
        tail: Likewise.
    """

    shared: Floats
    whitening: Floats
    metric: Floats
    motion: Floats
    background: Floats
    energy: Floats
    temper: float
    tail: float


@kernel
def observe(observer: Observer, features: Floats) -> Floats:
    """The (n, features + EXTRA_COLUMNS) rows of n + 1 ticks."""
    shared, whitening, metric, motion, background, energy, temper, tail = observer
    size, wide = features.shape[1], whitening.shape[1]
    rows = np.empty((len(features) - 1, size + EXTRA_COLUMNS), np.float32)
    work = np.zeros((5, max(wide, len(background))), np.float32)
    left, delta, whitened, y, other = work[0], work[1], work[2], work[3], work[4]
    for t in range(len(rows)):
        before, now, row = features[t], features[t + 1], rows[t]
        for j in range(size):
            left[j] = now[j] - shared[0, j] * before[j] - shared[1, j]
        multiply(whitening, left, wide, whitened)
        multiply(metric, whitened, wide, y)
        weight = np.float32(temper * (tail + size) / (tail + square(whitened, wide)))
        for j in range(size):
            row[j] = weight * y[j]
        row[WEIGHT] = weight

        # Rest is the better of two networks: one learned, and one that stays wherever it is.
        for j in range(size // 2):
            delta[j] = now[size // 2 :][j]
        multiply(motion, delta, motion.shape[1], other)
        still = 0.5 * weight * (square(y, wide) - square(other, size))
        multiply(background, y, wide, other)
        row[REST], best = max(still, weight * (other[0] - energy[0])), np.float32(-np.inf)
        for k in range(1, len(background)):
            best = max(best, other[k] - energy[k])
        row[FILLER] = weight * best
    return rows


@kernel
def units_of(lattice: Lattice, word: int) -> tuple[int, int]:
    """The first hidden unit of a word, and the one after its last."""
    low, high = lattice.first[word] + PAD, lattice.first[word + 1]
    return np.int64(lattice.unit[low]), np.int64(lattice.unit[high - 1]) + 2  # type: ignore[return-value]


@kernel
def pulls_of(
    readout: Floats, units: tuple[int, int], rows: Floats, rest_cost: float, filler_cost: float
) -> Floats:
    """(ticks, columns) the pulls of some rows. Of the hidden units, only `units` are filled in."""
    pulls, own = np.empty((len(rows), len(readout) - IDLE), np.float32), slice(*units)
    for t in range(len(rows)):
        multiply(readout[own], rows[t], readout.shape[1], pulls[t, own])
        pulls[t, REST], pulls[t, FILLER] = rows[t, REST] - rest_cost, rows[t, FILLER] - filler_cost
        pulls[t, IDLE], pulls[t, WEIGHT] = max(pulls[t, REST], pulls[t, FILLER]), rows[t, WEIGHT]
    return pulls
