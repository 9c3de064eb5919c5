"""Discriminative tuning for the search, on recordings that hold more than their word and rest.

A search can also miss a word or invent one, which tuning on cut takes never sees. Here the rivals
of the labels are all paths through the loop of words, rest and fillers. The weights, the fillers,
the metric and the cost of entering each word all move.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from lipdrift.arrays import Floats, Ints
from lipdrift.models.paced import search
from lipdrift.models.paced.increments import EXTRA_COLUMNS, FILLER, REST, WEIGHT, observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift_training.fitting.paced.alignment import basis
from lipdrift_training.fitting.paced.passages import Chains, contrast
from lipdrift_training.fitting.paced.tuning import minimise

SOFTNESS = 0.5
"""Multiplies all evidence, so that near misses are rivals too."""
PENALTIES = 3.0, 20.0, 0.3
"""On the squares of the offsets, of the change of metric and of the costs."""
SLACK_TICKS = 2
_SUMMING_GAIN = 0.5  # nats a tick that words gain here by summing over paths, and not in the search
_MOST_VALUES = 60_000_000  # ticks times cells in one step, which bounds its time
_BLOCK_VALUES = 150_000


def tune_search(
    networks: PacedNetworks, passages: Sequence[tuple[Floats, Ints]], steps: int
) -> PacedNetworks:
    """The networks, tuned on passages: features, with the word, start and end of each label."""
    step = 1 + _values(networks, passages) // _MOST_VALUES
    objective = SearchObjective(networks, passages[::step])
    return objective.networks(minimise(objective, objective.size, steps))


def _values(networks: PacedNetworks, passages: Sequence[tuple[Floats, Ints]]) -> int:
    return sum(len(features) for features, _ in passages) * len(networks.lattice.energy)


class SearchObjective:
    """The penalised negative log-posterior of the passages' labels, with its gradient."""

    def __init__(self, networks: PacedNetworks, passages: Sequence[tuple[Floats, Ints]]) -> None:
        self._networks = networks
        step = max(_BLOCK_VALUES * len(passages) // _values(networks, passages), 1)
        self._blocks = [passages[start : start + step] for start in range(0, len(passages), step)]
        self._basis = basis(networks.lattice.grid).astype(np.float32)
        self._edges = np.exp(search.word_edges(networks))
        ticks = sum(len(features) for features, _ in passages)
        fillers, width = len(networks.background) - 1, networks.width
        known = np.concatenate([networks.precision[:, 0], np.full(fillers, ticks / fillers / 4)])
        steps = (
            np.repeat(known**-0.5, width),
            np.full(width**2, ticks**-0.5),
            3 * networks.takes**-0.5,
        )
        self._steps = np.concatenate(steps)
        self._penalties = np.repeat(PENALTIES, [len(part) for part in steps]) * self._steps**2
        self.size = len(self._steps)

    def networks(self, point: Floats) -> PacedNetworks:
        """The networks at a point."""
        width = self._networks.width
        changes, costs = np.split(point * self._steps, [-self._networks.count])
        offsets, metric = np.split(changes.reshape(-1, width), [-width])
        tuning = {"search_offsets": offsets, "search_metric": np.eye(width) + metric}
        return replace(self._networks, search_costs=costs, **tuning)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        networks = self.networks(point).searched
        sums = _Sums(networks, self._basis, self._edges)
        log_posterior = sum(map(sums.add, self._blocks))
        by_drift, by_form = sums.gradients()
        parts = (
            by_drift @ networks.metric.T,
            np.linalg.solve(networks.metric.T, by_form + by_form.T),
            -sums.entries,
        )
        gradient = SOFTNESS * self._steps * np.concatenate([part.ravel() for part in parts])
        return self._penalties @ point**2 / 2 - log_posterior, self._penalties * point - gradient


class _Sums:
    """Labels' statistics less their rivals', for the hidden units, then rest, then the fillers."""

    def __init__(self, networks: PacedNetworks, outputs: csr_array, edges: Floats) -> None:
        self._observer, self._lattice, self._outputs = networks.observer, networks.lattice, outputs
        self._drifts = np.vstack([self._lattice.readout, self._observer.background[:, :-1]])
        first = self._lattice.grid.first
        entering = np.exp(-SOFTNESS * (search.WORD_COST + networks.search_costs))
        filling = np.exp(-SOFTNESS * search.FILLER_ENTRY_COST)
        self._chains = Chains(
            first, edges[0] * np.repeat(entering, np.diff(first)), edges[1], filling
        )
        self._moments = np.zeros(self._drifts.shape)
        self._cells, self._idle = np.zeros(first[-1]), np.zeros(len(networks.background))
        self._still = np.zeros((networks.width, networks.width))
        self.entries = np.zeros(networks.count)

    def add(self, passages: Sequence[tuple[Floats, Ints]]) -> float:
        """Count some passages in, and return the log-posterior of their labels."""
        rows = np.concatenate([observe(self._observer, features) for features, _ in passages])
        deltas = np.concatenate([own[1:, own.shape[1] // 2 :] for own, _ in passages])
        units = len(self._lattice.readout)
        increments, weight = rows[:, :-EXTRA_COLUMNS], rows[:, WEIGHT, None]
        pulls = increments @ self._drifts.T
        idle = pulls[:, units:] - weight * self._observer.background[:, -1]
        rest = rows[:, REST, None] - search.REST_TICK_COST + _SUMMING_GAIN
        words = pulls[:, :units] @ self._outputs.T - weight * self._lattice.energy
        filler = rows[:, FILLER, None] - search.FILLER_TICK_COST
        evidence = SOFTNESS * (np.hstack([words, rest, filler]) - rest)
        errors, start, result = np.zeros(evidence.shape), 0, 0.0
        for features, said in passages:
            own = slice(start, start := start + len(features) - 1)
            result += contrast(
                self._chains, evidence[own], said, SLACK_TICKS, errors[own], self.entries
            )
        by_cell, resting, filling = np.split(np.float32(errors * (abs(errors) > 1e-6)), [-2, -1], 1)

        still = rows[:, REST, None] > idle[:, :1] + 1e-3
        chosen = np.arange(idle.shape[1] - 1) == idle[:, 1:].argmax(axis=1)[:, None]
        by_idle = np.hstack([resting * ~still, filling * chosen])
        self._moments += np.hstack([by_cell @ self._outputs, by_idle]).T @ increments
        self._cells += weight[:, 0] @ by_cell
        self._idle += weight[:, 0] @ by_idle
        motion = deltas @ self._observer.motion.T
        self._still += (increments * (resting * still / weight)).T @ increments
        self._still -= (motion * (resting * still * weight)).T @ motion
        return result

    def gradients(self) -> tuple[Floats, Floats]:
        """By the drifts, less rest's, and by the quadratic form between increments and drifts."""
        units = len(self._lattice.readout)
        in_cells = self._cells[:, None] * (self._outputs @ self._drifts[:units])
        expected = np.vstack(
            [self._outputs.T @ in_cells, self._idle[:, None] * self._drifts[units:]]
        )
        by_form = (self._moments - expected / 2).T @ self._drifts + self._still / 2
        return np.delete(self._moments - expected, units, axis=0), by_form
