"""Discriminative tuning for the search, on recordings that hold more than one word's span.

A search can also miss a word or invent one, which tuning on cut takes never sees. Here the rivals
of the labels are all paths through the loop of words, rest and fillers. The weights, the fillers
and the cost of entering each word all move.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipdrift.arrays import Floats, Ints
from lipdrift.paced import search
from lipdrift.paced.increments import EXTRA_COLUMNS, REST, WEIGHT, observe
from lipdrift.paced.networks import Lattice, PacedNetworks
from lipdrift_training.paced.alignment import basis
from lipdrift_training.paced.passages import Chains, contrast
from lipdrift_training.paced.tuning import minimise

SOFTNESS = 0.5
"""Multiplies all evidence, so that near misses are rivals too."""
CHAIN_PENALTY = 1.0
COST_PENALTY = 0.3
SLACK_TICKS = 2
_MOST_VALUES = 60_000_000  # ticks times cells in one step, which bounds its time


def tune_search(
    networks: PacedNetworks, passages: Sequence[tuple[Floats, Ints]], steps: int
) -> PacedNetworks:
    """The networks, tuned on passages: features, with the word, start and end of each label."""
    values = sum(len(features) for features, _ in passages) * len(networks.lattice.energy)
    objective = SearchObjective(networks, passages[:: 1 + values // _MOST_VALUES])
    offsets, costs = objective.unpack(minimise(objective, objective.size, steps))
    return replace(networks, search_offsets=offsets, search_costs=costs)


class SearchObjective:
    """The penalised negative log-posterior of the passages' labels, with its gradient."""

    def __init__(self, networks: PacedNetworks, passages: Sequence[tuple[Floats, Ints]]) -> None:
        self._networks, self._grid = networks, networks.lattice.grid
        observer = networks.searched.observer
        self._passages = [(observe(observer, features), said) for features, said in passages]
        self._basis = basis(self._grid).astype(np.float32)
        self._edges = np.exp(search.word_edges(networks))
        ticks = sum(len(rows) for rows, _ in self._passages)
        fillers = len(networks.background) - 1
        known = np.concatenate([networks.precision[:, 0], np.full(fillers, ticks / fillers / 4)])
        self._steps = np.concatenate(
            [np.repeat(known**-0.5, networks.width), 3 * networks.takes**-0.5]
        )
        sizes = [len(known) * networks.width, networks.count]
        self._penalties = np.repeat([CHAIN_PENALTY, COST_PENALTY], sizes) * self._steps**2
        self.size = len(self._steps)

    def unpack(self, point: Floats) -> tuple[Floats, Floats]:
        """The offsets of the hidden units and then the fillers, and the words' added costs."""
        offsets, costs = np.split(point * self._steps, [-self._networks.count])
        return offsets.reshape(-1, self._networks.width), costs

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        networks, units = self._networks, len(self._networks.weights)
        offsets, costs = self.unpack(point)
        drifts = (np.vstack([networks.weights, networks.background[1:]]) + offsets).astype(
            np.float32
        )
        energy = Lattice.create(self._grid, drifts[:units]).energy
        filler_energy = (drifts[units:] ** 2).sum(axis=1) / 2
        entering = np.repeat(
            np.exp(-SOFTNESS * (search.WORD_COST + costs)), np.diff(self._grid.first)
        )
        filling = np.exp(-SOFTNESS * search.FILLER_ENTRY_COST)
        chains = Chains(self._grid.first, self._edges[0] * entering, self._edges[1], filling)
        moments, occupancy = np.zeros(drifts.shape), np.zeros(len(energy))
        filled, entries = np.zeros(len(filler_energy)), np.zeros(networks.count)
        loss = self._penalties @ point**2 / 2
        for rows, said in self._passages:
            increments, weight = rows[:, :-EXTRA_COLUMNS], rows[:, WEIGHT, None]
            pulls = increments @ drifts.T
            fillers = pulls[:, units:] - weight * filler_energy
            rest = rows[:, REST, None] - search.REST_TICK_COST
            words = pulls[:, :units] @ self._basis.T - weight * energy
            best = fillers.max(axis=1, keepdims=True) - search.FILLER_TICK_COST
            evidence = SOFTNESS * (np.hstack([words, rest, best]) - rest)
            errors = np.zeros(evidence.shape)
            loss -= contrast(chains, evidence, said, SLACK_TICKS, errors, entries)
            errors = np.where(abs(errors) > 1e-6, errors, 0).astype(np.float32)
            by_filler = errors[:, -1:] * (np.arange(len(filled)) == fillers.argmax(axis=1)[:, None])
            moments += np.hstack([errors[:, :-2] @ self._basis, by_filler]).T @ increments
            occupancy += weight[:, 0] @ errors[:, :-2]
            filled += weight[:, 0] @ by_filler
        moments[:units] -= self._basis.T @ (occupancy[:, None] * (self._basis @ drifts[:units]))
        moments[units:] -= filled[:, None] * drifts[units:]
        gradient = SOFTNESS * np.concatenate([moments.ravel(), -entries])
        return loss, self._penalties * point - self._steps * gradient
