"""The streaming Girsanov scorer.

A word's likelihood is an integral over its hidden paths (equation 3.8). A paced network has one
hidden path, its clock, so the integral is a forward recursion on the clock's grid. Each word is
scored on the graph rest -> word -> rest, where both rests may be empty.
"""

from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats, Ints
from lipdrift.compiled import kernel
from lipdrift.models.paced.clock import PAD, STEPS
from lipdrift.models.paced.increments import EXTRA_COLUMNS, FILLER, REST, WEIGHT, multiply
from lipdrift.models.paced.networks import Lattice

EVIDENCE_LIMIT = 80.0
"""One tick's evidence is clipped to this many nats either way, so that weights stay in range."""
_RESCALE_EVERY = 4
_FLOOR = 1e-160  # four ticks at the limit keep this above the slow, subnormal numbers
_BLAS_FROM_TICKS = 4
_BEFORE, _AFTER, _SCALE = range(3)

# Costs in nats, for each tick unless they say otherwise.
REST_COST = 1.5
FILLER_COST = 3.0
MARGIN_COST = 4.0
"""For there to be any rest before the word, and again for any after it."""


class Mass(NamedTuple):
    """The likelihood of the ticks so far, split by where the hidden path is now.

    Attributes:
        cells: (2, cells) the mass on each clock value, and a row to work in.
        words: (3, words) the mass in the rest before each word, that in the rest after it, and
            the log of the factor by which all of that word's mass was scaled down.
    """

    cells: Floats
    words: Floats

    @classmethod
    def create(cls, lattice: Lattice) -> "Mass":
        """The mass before the first tick."""
        return cls(np.zeros((2, len(lattice.energy))), np.zeros((3, len(lattice.grid.first) - 1)))


class Scorer:
    """Every word's log-likelihood for a take that arrives in pieces of any size.

    With `loose`, the take may hold rest or other movement around the word, and pauses inside it.
    """

    def __init__(self, lattice: Lattice, *, loose: bool) -> None:
        self._lattice, self._loose = lattice, loose
        self._mass = Mass.create(lattice)
        self._seen = 0

    def push(self, increments: Floats) -> None:
        """Add rows from `observe`."""
        if len(increments) < _BLAS_FROM_TICKS:
            _project_and_advance(self._lattice, self._mass, increments, self._seen, self._loose)
        else:
            pulls = increments[:, :-EXTRA_COLUMNS] @ self._lattice.readout.T
            advance(self._lattice, self._mass, increments, pulls, self._seen, self._loose)
        self._seen += len(increments)

    def scores(self) -> Floats:
        """(words,) the log-likelihood that the ticks so far held each whole word."""
        return finish(self._lattice, self._mass)


@kernel
def exponential(x: float) -> float:
    """exp of `x` clipped to EVIDENCE_LIMIT, to 5e-4 there, in single precision that vectorises."""
    single, limit = np.float32, np.float32(EVIDENCE_LIMIT)
    clipped = single(x) if single(x) < limit else limit
    r = (clipped if clipped > -limit else -limit) * single(1 / 256)
    tail = single(1 / 6) + r * (single(1 / 24) + r * single(1 / 120))
    power = single(1) + r * (single(1) + r * (single(1 / 2) + r * tail))
    for _ in range(8):
        power *= power
    return power  # type: ignore[return-value]


@kernel
def idle_evidence(row: Floats) -> float:
    """The evidence that a tick belongs to no word."""
    return float(max(row[REST] - REST_COST, row[FILLER] - FILLER_COST))


@kernel
def pause_evidence(lattice: Lattice, row: Floats) -> float:
    """The evidence that a tick is a pause inside a word."""
    return float(row[REST] - REST_COST - lattice.pause_cost)


@kernel
def advance(
    lattice: Lattice, mass: Mass, increments: Floats, pulls: Floats, seen: int, loose: bool
) -> None:
    """Move `mass` on by some ticks. `pulls` is (ticks, units): the increments times the readout."""
    grid, energy = lattice.grid, lattice.energy
    unit, blend, live = grid.unit, grid.blend, grid.live
    now, moved, factor = mass.cells[0], mass.cells[1], np.empty(len(energy), np.float32)
    margin = np.exp(-MARGIN_COST) if loose else 0.0
    one, two, three, here, into = now[PAD - 1 :], now[PAD - 2 :], now, now[PAD:], moved[PAD:]
    for t in range(len(increments)):
        pull, weight = pulls[t], increments[t, WEIGHT]
        for s in range(len(now)):
            lower, upper = pull[unit[s]], pull[unit[s] + np.uint32(1)]
            factor[s] = lower + blend[s] * (upper - lower) - weight * energy[s]
        for s in range(len(now)):
            factor[s] = exponential(factor[s])
        for s in range(len(here)):
            into[s] = (
                STEPS[0] * here[s] + STEPS[1] * one[s] + STEPS[2] * two[s] + STEPS[3] * three[s]
            )
        idle = exponential(idle_evidence(increments[t]))
        if seen + t == 0:
            moved[:] = grid.entry
            mass.words[_BEFORE], mass.words[_AFTER:] = margin * idle, 0
        elif loose:
            _cross_edges(grid.first, grid.entry, grid.exit, now, moved, mass.words, idle, margin)
        pause = exponential(pause_evidence(lattice, increments[t])) if loose and seen + t else 0.0
        for s in range(len(now)):
            now[s] = live[s] * moved[s] * factor[s] + pause * now[s]
        if (seen + t) % _RESCALE_EVERY == _RESCALE_EVERY - 1:
            _rescale(grid.first, now, mass.words, margin * _FLOOR)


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
    """Let mass into each word from the rest before it, and out into the rest after it."""
    for w in range(len(first) - 1):
        waiting, leaving = words[_BEFORE, w], 0.0
        for s in range(np.uint64(first[w]), np.uint64(first[w + 1])):
            moved[s] += waiting * entry[s]
            leaving += now[s] * out[s]
        words[_BEFORE, w] *= idle
        words[_AFTER, w] = (words[_AFTER, w] + margin * leaving) * idle


