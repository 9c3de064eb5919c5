"""The paced network's likelihood, written plainly and with no code of the kernels."""

import numpy as np
from scipy.special import logsumexp

from lipdrift.models.graph import ENTRY, EXIT, FILLER, REST, WEIGHT
from lipdrift.models.paced.clock import lay_out
from lipdrift.models.paced.increments import EXTRA_COLUMNS
from lipdrift.models.paced.scorer import Costs
from lipdrift.models.paced.settings import PacedSettings

SETTINGS = PacedSettings()
TIGHT, LOOSE = Costs(), Costs(rest=1.5, filler=3.0, margin=4.0, pause=1.5)


def random_words(rng, ticks, units, width=4, size=1.0):
    """A grid, and its table with random drifts."""
    grid = lay_out(np.array(ticks, float), np.array(units), SETTINGS)
    return grid, grid.state_table(size * rng.standard_normal((sum(units), width)))


def random_rows(rng, count, width=4):
    """Rows as `observe` makes them, in which rest and fillers are real rivals of the words."""
    rows = rng.standard_normal((count, width + EXTRA_COLUMNS))
    rows[:, WEIGHT] = rng.uniform(0.2, 1, count)
    rows[:, REST] = LOOSE.rest + 3 * rows[:, REST]
    rows[:, FILLER] = LOOSE.filler + 2 * rows[:, FILLER]
    return rows.astype(np.float32)


def drifts(grid, table, word):
    """(cells, width) the word's drift at each clock value, between its hidden units' weights."""
    cells = grid.cells(word)
    weights = table.readout[grid.unit[cells][0] : grid.unit[cells][-1] + 2]
    centres = np.linspace(0, 1, len(weights))
    return np.column_stack(
        [np.interp(grid.progress[cells], centres, column) for column in weights.T]
    )


def forward(grid, table, word, rows, costs):
    """The forward recursion in logarithms."""
    drift, (entry, leaving) = (
        drifts(grid, table, word),
        np.log(grid.weights[[ENTRY, EXIT], grid.cells(word)]),
    )
    evidence = rows[:, :-EXTRA_COLUMNS] @ drift.T - rows[:, [WEIGHT]] * (drift**2).sum(axis=1) / 2
    rest = rows[:, REST].astype(float) - costs.rest
    idle = np.maximum(rest, rows[:, FILLER] - costs.filler)
    with np.errstate(divide="ignore"):
        moves = np.log(sum(p * np.eye(len(entry), k=k) for k, p in enumerate(SETTINGS.steps)))
    before, inside, after = idle[0] - costs.margin, entry + evidence[0], -np.inf
    for t in range(1, len(rows)):
        after = np.logaddexp(after, logsumexp(inside + leaving) - costs.margin) + idle[t]
        moved = np.logaddexp(logsumexp(inside[:, None] + moves, axis=0), before + entry)
        inside = np.logaddexp(moved + evidence[t], inside + rest[t] - costs.pause)
        before += idle[t]
    return np.logaddexp(after, logsumexp(inside + leaving))


def sample_clocks(grid, word, ticks, samples, rng):
    """(samples, ticks) cells drawn from the clock's own law. They may run past the word's end."""
    entry = grid.weights[ENTRY, grid.cells(word)]
    steps = rng.choice(len(SETTINGS.steps), (samples, ticks), p=SETTINGS.steps)
    steps[:, 0] = rng.choice(len(entry), samples, p=entry)
    return steps.cumsum(axis=1)
