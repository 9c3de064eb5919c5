"""The E-step: where each word's clock was at each tick of a take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from lipdrift.models.graph import BACKGROUNDS, BAND, PAUSE, WEIGHT, StateTable, one_word
from lipdrift.models.paced.clock import Grid
from lipdrift.models.paced.increments import EXTRA_COLUMNS, emission_scores, units_of
from lipdrift.models.paced.parameters import Dynamics
from lipdrift.models.paced.scorer import Costs, advance, empty_mass
from lipdrift.models.paced.settings import PacedSettings
from lipdrift.models.passes import Posterior, forward, forward_backward
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel

_NEGLIGIBLE = 1e-5  # a posterior below this is left out of the sums, to save time
_BAND_PAYS = 8 * BAND  # cells in a word: about where the band outruns the scorer's own kernel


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
        now = np.concatenate([take[1:] for take in takes])
        before = np.concatenate([take[:-1] for take in takes])
        return cls(now, before, first)

    def remainder(self, retention: Floats, bias: Floats) -> Floats:
        """(ticks, features) each increment, less the shared leak and bias."""
        return np.asarray(self.now - self.before * retention - bias, np.float32)

    def whitened(self, dynamics: Dynamics) -> Floats:
        """(ticks, features) those remainders, in units in which the noise is standard normal."""
        return self.remainder(dynamics.retention, dynamics.bias) @ dynamics.whitening


class AlignedSums(NamedTuple):
    """Expected sums over aligned ticks, each tick counted by its weight.

    Attributes:
        occupancy: (cells,) how much of each cell there was.
        moments: (units, features) the increments that each hidden unit was on for.
        log_likelihood: Of all the takes.
    """

    occupancy: Floats
    moments: Floats
    log_likelihood: float


def weighted_rows(whitened: Floats, settings: PacedSettings) -> Floats:
    """Rows as `observe` makes them, from whitened increments, with no evidence for background."""
    size, squares = whitened.shape[1], np.einsum("ij,ij->i", whitened, whitened)
    rows = np.zeros((len(whitened), size + EXTRA_COLUMNS), np.float32)
    rows[:, WEIGHT] = settings.temper * (settings.tail + size) / (settings.tail + squares)
    rows[:, :size] = whitened * rows[:, WEIGHT, None]
    return rows


def basis(grid: Grid) -> scipy.sparse.csr_array:
    """(cells, units) the output of every hidden unit in every cell."""
    cells, live = np.tile(np.arange(len(grid.unit)), 2), np.tile(grid.weights[PAUSE], 2)
    outputs = np.concatenate([1 - grid.blend, grid.blend]) * live
    return scipy.sparse.csr_array((outputs, (cells, np.concatenate([grid.unit, grid.unit + 1]))))


def align(
    table: StateTable, rows: Floats, first: Ints, takes: Ints, words: Ints, shares: Floats
) -> AlignedSums:
    """Align each of `takes` with its entry of `words`, and count it `shares` times.

    Columns between the increments and the extra ones align nothing, but get moments too.
    """
    occupancy = np.zeros(len(table.energy))
    moments = np.zeros((len(table.readout), rows.shape[1] - EXTRA_COLUMNS))
    total = _align(table, rows, first, takes, words, shares, occupancy, moments)
    return AlignedSums(occupancy[: table.first[-1 - BACKGROUNDS]], moments, total)


def align_labelled(table: StateTable, rows: Floats, first: Ints, labels: Ints) -> AlignedSums:
    """Align every take with its own word, once."""
    return align(table, rows, first, np.arange(len(labels)), labels, np.ones(len(labels)))


def score_all(table: StateTable, rows: Floats, first: Ints) -> Floats:
    """(takes, words) the log-likelihoods of words that fill their takes."""
    count = len(table.first) - 1 - BACKGROUNDS
    if np.diff(table.first).max() > _BAND_PAYS:
        return score_some(table, rows, first, np.tile(np.arange(count), (len(first) - 1, 1)))
    scores, mass = np.empty((len(first) - 1, count)), empty_mass(table.first)
    for take, own in enumerate(np.split(rows, first[1:-1])):
        # Training may use BLAS, which is faster than the stream's own product.
        products = own[:, :-EXTRA_COLUMNS] @ table.readout.T
        scores[take] = advance(table, Costs(), *mass, own, products, 0)
    return scores


@kernel
def score_some(table: StateTable, rows: Floats, first: Ints, words: Ints) -> Floats:
    """The same for only some words of each take, given as (takes, n) indices."""
    scores = np.empty(words.shape)
    for take in range(len(words)):
        own = rows[first[take] : first[take + 1]]
        for i, word in enumerate(words[take]):
            emissions = emission_scores(table, units_of(table, word), own, 0.0, 0.0)
            graph = one_word(table, word, len(own), np.inf, np.inf, np.int64(BAND))
            scores[take, i] = forward(table, graph, emissions).log_likelihood
    return scores


@kernel
def _align(
    table: StateTable,
    rows: Floats,
    first: Ints,
    takes: Ints,
    words: Ints,
    shares: Floats,
    occupancy: Floats,
    moments: Floats,
) -> float:
    total, entries = 0.0, np.zeros(len(table.first))
    for i in range(len(takes)):
        take, units = rows[first[takes[i]] : first[takes[i] + 1]], units_of(table, words[i])
        emissions = emission_scores(table, units, take, 0.0, 0.0)
        columns = np.empty(emissions.shape, np.float32)
        columns[:, units[0] : units[1]] = 0
        graph = one_word(table, words[i], len(take), np.inf, np.inf, np.int64(BAND))
        posterior = Posterior(columns, occupancy, entries)
        total += shares[i] * forward_backward(table, graph, emissions, shares[i], posterior)
        for t in range(len(take)):
            for unit in range(*units):
                if abs(columns[t, unit]) > _NEGLIGIBLE * abs(shares[i]):
                    for j in range(moments.shape[1]):
                        moments[unit, j] += columns[t, unit] * take[t, j]
    return total
