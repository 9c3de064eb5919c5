"""Sequence training: tuning the search on recordings that hold more than one word amid rest.

A search can also miss a word or invent one, which tuning on cut takes never sees. Here the rivals
of the labels are all paths through the loop of words, rest and fillers. The weights, the fillers,
the metric and the cost of entering each word all move.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipdrift.models.graph import (
    ALWAYS,
    FILLER,
    IDLE,
    NETWORK,
    REST,
    WEIGHT,
    StateTable,
    connect,
    with_background,
)
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.parameters import SearchTuning
from lipdrift.models.passes import Posterior, forward, forward_backward
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel
from lipdrift_training.adam import Adam
from lipdrift_training.fitting.paced.e_step import Batch, basis, weighted_rows

# These three are set by hand.
_ACOUSTIC_SCALE = 0.5  # multiplies all evidence, so that near misses are rivals too
_PENALTIES = 3.0, 20.0, 0.3  # on the squares of the offsets, the change of metric and the costs
_SLACK_TICKS = 2  # how far a word may lie outside its label's times
# These were chosen by word error on held-out training rows.
_EPOCHS, _LEARNING_RATE, _MOMENTA, _DAMPING = 3, 0.8, (0.8, 0.98), 0.1

_MOST_TICKS, _MOST_VALUES = (
    150_000,
    200_000_000,
)  # and ticks times cells: these bound the time
_LARGEST_PASSAGE = 8_000_000  # ticks times cells in one passage, which bounds the memory
_BLOCK_TICKS = 1_500  # what is computed of so many ticks stays in the processor's cache
_NO_PATH = -150.0  # with no evidence, only the passes' floor gives a log-likelihood this low
_NEGLIGIBLE = 1e-5  # a posterior below this is left out of the sums, to save time

Passage = tuple[Floats, Ints]
"""Features, and (n, 3) the word, first tick and end of each label in them."""


def tune_search(networks: PacedNetworks, passages: Sequence[Passage], steps: int) -> PacedNetworks:
    """The networks, tuned on as many of the passages as the limits allow, chosen at random.

    Each step of Adam sees one block of passages. There are at least `steps`, and enough to see
    every block _EPOCHS times.
    """
    cells, rng = len(networks.grid.progress), np.random.default_rng(0)
    fitting = [passage for passage in passages if len(passage[0]) * cells <= _LARGEST_PASSAGE]
    shuffled = [fitting[i] for i in rng.permutation(len(fitting))]
    ticks = np.cumsum([len(features) for features, _ in shuffled])
    count = int(ticks.searchsorted(min(_MOST_TICKS, _MOST_VALUES // cells))) + 1
    possible = [passage for passage in shuffled[:count] if _possible(networks.chained, *passage)]
    if not possible:
        return networks
    objective = SearchObjective(networks, possible)
    epochs = max(_EPOCHS, -(-steps // objective.blocks))
    order = np.concatenate([rng.permutation(objective.blocks) for _ in range(epochs)])
    point, adam = np.zeros(objective.size), Adam(_MOMENTA, _DAMPING)
    for step, block in enumerate(order):
        # The learning rate rises over the first steps, and then falls evenly to 0.
        warming, cooling = 1 - _MOMENTA[0] ** (step + 1), 1 - step / len(order)
        point -= _LEARNING_RATE * warming * cooling * adam.direction(objective(point, block)[1])
    return objective.networks(point)


def _labelled(said: Ints, ticks: int) -> Ints:
    """The arcs of just the words that were said, each near its label, with idling between them."""
    (words, starts, ends), nodes = said.T, np.arange(len(said))
    arcs = np.column_stack([nodes, nodes + 1, words, starts - _SLACK_TICKS, ends + _SLACK_TICKS])
    idle = np.column_stack([np.r_[0, ends - _SLACK_TICKS], np.r_[starts + _SLACK_TICKS, ticks]])
    return with_background(arcs, np.zeros(len(arcs)), idle, 0.0)[0]


def _possible(table: StateTable, features: Floats, said: Ints) -> bool:
    """Labels that overlap, or are far too short for their word, allow no path."""
    arcs, no_skips = _labelled(said, len(features) - 1), np.empty((0, 2), np.int64)
    graph = connect(table, arcs, np.zeros(len(arcs)), no_skips, np.inf, 0)
    emissions = np.zeros((len(features) - 1, len(table.readout) - IDLE), np.float32)
    return forward(table, graph, emissions).log_likelihood > _NO_PATH


class _Block(NamedTuple):
    """Passages laid end to end, with what no tuning changes.

    Attributes:
        whitened: (ticks, features) the increments.
        motion: Likewise, each tick's distance from keeping still.
        weight: (ticks, 1) how much each tick's evidence counts.
        first: (passages + 1, 2) where each passage begins, among the ticks and among `arcs`.
        arcs: Those of each passage's labels in turn.
    """

    whitened: Floats
    motion: Floats
    weight: Floats
    first: Ints
    arcs: Ints

    @classmethod
    def create(cls, networks: PacedNetworks, passages: Sequence[Passage]) -> "_Block":
        batch = Batch.join([features for features, _ in passages])
        whitened = batch.whitened(networks.dynamics)
        motion = batch.now[:, networks.width // 2 :] @ networks.dynamics.delta_whitening
        weight = weighted_rows(whitened, networks.settings)[:, [WEIGHT]]
        arcs = [_labelled(said, len(features) - 1) for features, said in passages]
        first = np.column_stack([batch.first, np.cumsum([0, *map(len, arcs)])])
        return cls(whitened, motion, weight, first, np.concatenate(arcs))


class SearchObjective:
    """The penalised negative log-posterior of the passages' labels, with its gradient."""

    def __init__(self, networks: PacedNetworks, passages: Sequence[Passage]) -> None:
        self._networks, self._basis = networks, basis(networks.grid)
        ticks = sum(len(features) for features, _ in passages)
        step = max(_BLOCK_TICKS * len(passages) // ticks, 1)
        parts = (passages[start : start + step] for start in range(0, len(passages), step))
        self._blocks = [_Block.create(networks, part) for part in parts]
        arcs = np.array([(0, 0, word, *ALWAYS) for word in range(networks.count)])
        self._loop = with_background(arcs, np.zeros(len(arcs)), np.array([ALWAYS]), 0.0)[0]
        fillers, width, words = len(networks.background) - 1, networks.width, networks.words
        # The optimiser works in units in which every parameter is about equally well known. A
        # point holds the offsets, the change of metric and the costs, in that order.
        known = np.concatenate([words.precision[:, 0], np.full(fillers, ticks / fillers / 4)])
        steps = np.repeat(known**-0.5, width), np.full(width**2, ticks**-0.5), 3 * words.takes**-0.5
        self._steps = np.concatenate(steps)
        penalties = np.repeat(_PENALTIES, [len(part) for part in steps]) * self._steps**2
        self._penalties = penalties / len(self._blocks)
        self.size, self.blocks = len(self._steps), len(self._blocks)

    def networks(self, point: Floats) -> PacedNetworks:
        """The networks at a point."""
        width = self._networks.width
        changes, costs = np.split(point * self._steps, [-self._networks.count])
        offsets, metric = np.split(changes.reshape(-1, width), [-width])
        tuning = SearchTuning(offsets, np.eye(width) + metric, costs)
        return replace(self._networks, search_tuning=tuning)

    def __call__(self, point: Floats, block: int) -> tuple[float, Floats]:
        """One block's share of the loss at a point, and of its gradient."""
        networks = self.networks(point)
        sums, metric = _Statistics(networks, self._loop), networks.search_tuning.metric
        log_posterior = sums.add(self._blocks[block])
        units, cells = len(networks.words.weights), sums.occupancy[: self._basis.shape[0], None]
        # As in equation 7.15: the increments that each drift saw, less those that it expected.
        in_cells = self._basis.T @ (cells * (self._basis @ sums.drifts[:units])) / _ACOUSTIC_SCALE
        expected = np.vstack([in_cells, sums.idling[:, None] * sums.drifts[units:]])
        moments = sums.moments @ metric
        by_form = (moments - expected / 2).T @ sums.drifts + metric.T @ sums.still @ metric / 2
        parts = (
            np.delete(moments - expected, units, axis=0) @ metric.T,  # rest's drift does not move
            np.linalg.solve(metric.T, by_form + by_form.T),
            -sums.entries[: networks.count],
        )
        gradient = _ACOUSTIC_SCALE * self._steps * np.concatenate([part.ravel() for part in parts])
        return self._penalties @ point**2 / 2 - log_posterior, self._penalties * point - gradient


class _Statistics:
    """Expected sums under the labels, less those under the loop of all words.

    Attributes:
        drifts: (rows, features) those of the hidden units, then of rest, then of the fillers.
        moments: (rows, features) the increments that each of those drifts was on for.
        idling: (1 + fillers,) the ticks of rest and of each filler.
        occupancy: (cells,) the ticks in each cell.
        entries: How often each word, and then each kind of background, was entered.
        still: (features, features) the scatter of the ticks in which rest meant keeping still.
    """

    def __init__(self, networks: PacedNetworks, loop: Ints) -> None:
        self._table, self._settings, self._loop = networks.chained, networks.settings, loop
        observer, tuning = networks.searching.observer, networks.search_tuning
        background = networks.search_background @ tuning.metric
        self.drifts = np.vstack([self._table.readout, background])
        self._metric, self._energy = tuning.metric, observer.energy
        self._readout = self._metric @ self.drifts.T
        costs = [*(self._settings.word_cost + tuning.costs), 0, 0, self._settings.background_cost]
        self._costs = _ACOUSTIC_SCALE * np.array(costs, np.float64)
        self.moments, self.idling = np.zeros(self.drifts.shape), np.zeros(len(background))
        self.occupancy, self.entries = np.zeros(len(self._table.energy)), np.zeros(len(costs))
        self.still = np.zeros(self._metric.shape)

    def add(self, block: _Block) -> float:
        """Count some passages in, and return the log-posterior of their labels."""
        whitened, motion, weight, first, arcs = block
        units, ticks = len(self._table.readout), np.arange(len(weight))
        # The emission scores, as the search computes them, but relative to rest.
        products = weight * (whitened @ self._readout)
        idle = products[:, units:] - weight * self._energy
        squares = [np.einsum("ij,ij->i", *[part @ self._metric] * 2) for part in (whitened, motion)]
        keeping_still = weight[:, 0] * (squares[0] - squares[1]) / 2
        still, filler = keeping_still > idle[:, 0], 1 + idle[:, 1:].argmax(axis=1)
        # Words gain here by summing over paths, so rest has the scorer's cost and not the search's.
        rest = np.maximum(keeping_still, idle[:, 0]) - self._settings.rest_cost
        emissions = np.zeros((len(weight), units - IDLE), np.float32)
        emissions[:, :units] = products[:, :units] - rest[:, None]
        emissions[:, WEIGHT] = weight[:, 0]
        emissions[:, FILLER] = idle[ticks, filler] - self._settings.filler_cost - rest
        posterior = Posterior(np.zeros_like(emissions), self.occupancy, self.entries)
        graphs = self._table, self._costs, self._loop, arcs, first
        log_posterior = _contrast(*graphs, _ACOUSTIC_SCALE * emissions, posterior)

        # Hand each column's posterior to the drift that earned its score.
        columns, errors = posterior.columns * weight, np.zeros_like(products)
        errors[:, :units], errors[:, units] = columns[:, :units], columns[:, REST] * ~still
        errors[ticks, units + filler] = columns[:, FILLER]
        self.moments += errors.T @ whitened
        self.idling += errors[:, units:].sum(axis=0)
        rested = np.flatnonzero(still & (abs(columns[:, REST]) > _NEGLIGIBLE))
        for sign, part in (1, whitened[rested]), (-1, motion[rested]):
            self.still += (sign * columns[rested, REST, None] * part).T @ part
        return log_posterior


@kernel
def _contrast(
    table: StateTable,
    costs: Floats,
    loop: Ints,
    arcs: Ints,
    first: Ints,
    emissions: Floats,
    posterior: Posterior,
) -> float:
    """Add each passage's posterior under its labels, less that under the loop of all words."""
    total, no_skips = 0.0, np.empty((0, 2), np.int64)
    for i in range(len(first) - 1):
        ticks = slice(first[i, 0], first[i + 1, 0])
        own = Posterior(posterior.columns[ticks], posterior.occupancy, posterior.entries)
        for share, allowed in (1.0, arcs[first[i, 1] : first[i + 1, 1]]), (-1.0, loop):
            networks = allowed[:, NETWORK] + (allowed[:, NETWORK] < 0)  # counted from the last
            graph = connect(table, allowed, costs[networks], no_skips, np.inf, 0)
            total += share * forward_backward(table, graph, emissions[ticks], share, own)
    return total
