"""The hidden clock of a paced network, on a grid.

All hidden units of a word follow one clock P, which runs from 0 to 1 at an uncertain pace. Unit j
is a ramp that rises as P passes its centre. Read as differences of neighbours, the units are
triangles that sum to one, so at any P the drift is a blend of just two rows of weights.

Each word's grid has as many cells as make its usual move that of the settings. One set of step
probabilities then serves every word, and all grids lie end to end in flat arrays.
"""

from typing import NamedTuple

import numpy as np

from lipdrift.models.graph import BACKGROUNDS, ENTRY, EXIT, PAD, PAUSE, STAY, StateTable
from lipdrift.models.paced.settings import PacedSettings
from lipdrift.numeric.arrays import Floats, Ints

# The search may skip at most about a syllable at each end of a long phrase. Otherwise it ends some
# before the lips do. This did better than 9 when the panel's development sittings were held out.
_MOST_SKIPPED_TICKS = 6


class Grid(NamedTuple):
    """The clocks of all words. Word w owns the cells from `first[w] + PAD` to `first[w + 1]`.

    Attributes:
        first: (words + 1,) where each word's dead cells begin.
        progress: (cells,) the clock's value, from 0 to 1.
        unit: (cells,) the lower of the two hidden units that are on, counted over all words.
        blend: (cells,) the share of the upper one.
        moves: (PAD,) the probabilities of moving on 1, 2 and 3 cells.
        weights: (4, cells) as a `StateTable` has them.
    """

    first: Ints
    progress: Floats
    unit: Ints
    blend: Floats
    moves: Floats
    weights: Floats

    def cells(self, word: int) -> slice:
        """The live cells of one word."""
        return slice(int(self.first[word]) + PAD, int(self.first[word + 1]))

    def read(self, weights: Floats) -> Floats:
        """(cells, ...) what the hidden units give in each cell, from (units, ...) weights."""
        blend = self.blend.reshape(-1, *[1] * (weights.ndim - 1))
        return np.asarray((1 - blend) * weights[self.unit] + blend * weights[self.unit + 1])

    def energy(self, drifts: Floats) -> Floats:
        """(cells,) half the squared length of each cell's drift, from those of the units."""
        own = np.einsum("ij,ij->i", drifts, drifts)
        cross = np.einsum("ij,ij->i", drifts[:-1], drifts[1:])[self.unit]
        upper, lower = self.blend, 1 - self.blend
        squares = lower**2 * own[self.unit] + upper**2 * own[self.unit + 1]
        return np.asarray(squares / 2 + lower * upper * cross)

    def state_table(self, readout: Floats, energy: Floats | None = None) -> StateTable:
        """The words with these (units, features) drifts, and the background after them."""
        readout, size = np.ascontiguousarray(readout, np.float32), BACKGROUNDS * (PAD + 1)
        background = np.zeros((4, BACKGROUNDS, PAD + 1))
        background[[ENTRY, EXIT], :, PAD] = 1
        background[STAY, :, PAD] = 1, 0, 1  # rest is entered afresh in each tick, at no cost
        weights = np.hstack([self.weights, background.reshape(4, size)])
        with np.errstate(divide="ignore"):
            log_weights = np.log(weights)
        energy = self.energy(readout) if energy is None else energy
        return StateTable(
            np.append(self.first, self.first[-1] + (PAD + 1) * np.arange(1, BACKGROUNDS + 1)),
            np.append(self.unit, len(readout) + np.arange(size) // (PAD + 1)).astype(np.uint32),
            np.append(self.blend, np.zeros(size)).astype(np.float32),
            np.append(energy, np.zeros(size)).astype(np.float32),
            self.moves,
            weights,
            log_weights,
            readout,
        )

    def chained(self, ticks: Floats, margin: Floats, settings: PacedSettings) -> "Grid":
        """The grid for words that follow one another.

        A network also knows a margin around its word. In a chain, that belongs to its neighbours.
        """
        sizes, weights = np.diff(self.first), self.weights.copy()
        inset = np.minimum(margin / np.maximum(ticks - 1, 1), settings.entry_reach)
        # (2, cells) how far each cell is from where its word really begins, and really ends.
        away = np.stack([self.progress, 1 - self.progress]) - np.repeat(inset, sizes)
        reach = np.minimum(settings.entry_reach, _MOST_SKIPPED_TICKS / ticks)
        # Even the shortest word must have a cell within reach of each end.
        reach = np.repeat(np.maximum(reach, 0.5 / (sizes - PAD - 1)), sizes)
        edges = (abs(away) <= reach) * np.exp(-0.5 * (away / settings.edge) ** 2)
        weights[[ENTRY, EXIT]] = edges * (weights[STAY] > 0)
        weights[PAUSE] *= abs(self.progress - 0.5) < 0.5 - settings.entry_reach
        return self._replace(weights=weights)


def lay_out(ticks: Floats, units: Ints, settings: PacedSettings) -> Grid:
    """The grid of words that last `ticks` on average and have `units` hidden units each."""
    sizes = np.maximum(np.rint(settings.cells_per_tick * (ticks - 1)).astype(np.int64) + 1, 3)
    first = np.concatenate([[0], np.cumsum(sizes + PAD)])
    word = np.repeat(np.arange(len(sizes)), sizes + PAD)
    index = np.arange(first[-1]) - first[word] - PAD
    live = (index >= 0).astype(np.float64)
    progress = live * index / (sizes[word] - 1)
    along = progress * (units[word] - 1)
    lower = np.minimum(along.astype(np.int64), units[word] - 2)
    unit = lower + (np.cumsum(units) - units)[word]
    entry, leaving = live * np.exp(-0.5 * (np.stack([progress, 1 - progress]) / settings.edge) ** 2)
    stay, *moves = settings.steps
    weights = np.stack([stay * live, entry / np.bincount(word, entry)[word], leaving, live])
    blend = (along - lower).astype(np.float32)
    return Grid(first, progress, unit.astype(np.uint32), blend, np.array(moves), weights)
