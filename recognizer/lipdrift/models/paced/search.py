"""The search for words in an endless stream: Viterbi over a graph of networks.

Mass that leaves one word's clock enters the next, and every node of the graph has a loop of rest
and a loop of fillers. The search starts afresh after each result, so a path needs to remember only
its first *segment*: a word, or a run of fillers long enough to have been one.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lipdrift.arrays import Bools, Floats, Ints
from lipdrift.compiled import kernel
from lipdrift.grammar import Graph
from lipdrift.models.paced.clock import EDGE, PAD, STEPS
from lipdrift.models.paced.increments import FILLER, REST, WEIGHT, multiply
from lipdrift.models.paced.networks import PacedNetworks

# Costs in nats.
WORD_COST = 6.0
REST_TICK_COST = 2.0
PAUSE_TICK_COST = 0.3
FILLER_ENTRY_COST = 4.0
FILLER_TICK_COST = 3.0
UNFINISHED_COST = 10.0
"""For a stream to end in the middle of a sentence."""
STIRRING = 6.0
"""A word begins much like rest, so one that is under way counts only when it is this far ahead."""

_REACH = 0.25
_NEARLY_OVER = 0.75  # a word this far through is no rival to one that has just ended
_MIDDLE = 0.4  # only this much of a word may hold a pause, or rest would pass for its ends
_SAME_END_TICKS = 2
_LOG_STEPS = tuple(float(step) for step in np.log(STEPS))

# A path's first segment is packed into one integer: its start and end ticks, and these flags.
_TICK_BITS = 24
_TICK_MASK = (1 << _TICK_BITS) - 1
_BEGUN, _ENDED, _IS_WORD = (1 << (2 * _TICK_BITS + bit) for bit in range(3))

# The columns of the table of cells, and the rows of the arrays of nodes.
_BLEND, _ENERGY, _ENTRY, _EXIT, _RIVAL, _PAUSE = range(6)
_RESTING, _FILLING, _ARRIVED, _LEAVING = range(4)


class Segment(NamedTuple):
    """The first segment of the best path, in ticks since the search began.

    Attributes:
        start: Its first tick.
        end: The tick after its last, or None while it lasts.
        is_word: False for a run of fillers.
        lead: By how many nats the path beats every path that would end the segment elsewhere.
    """

    start: int
    end: int | None
    is_word: bool
    lead: float


class Search:
    """The best paths through a graph, for the ticks since `restart`."""

    def __init__(
        self, networks: PacedNetworks, graph: Graph, log_priors: Floats, shortest_run: int
    ) -> None:
        grid = networks.lattice.grid
        words = graph.arcs[:, 2]
        sizes = np.diff(grid.first)[words]
        # Each arc has its own copy of its word's cells: source, target, copy, original, size.
        self._arcs = np.column_stack(
            [graph.arcs[:, :2], np.cumsum(sizes) - sizes, grid.first[words], sizes]
        )
        self._model = (networks.lattice.readout, grid.unit, _cell_table(networks), self._arcs)
        self._costs = (log_priors - networks.search_costs)[words] - WORD_COST
        self._graph, self._shortest_run = graph, shortest_run
        self._scores = np.empty(sizes.sum() + 4 * graph.nodes, np.float32)
        self._segments = np.empty(len(self._scores), np.int64)
        self.ticks = 0

    def restart(self, place: Bools) -> None:
        """Forget every tick, and go on from the nodes marked in `place`."""
        self._scores[:], self._segments[:], self.ticks = -np.inf, 0, 0
        self._nodes(self._scores)[_RESTING, place] = 0

    def step(self, increment: Floats) -> Segment | None:
        """Add one row from `observe`. None means that the best path has hardly left rest."""
        packed, lead = _step(
            *self._model,
            self._costs,
            self._graph.skips,
            self._scores,
            self._segments,
            increment,
            self.ticks,
            self._shortest_run,
        )
        self.ticks += 1
        return _unpack(packed, lead)

    def conclude(self) -> Segment | None:
        """The first segment of the best path that could end now."""
        scores, segments = self._nodes(self._scores), self._nodes(self._segments)
        _gather(scores, segments, self._graph.skips, self.ticks, self._shortest_run)
        node = np.argmax(scores[_LEAVING] - UNFINISHED_COST * ~self._graph.start())
        return _unpack(int(segments[_LEAVING, node]), np.inf)

    def _nodes(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[-4 * self._graph.nodes :].reshape(4, -1)


def word_edges(networks: PacedNetworks) -> Floats:
    """(2, cells) the log weights of entering and of leaving a word at each cell, in a chain.

    A network also knows a margin around its word. In a chain, that belongs to its neighbours.
    """
    grid = networks.lattice.grid
    inset = np.minimum(networks.margin / np.maximum(networks.ticks - 1, 1), 0.4)
    away = np.stack([grid.place, 1 - grid.place]) - np.repeat(inset, np.diff(grid.first))
    # The ends do not reach each other, so a word lasts at least about a fifth of its usual time.
    reach = np.repeat(
        np.maximum(_REACH, 0.5 / (np.diff(grid.first) - PAD - 1)), np.diff(grid.first)
    )
    return np.where(abs(away) <= reach, -0.5 * (away / EDGE) ** 2, -np.inf)


_TABLES: WeakKeyDictionary[PacedNetworks, Floats] = WeakKeyDictionary()


def _cell_table(networks: PacedNetworks) -> Floats:
    """(cells, 6) what the search reads of each cell. All streams of a bank share one table."""
    if networks not in _TABLES:
        grid, energy = networks.lattice.grid, networks.lattice.energy
        pause = np.where(abs(grid.place - 0.5) < _MIDDLE / 2, -PAUSE_TICK_COST, -np.inf)
        columns = grid.blend, energy, *word_edges(networks), grid.place < _NEARLY_OVER, pause
        _TABLES[networks] = np.column_stack(columns).astype(np.float32)
    return _TABLES[networks]


def _unpack(packed: int, lead: float) -> Segment | None:
    if not packed:
        return None
    end = (packed >> _TICK_BITS) & _TICK_MASK if packed & _ENDED else None
    return Segment(packed & _TICK_MASK, end, bool(packed & _IS_WORD), lead)


@kernel
def _begin(segment: int, tick: int, flags: int) -> int:
    return segment if segment else tick | _BEGUN | flags


@kernel
def _end(segment: int, tick: int) -> int:
    return segment if segment & _ENDED else segment | _ENDED | (tick << _TICK_BITS)


@kernel
def _end_run(segment: int, tick: int, shortest: int) -> int:
    """End a run of fillers, or forget it if it was too short to report."""
    if not segment & _ENDED and tick - (segment & _TICK_MASK) < shortest:
        return 0
    return _end(segment, tick)


@kernel
def _gather(scores: Floats, segments: Ints, skips: Ints, tick: int, shortest: int) -> None:
    """Find the best path that can leave each node at `tick`."""
    for node in range(scores.shape[1]):
        best, segment = scores[_RESTING, node], segments[_RESTING, node]
        if scores[_ARRIVED, node] > best:
            best, segment = scores[_ARRIVED, node], segments[_ARRIVED, node]
        if scores[_FILLING, node] > best:
            best = scores[_FILLING, node]
            segment = _end_run(segments[_FILLING, node], tick, shortest)
        scores[_LEAVING, node], segments[_LEAVING, node] = best, segment
    for i in range(2 * len(skips)):
        source, target = skips[i % len(skips)]
        if scores[_LEAVING, source] > scores[_LEAVING, target]:
            scores[_LEAVING, target] = scores[_LEAVING, source]
            segments[_LEAVING, target] = segments[_LEAVING, source]


@kernel
def _step(
    readout: Floats,
    unit: Ints,
    cells: Floats,
    arcs: Ints,
    costs: Floats,
    skips: Ints,
    scores: Floats,
    segments: Ints,
    row: Floats,
    tick: int,
    shortest: int,
) -> tuple[int, float]:
    copies = arcs[-1, 2] + arcs[-1, 4]
    node_scores, node_segments = scores[copies:].reshape(4, -1), segments[copies:].reshape(4, -1)
    _gather(node_scores, node_segments, skips, tick, shortest)
    pull = np.empty(len(readout), np.float32)
    multiply(readout, row, readout.shape[1], pull)
    rest = row[REST] - REST_TICK_COST  # every score is kept relative to resting throughout
    weight = row[WEIGHT]

    node_scores[_ARRIVED] = -np.inf
    for a in range(len(arcs)):
        source, target, copy, first, size = arcs[a]
        entering = node_scores[_LEAVING, source] + costs[a]
        fresh = _begin(node_segments[_LEAVING, source], tick, _IS_WORD)
        for i in range(size - 1, PAD - 1, -1):
            s, cell = np.uint64(copy + i), np.uint64(first + i)
            best, origin = scores[s] + _LOG_STEPS[0], s
            for step in range(1, PAD + 1):
                earlier = s - np.uint64(step)
                if scores[earlier] + _LOG_STEPS[step] > best:
                    best, origin = scores[earlier] + _LOG_STEPS[step], earlier
            segment = segments[origin]
            if entering + cells[cell, _ENTRY] > best:
                best, segment = entering + cells[cell, _ENTRY], fresh
            lower, upper = pull[unit[cell]], pull[unit[cell] + np.uint32(1)]
            best += lower + cells[cell, _BLEND] * (upper - lower)
            best -= weight * cells[cell, _ENERGY] + rest
            if scores[s] + cells[cell, _PAUSE] > best:
                best, segment = scores[s] + cells[cell, _PAUSE], segments[s]
            scores[s], segments[s] = best, segment
            if best + cells[cell, _EXIT] > node_scores[_ARRIVED, target]:
                node_scores[_ARRIVED, target] = best + cells[cell, _EXIT]
                node_segments[_ARRIVED, target] = _end(segment, tick + 1)

    for node in range(node_scores.shape[1]):
        leaving, segment = node_scores[_LEAVING, node], node_segments[_LEAVING, node]
        node_scores[_RESTING, node], node_segments[_RESTING, node] = leaving, segment
        if leaving - FILLER_ENTRY_COST > node_scores[_FILLING, node]:
            node_scores[_FILLING, node] = leaving - FILLER_ENTRY_COST
            node_segments[_FILLING, node] = _begin(segment, tick, 0)
        node_scores[_FILLING, node] += row[FILLER] - FILLER_TICK_COST - rest
    return _leader(cells, arcs, scores, segments, copies + 2 * node_scores.shape[1])


@kernel
def _leader(
    cells: Floats, arcs: Ints, scores: Floats, segments: Ints, count: int
) -> tuple[int, float]:
    """The first segment of the best of `count` paths, and its lead."""
    top = 0
    for s in range(count):
        if scores[s] > scores[top]:
            top = s
    leader = segments[top]
    if not leader & _ENDED:
        return leader if scores[top] > STIRRING else 0, 0.0
    rival = -np.inf
    for a in range(len(arcs)):
        copy, first, size = arcs[a, 2], arcs[a, 3], arcs[a, 4]
        for i in range(PAD, size):
            score, segment = scores[copy + i], segments[copy + i]
            counts = segment & _ENDED or cells[first + i, _RIVAL]
            if score > rival and counts and _ends_elsewhere(segment, leader):
                rival = score
    for s in range(arcs[-1, 2] + arcs[-1, 4], count):
        if scores[s] > rival and segments[s] & _IS_WORD and _ends_elsewhere(segments[s], leader):
            rival = scores[s]
    return leader, scores[top] - rival


@kernel
def _ends_elsewhere(segment: int, leader: int) -> bool:
    """Whether a path's first segment overlaps the leader's and has not ended with it."""
    end = (leader >> _TICK_BITS) & _TICK_MASK
    if not segment & _ENDED:
        return segment & _TICK_MASK < end
    return abs(((segment >> _TICK_BITS) & _TICK_MASK) - end) > _SAME_END_TICKS