@kernel
def _rescale(first: Ints, now: Floats, words: Floats, rest_floor: float) -> None:
    """Bring each word's mass back to a sum of 1."""
    for w in range(len(first) - 1):
        low, high = np.uint64(first[w] + PAD), np.uint64(first[w + 1])
        total = words[_BEFORE, w] + words[_AFTER, w]
        for s in range(low, high):
            total += now[s]
        inverse = 1 / total
        for s in range(low, high):
            now[s] = now[s] * inverse + _FLOOR
        words[_BEFORE, w] = words[_BEFORE, w] * inverse + rest_floor
        words[_AFTER, w] = words[_AFTER, w] * inverse + rest_floor
        words[_SCALE, w] += np.log(total)


@kernel
def finish(lattice: Lattice, mass: Mass) -> Floats:
    """(words,) the log of the mass that has left each word, or may leave it now."""
    first, leaving = lattice.grid.first, lattice.grid.exit
    scores = np.empty(len(first) - 1)
    for w in range(len(scores)):
        total = mass.words[_AFTER, w]
        for s in range(first[w], first[w + 1]):
            total += mass.cells[0, s] * leaving[s]
        scores[w] = mass.words[_SCALE, w] + np.log(max(total, 1e-300))
    return scores


@kernel
def _project_and_advance(
    lattice: Lattice, mass: Mass, increments: Floats, seen: int, loose: bool
) -> None:
    readout = lattice.readout
    pulls = np.empty((len(increments), len(readout)), np.float32)
    for t in range(len(increments)):
        multiply(readout, increments[t], readout.shape[1], pulls[t])
    advance(lattice, mass, increments, pulls, seen, loose)


@kernel
def cell_evidence(lattice: Lattice, word: int, increments: Floats) -> Floats:
    """(ticks, cells) the evidence for each live cell of one word."""
    grid, readout = lattice.grid, lattice.readout
    first, last = grid.first[word] + PAD, grid.first[word + 1]
    lowest = np.int64(grid.unit[first])
    own = readout[lowest : np.int64(grid.unit[last - 1]) + 2]
    pull = np.empty(len(own), np.float32)
    evidence = np.empty((len(increments), last - first))
    for t in range(len(increments)):
        multiply(own, increments[t], readout.shape[1], pull)
        for s in range(first, last):
            j = np.int64(grid.unit[s]) - lowest
            drawn = pull[j] + grid.blend[s] * (pull[j + 1] - pull[j])
            evidence[t, s - first] = drawn - increments[t, WEIGHT] * lattice.energy[s]
    return evidence


@kernel
def locate(lattice: Lattice, word: int, increments: Floats) -> tuple[int, int]:
    """The first tick of a word on its likeliest loose path, and the tick after its last."""
    cells = slice(lattice.grid.first[word] + PAD, lattice.grid.first[word + 1])
    entry, leaving = np.log(lattice.grid.entry[cells]), np.log(lattice.grid.exit[cells])
    steps = np.log(np.array(STEPS))
    evidence = cell_evidence(lattice, word, increments)
    score, began = np.full(len(entry), -np.inf), np.zeros(len(entry), np.int64)
    best, span = -np.inf, (0, len(increments))
    for t in range(len(increments)):
        idle = idle_evidence(increments[t])  # every score is kept relative to idling throughout
        for s in range(len(entry) - 1, -1, -1):
            top, start = entry[s] - (MARGIN_COST if t else 0.0), t
            for step in range(min(len(steps), s + 1)):
                if score[s - step] + steps[step] > top:
                    top, start = score[s - step] + steps[step], began[s - step]
            top += evidence[t, s]
            paused = score[s] + pause_evidence(lattice, increments[t])
            if top > paused:
                began[s] = start
            score[s] = max(top, paused) - idle
            ended = score[s] + leaving[s] - (MARGIN_COST if t + 1 < len(increments) else 0.0)
            if ended > best:
                best, span = ended, (began[s], t + 1)
    return span
