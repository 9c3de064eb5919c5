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

from lipdrift.models.graph import FILLER, IDLE, PAD, REST, WEIGHT, StateTable
from lipdrift.numeric.arithmetic import product, square
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.compiled import kernel

EXTRA_COLUMNS = 3  # REST, FILLER and WEIGHT


class Observer(NamedTuple):
    """The shared parameters, as `observe` reads them. Matrices are `transposed`.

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
    before, now = features[:-1], features[1:]
    (count, size), (shared, whitening, metric) = now.shape, observer[:3]
    left, deltas = np.empty((count, size), np.float32), np.empty((count, size // 2), np.float32)
    for t in range(count):
        for j in range(size):
            left[t, j] = now[t, j] - shared[0, j] * before[t, j] - shared[1, j]
        for j in range(size // 2):
            deltas[t, j] = now[t, size // 2 :][j]
    whitened, moving = product(left, whitening), product(deltas, observer.motion)
    y, rows = product(whitened, metric), np.empty((count, size + EXTRA_COLUMNS), np.float32)
    products, energy, tail = product(y, observer.background), observer.energy, observer.tail
    for t in range(count):
        weight = np.float32(observer.temper * (tail + size) / (tail + square(whitened[t])))
        for j in range(size):
            rows[t, j] = weight * y[t, j]
        # Rest is the better of two networks: one learned, and one that stays wherever it is.
        rest = max((square(y[t]) - square(moving[t])) / 2, products[t, 0] - energy[0])
        best = np.float32(-np.inf)
        for k in range(1, len(energy)):
            best = max(best, products[t, k] - energy[k])
        rows[t, REST], rows[t, FILLER], rows[t, WEIGHT] = weight * rest, weight * best, weight
    return rows


@kernel
def units_of(table: StateTable, word: int) -> tuple[int, int]:
    """The first hidden unit of a word, and the one after its last."""
    low, high = table.first[word] + PAD, table.first[word + 1]
    return np.int64(table.unit[low]), np.int64(table.unit[high - 1]) + 2  # type: ignore[return-value]


@kernel
def emission_scores(
    table: StateTable, units: tuple[int, int], rows: Floats, rest_cost: float, filler_cost: float
) -> Floats:
    """(ticks, columns) those of some rows. Of the hidden units, only `units` are filled in."""
    emissions = np.empty((len(rows), len(table.readout) - IDLE), np.float32)
    products = product(rows, table.readout[units[0] : units[1]])
    for t in range(len(rows)):
        own = emissions[t, units[0] :]
        for unit in range(products.shape[1]):
            own[unit] = products[t, unit]
        emissions[t, REST], emissions[t, FILLER] = (
            rows[t, REST] - rest_cost,
            rows[t, FILLER] - filler_cost,
        )
        emissions[t, IDLE], emissions[t, WEIGHT] = (
            max(emissions[t, REST], emissions[t, FILLER]),
            rows[t, WEIGHT],
        )
    return emissions
