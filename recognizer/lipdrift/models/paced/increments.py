"""What every network sees of a tick: its whitened increment.

The leak, the bias and the noise are the same for all networks. With them taken out, a tick is a
vector y that a network with drift m expects to be m plus standard normal noise, and its term in
Girsanov's sum (9.2) is y.m - |m|^2 / 2. That term, times the tick's weight, is its *evidence*.

The weight is the same for every network. It tempers the sum, because a component and its delta
tell the same thing twice, and it falls for a tick far larger than usual, such as a tracking slip.
"""

from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel

TEMPER = 0.4
TAIL = 60.0
"""The degrees of freedom of the Student's t from which the weights come."""

# A row of increments holds weight * y, and then these columns.
WEIGHT, REST, FILLER = -3, -2, -1
EXTRA_COLUMNS = 3


class Observer(NamedTuple):
    """The shared parameters, as `observe` reads them. Matrices have a row for each output.

    Attributes:
        shared: (2, features) the retention, 1 - rho dt, and the bias, xi dt.
        whitening: (features, features) from what is left of an increment to unit noise.
        metric: (features, features) discriminative tuning's change to the whitening.
        motion: (features, components) from a delta to its distance from keeping still.
        background: (1 + fillers, features + 1) the drift of rest and of each filler, with half
            its squared length last.
    """

    shared: Floats
    whitening: Floats
    metric: Floats
    motion: Floats
    background: Floats


@kernel
def multiply(matrix: Floats, vector: Floats, size: int, product: Floats) -> None:
    """Write the product of the first `size` columns of a matrix with a vector."""
    last = len(matrix) - 1
    for p in range(0, len(matrix), 4):  # four rows at once hide the wait for each one's sum
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        a = b = c = d = np.float32(0)
        for j in range(size):
            a += matrix[p, j] * vector[j]
            b += matrix[q, j] * vector[j]
            c += matrix[r, j] * vector[j]
            d += matrix[s, j] * vector[j]
        product[p], product[q], product[r], product[s] = a, b, c, d


@kernel
def observe(observer: Observer, features: Floats) -> Floats:
    """(n, features + 3) increments, with the evidence for rest and fillers, from n + 1 ticks."""
    shared, whitening, metric, motion, background = observer
    size = features.shape[1]
    rows = np.empty((len(features) - 1, size + EXTRA_COLUMNS), np.float32)
    work = np.empty((3, max(size, len(background))), np.float32)
    left, y, other = work[0], work[1], work[2]
    for t in range(len(rows)):
        for j in range(size):
            left[j] = features[t + 1, j] - shared[0, j] * features[t, j] - shared[1, j]
        multiply(whitening, left, size, other)
        multiply(metric, other, size, y)
        weight = TEMPER * (TAIL + size) / (TAIL + _square(other, size))
        for j in range(size):
            rows[t, j] = weight * y[j]
        rows[t, WEIGHT] = weight

        # Rest is the better of two networks: one learned, and one that stays wherever it is.
        multiply(motion, features[t + 1, size // 2 :], size // 2, other)
        still = 0.5 * weight * (_square(y, size) - _square(other, size))
        multiply(background, y, size, other)
        rows[t, REST] = max(still, weight * (other[0] - background[0, size]))
        best = -np.inf
        for k in range(1, len(background)):
            best = max(best, other[k] - background[k, size])
        rows[t, FILLER] = weight * best
    return rows


@kernel
def _square(vector: Floats, size: int) -> float:
    total = 0.0
    for j in range(size):
        total += np.float64(vector[j]) ** 2
    return total
