"""The E-step: where each word's clock was at each tick of a take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from lipdrift.arrays import Floats, Ints
from lipdrift.compiled import kernel
from lipdrift.models.paced.clock import PAD, STEPS, Grid
from lipdrift.models.paced.increments import EXTRA_COLUMNS, TAIL, TEMPER, WEIGHT
from lipdrift.models.paced.networks import Lattice
from lipdrift.models.paced.scorer import Mass, advance, cell_evidence, exponential, finish

_FLOOR = 1e-100
_NEGLIGIBLE = 1e-5
_BLOCK_VALUES = 1_000_000


class Batch(NamedTuple):
    """Takes laid end to end.

    Attributes:
        now: (ticks, features).
        before: (ticks, features) the tick before each.
        first: (takes + 1,) where each take begins.
    """

    now: Floats
    before: Floats
    first: Ints

    @classmethod
    def join(cls, takes: Sequence[Floats]) -> "Batch":
        """Join takes that each start with the tick before their first."""
        first = np.cumsum([0, *(len(take) - 1 for take in takes)])
        now, before = (np.concatenate([take[rows] for take in takes]) for rows in np.s_[1:, :-1])
        return cls(now, before, first)

    def remainder(self, retention: Floats, bias: Floats) -> Floats:
        """(ticks, features) each increment, less the shared leak and bias."""
        return np.asarray(self.now - self.before * retention - bias, np.float32)


class Statistics(NamedTuple):
    """Expected sums over aligned ticks, each tick counted by its weight.

    Attributes:
        occupancy: (cells,) how much of each cell there was.
        moments: (units, features) the increments that each hidden unit was on for.
        log_likelihood: Of all the takes.
    """

    occupancy: Floats
    moments: Floats
    log_likelihood: float


def weigh_increments(whitened: Floats) -> Floats:
    """Rows as `observe` makes them, from whitened increments, with no evidence for background."""
    size = whitened.shape[1]
    rows = np.zeros((len(whitened), size + EXTRA_COLUMNS), np.float32)
    rows[:, WEIGHT] = TEMPER * (TAIL + size) / (TAIL + np.einsum("ij,ij->i", whitened, whitened))
    rows[:, :size] = whitened * rows[:, WEIGHT, None]
    return rows


def basis(grid: Grid) -> scipy.sparse.csr_array:
    """(cells, units) the output of every hidden unit in every cell."""
    cells = np.tile(np.arange(len(grid.unit)), 2)
    outputs = np.concatenate([1 - grid.blend, grid.blend]) * np.tile(grid.live, 2)
    return scipy.sparse.csr_array((outputs, (cells, np.concatenate([grid.unit, grid.unit + 1]))))


def align(
    lattice: Lattice, rows: Floats, first: Ints, takes: Ints, words: Ints, shares: Floats
) -> Statistics:
    """Align each of `takes` with its entry of `words`, and count it `shares` times."""
    occupancy, moments = np.zeros(len(lattice.energy)), np.zeros(lattice.readout.shape)
    total = _align(lattice, rows, first, takes, words, shares, occupancy, moments)
    return Statistics(occupancy, moments, total)


def score_all(lattice: Lattice, rows: Floats, first: Ints) -> Floats:
    """(takes, words) the scorer's log-likelihoods."""
    scores = np.empty((len(first) - 1, len(lattice.grid.first) - 1))
    step = max(_BLOCK_VALUES * len(scores) // (len(rows) * len(lattice.readout)), 1)
    for take in range(0, len(scores), step):
        edges = first[take : take + step + 1]
        block = rows[edges[0] : edges[-1]]
        pulls = block[:, :-EXTRA_COLUMNS] @ lattice.readout.T
        _score(lattice, Mass.create(lattice), block, pulls, edges - edges[0], scores[take:])
    return scores


@kernel
def _score(
    lattice: Lattice, mass: Mass, rows: Floats, pulls: Floats, first: Ints, scores: Floats
) -> None:
    seen, loose = first[0], first[0] > 0  # 0 and False; as literals they would compile it again
    for take in range(len(first) - 1):
        ticks = slice(first[take], first[take + 1])
        advance(lattice, mass, rows[ticks], pulls[ticks], seen, loose)
        scores[take] = finish(lattice, mass)


@kernel
def _align(
    lattice: Lattice,
    rows: Floats,
    first: Ints,
    takes: Ints,
    words: Ints,
    shares: Floats,
    occupancy: Floats,
    moments: Floats,
) -> float:
    grid, total = lattice.grid, 0.0
    for i in range(len(takes)):
        take = rows[first[takes[i]] : first[takes[i] + 1]]
        low, high = grid.first[words[i]] + PAD, grid.first[words[i] + 1]
        evidence = cell_evidence(lattice, words[i], take)
        posterior, score = _posterior(evidence, grid.entry[low:high], grid.exit[low:high])
        total += shares[i] * score
        for t in range(len(take)):
            for s in range(low, high):
                if posterior[t, s - low] > _NEGLIGIBLE:
                    share = shares[i] * posterior[t, s - low]
                    occupancy[s] += share * take[t, WEIGHT]
                    lower, upper = moments[grid.unit[s]], moments[np.int64(grid.unit[s]) + 1]
                    for j in range(len(lower)):
                        lower[j] += share * (1 - grid.blend[s]) * take[t, j]
                        upper[j] += share * grid.blend[s] * take[t, j]
    return total


@kernel
def _posterior(evidence: Floats, entry: Floats, leaving: Floats) -> tuple[Floats, float]:
    """The forward-backward recursion: (ticks, cells) probabilities, and the log-likelihood."""
    ticks, cells = evidence.shape
    factor, forward, score = np.empty((ticks, cells)), np.empty((ticks, cells)), 0.0
    for t in range(ticks):
        total = 0.0
        for s in range(cells):
            factor[t, s] = exponential(evidence[t, s])
            mass = entry[s] if t == 0 else _FLOOR
            for step in range(min(len(STEPS), s + 1) if t else 0):
                mass += STEPS[step] * forward[t - 1, s - step]
            forward[t, s] = mass * factor[t, s]
            total += forward[t, s]
        forward[t] /= total
        score += np.log(total)
    score += np.log((forward[-1] * leaving).sum())
    backward = leaving.copy()
    for t in range(ticks - 1, -1, -1):
        total = onward = 0.0
        for s in range(cells):
            forward[t, s] *= backward[s]
            backward[s] *= factor[t, s]
            total += forward[t, s]
            onward += backward[s]
        for s in range(cells):
            forward[t, s] /= total
            mass = 0.0
            for step in range(min(len(STEPS), cells - s)):
                mass += STEPS[step] * backward[s + step]
            backward[s] = mass / onward + _FLOOR
    return forward, score
