"""The hidden clock of a paced network, on a grid.

All hidden units of a word follow one clock P, which runs from 0 to 1 at an uncertain pace. Unit j
is a ramp that rises as P passes its centre. Read as differences of neighbours, the units are
triangles that sum to one, so at any P the drift is a blend of just two rows of weights.

Each word's grid has as many cells as make its usual step 1.5 cells. One set of step
probabilities then serves every word, and all grids lie end to end in flat arrays.
"""

from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats, Ints

CELLS_PER_TICK = 1.5
STEPS = (0.075, 0.425, 0.425, 0.075)
"""The probability that the clock moves 0, 1, 2 or 3 cells in one tick."""
PAD = len(STEPS) - 1
"""Dead cells before each grid, so that no step reaches into it from the word before."""
EDGE = 0.1
"""The standard deviation of the clock's first value about 0, and of its last about 1."""


class Grid(NamedTuple):
    """The clocks of all words. Word w owns the cells from `first[w] + PAD` to `first[w + 1]`.

    Attributes:
        first: (words + 1,) where each word's dead cells begin.
        place: (cells,) the clock's value.
        unit: (cells,) the lower of the two hidden units that are on, counted over all words.
        blend: (cells,) the share of the upper one.
        entry: (cells,) the probability that the clock starts here.
        exit: (cells,) the weight of its ending here, 1 at P = 1.
        live: (cells,) 1, or 0 on dead cells.
    """

    first: Ints
    place: Floats
    unit: Ints
    blend: Floats
    entry: Floats
    exit: Floats
    live: Floats

    def cells(self, word: int) -> slice:
        """The live cells of one word."""
        return slice(int(self.first[word]) + PAD, int(self.first[word + 1]))

    def read(self, weights: Floats) -> Floats:
        """(cells, ...) what the hidden units give in each cell, from (units, ...) weights."""
        blend = self.blend.reshape(-1, *[1] * (weights.ndim - 1))
        return np.asarray((1 - blend) * weights[self.unit] + blend * weights[self.unit + 1])


def lay_out(ticks: Floats, units: Ints) -> Grid:
    """The grid of words that last `ticks` on average and have `units` hidden units each."""
    sizes = np.maximum(np.rint(CELLS_PER_TICK * (ticks - 1)).astype(np.int64) + 1, 3)
    first = np.concatenate([[0], np.cumsum(sizes + PAD)])
    word = np.repeat(np.arange(len(sizes)), sizes + PAD)
    index = np.arange(first[-1]) - first[word] - PAD
    live = (index >= 0).astype(np.float64)
    place = live * index / (sizes[word] - 1)
    along = place * (units[word] - 1)
    lower = np.minimum(along.astype(np.int64), units[word] - 2)
    unit = lower + (np.cumsum(units) - units)[word]
    entry = live * np.exp(-0.5 * (place / EDGE) ** 2)
    entry /= np.bincount(word, entry)[word]
    leaving = live * np.exp(-0.5 * ((1 - place) / EDGE) ** 2)
    blend = (along - lower).astype(np.float32)
    return Grid(first, place, unit.astype(np.uint32), blend, entry, leaving, live)
