"""The streaming Girsanov scorer.

A word's likelihood is an integral over its hidden paths (equation 3.8). A paced network has one
hidden path, its clock, so the integral is the forward pass over `graph.one_word`. This kernel makes
that pass for all words at once, in loops that vectorise across them. `benchmarks/scoring.py` shows
what that gains over the general pass, against which it is tested.
"""

from typing import NamedTuple

import numpy as np

from lipdrift.models.graph import (
    BACKGROUNDS,
    ENTRY,
    EXIT,
    FILLER,
    PAD,
    PAUSE,
    REST,
    STAY,
    WEIGHT,
    StateTable,
)
from lipdrift.numeric.arithmetic import exponential, product
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel

_RESCALE_EVERY = 4  # ticks: as rarely as the range of a double allows
_FLOOR = 1e-160  # four ticks at the limit of evidence keep this above the slow, subnormal numbers
_BEFORE, _AFTER, _SCALE = range(3)  # the rows that `empty_mass` describes


class Costs(NamedTuple):
    """The costs of `PacedSettings` for one extent. By default the word fills all the ticks."""

    rest: float = 0.0
    filler: float = 0.0
    margin: float = np.inf
    pause: float = np.inf


class Scorer:
    """Every word's log-likelihood for a take that arrives in pieces of any size."""

    def __init__(self, table: StateTable, costs: Costs) -> None:
        self._table, self._costs, self._seen = table, costs, 0
        self._cells, self._words = empty_mass(table.first)

    def push(self, rows: Floats) -> Floats:
        """Add rows from `observe`, and return the (words,) scores of all the ticks so far."""
        seen, self._seen = self._seen, self._seen + len(rows)
        products = product(rows, self._table.readout)
        return advance(self._table, self._costs, self._cells, self._words, rows, products, seen)


def empty_mass(first: Ints) -> tuple[Floats, Floats]:
    """The likelihood of no ticks, split by where the hidden path is.

    Returns:
        (2, cells) the mass on each clock value, and a row to work in.
        (3, words) the mass that idles before each word, that after it, and the log of the factor
        by which all of that word's mass was scaled down.
    """
    words = len(first) - 1 - BACKGROUNDS
    return np.zeros((2, first[words])), np.zeros((3, words))


@kernel
def advance(
    table: StateTable,
    costs: Costs,
    cells: Floats,
    words: Floats,
    rows: Floats,
    products: Floats,
    seen: int,
) -> Floats:
    """Move the mass on by some ticks after `seen` others, and return the (words,) scores.

    `products` is (ticks, units): each row's product with the drift of each hidden unit.
    """
    first, unit, blend, energy, moves, weights = table[:6]
    now, moved, factor = cells[0], cells[1], np.empty(cells.shape[1], np.float32)
    stay, live, margin = weights[STAY, PAD], weights[PAUSE], np.exp(-costs.margin)
    short, usual, long = moves[0], moves[1], moves[2]
    # Shifted views of the cells, so that every move is one loop over all words.
    one, two, three, here, into = now[PAD - 1 :], now[PAD - 2 :], now, now[PAD:], moved[PAD:]
    for t in range(len(rows)):
        emission, weight, rest = products[t], rows[t, WEIGHT], rows[t, REST] - costs.rest
        for s in range(len(now)):
            lower, upper = emission[unit[s]], emission[unit[s] + np.uint32(1)]
            factor[s] = lower + blend[s] * (upper - lower)
        for s in range(len(now)):
            factor[s] = exponential(factor[s] - weight * energy[s])
        for s in range(len(here)):
            into[s] = stay * here[s] + short * one[s] + usual * two[s] + long * three[s]
        idle, pause = exponential(max(rest, rows[t, FILLER] - costs.filler)), 0.0
        if seen + t == 0:
            for s in range(len(moved)):
                moved[s] = weights[ENTRY, s]
            words[_BEFORE], words[_AFTER:] = margin * idle, 0
        elif margin:
            _cross_edges(first, weights[ENTRY], weights[EXIT], now, moved, words, idle, margin)
            pause = exponential(rest - costs.pause)
        for s in range(len(now)):
            now[s] = live[s] * moved[s] * factor[s] + pause * now[s]
        if (seen + t) % _RESCALE_EVERY == _RESCALE_EVERY - 1:
            _rescale(first, now, words, margin * _FLOOR)
    return _finish(first, weights[EXIT], now, words)


@kernel
def _cross_edges(
    first: Ints,
    entry: Floats,
    out: Floats,
    now: Floats,
    moved: Floats,
    words: Floats,
    idle: float,
    margin: float,
) -> None:
    """Let mass into each word from the idling before it, and out into that after it."""
    for w in range(words.shape[1]):
        waiting, leaving = words[_BEFORE, w], 0.0
        for s in range(np.uint64(first[w]), np.uint64(first[w + 1])):
            moved[s] += waiting * entry[s]
            leaving += now[s] * out[s]
        words[_BEFORE, w] *= idle
        words[_AFTER, w] = (words[_AFTER, w] + margin * leaving) * idle


@kernel
def _rescale(first: Ints, now: Floats, words: Floats, idle_floor: float) -> None:
    """Bring each word's mass back to a sum of 1."""
    for w in range(words.shape[1]):
        low, high = np.uint64(first[w] + PAD), np.uint64(first[w + 1])
        total = words[_BEFORE, w] + words[_AFTER, w]
        for s in range(low, high):
            total += now[s]
        inverse = 1 / total
        for s in range(low, high):
            now[s] = now[s] * inverse + _FLOOR
        words[_BEFORE, w] = words[_BEFORE, w] * inverse + idle_floor
        words[_AFTER, w] = words[_AFTER, w] * inverse + idle_floor
        words[_SCALE, w] += np.log(total)


@kernel
def _finish(first: Ints, out: Floats, now: Floats, words: Floats) -> Floats:
    """(words,) the log of the mass that has left each word, or may leave it now."""
    scores = np.empty(words.shape[1])
    for w in range(len(scores)):
        total = words[_AFTER, w]
        for s in range(np.uint64(first[w]), np.uint64(first[w + 1])):
            total += now[s] * out[s]
        scores[w] = words[_SCALE, w] + np.log(max(total, 1e-300))
    return scores
