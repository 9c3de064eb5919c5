"""The paced network's likelihood, written three plain ways that share no code with the kernel."""

import itertools

import numpy as np
from scipy.special import logsumexp

from lipdrift.models.paced.clock import STEPS, lay_out
from lipdrift.models.paced.increments import EXTRA_COLUMNS, FILLER, REST, WEIGHT
from lipdrift.models.paced.networks import Lattice
from lipdrift.models.paced.scorer import FILLER_COST, MARGIN_COST, REST_COST


def random_lattice(rng, ticks, units, width=4, size=1.0):
    grid = lay_out(np.array(ticks, float), np.array(units))
    return Lattice.create(grid, size * rng.standard_normal((sum(units), width)))


def random_rows(rng, count, width=4):
    """Rows as `observe` makes them, in which rest and fillers are real rivals of the words."""
    rows = rng.standard_normal((count, width + EXTRA_COLUMNS))
    rows[:, WEIGHT] = rng.uniform(0.2, 1, count)
    rows[:, REST] = REST_COST + 3 * rows[:, REST]
    rows[:, FILLER] = FILLER_COST + 2 * rows[:, FILLER]
    return rows.astype(np.float32)


def drifts(lattice, units, word):
    """(cells, width) the word's drift at each clock value, between its hidden units' weights."""
    weights = np.split(lattice.readout, np.cumsum(units))[word]
    clock = lattice.grid.place[lattice.grid.cells(word)]
    centres = np.linspace(0, 1, len(weights))
    return np.column_stack([np.interp(clock, centres, column) for column in weights.T])


def _terms(lattice, units, word, rows):
    drift, cells = drifts(lattice, units, word), lattice.grid.cells(word)
    evidence = rows[:, :-EXTRA_COLUMNS] @ drift.T
    evidence -= rows[:, [WEIGHT]] * (drift**2).sum(axis=1) / 2
    idle = np.maximum(rows[:, REST] - REST_COST, rows[:, FILLER] - FILLER_COST).astype(float)
    pause = rows[:, REST].astype(float) - REST_COST - lattice.pause_cost
    return (
        np.log(lattice.grid.entry[cells]),
        np.log(lattice.grid.exit[cells]),
        evidence,
        idle,
        pause,
    )


def forward(lattice, units, word, rows, *, loose):
    """The forward recursion in logarithms."""
    entry, leaving, evidence, idle, pause = _terms(lattice, units, word, rows)
    margin = -MARGIN_COST if loose else -np.inf
    with np.errstate(divide="ignore"):
        moves = np.log(sum(p * np.eye(len(entry), k=step) for step, p in enumerate(STEPS)))
    before, inside, after = margin + idle[0], entry + evidence[0], -np.inf
    for t in range(1, len(rows)):
        after = np.logaddexp(after, margin + logsumexp(inside + leaving)) + idle[t]
        moved = np.logaddexp(logsumexp(inside[:, None] + moves, axis=0), before + entry)
        inside = np.logaddexp(moved + evidence[t], inside + pause[t] if loose else -np.inf)
        before += idle[t]
    return np.logaddexp(after, logsumexp(inside + leaving))


def every_path(lattice, units, word, rows, *, loose):
    """Each hidden path's log weight, with the word's first tick and its cell at each of its own."""
    entry, leaving, evidence, idle, pause = _terms(lattice, units, word, rows)
    count = len(rows)
    moves = [*range(len(STEPS)), *(["pause"] if loose else [])]
    for start, end in itertools.combinations(range(count + 1), 2) if loose else [(0, count)]:
        outside = idle[:start].sum() + idle[end:].sum()
        outside -= MARGIN_COST * ((start > 0) + (end < count))
        for first, *steps in itertools.product(range(len(entry)), *[moves] * (end - start - 1)):
            cells = np.cumsum([first, *(0 if step == "pause" else step for step in steps)])
            if cells[-1] < len(entry):
                weight = outside + entry[first] + evidence[start, first] + leaving[cells[-1]]
                for t, (step, cell) in enumerate(zip(steps, cells[1:], strict=True), start + 1):
                    paused = step == "pause"
                    weight += pause[t] if paused else np.log(STEPS[step]) + evidence[t, cell]
                yield weight, start, cells


def sample_clocks(grid, word, ticks, samples, rng):
    """(samples, ticks) cells drawn from the clock's own law. They may run past the word's end."""
    entry = grid.entry[grid.cells(word)]
    steps = rng.choice(len(STEPS), (samples, ticks), p=STEPS)
    steps[:, 0] = rng.choice(len(entry), samples, p=entry)
    return steps.cumsum(axis=1)
