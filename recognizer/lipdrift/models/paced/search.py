"""The search for words in an endless stream: the Viterbi pass, one tick at a time.

Its graph is a grammar's words, with a loop of rest and one of fillers on every node. The search
starts afresh after each result, so a path's token need hold only its first *segment*: a word, or a
run of fillers long enough to have been one.
"""

from typing import Any, NamedTuple

import numpy as np

from lipdrift.models.graph import (
    ALWAYS,
    FILLER,
    NETWORK,
    PAD,
    REST,
    SOURCE,
    WEIGHT,
    Graph,
    StateTable,
    connect,
    with_background,
)
from lipdrift.models.paced.increments import Observer, emission_scores, observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.passes import follow_skips, new_step, viterbi_step
from lipdrift.numeric.arrays import Bools, Floats, Ints
from lipdrift.numeric.compiled import kernel

_SAME_END_TICKS = 2  # paths whose ends are no further apart do not count as rivals

# A token packs a segment into one integer: its start and end ticks, and these flags.
_TICK_BITS = 24
_TICK_MASK = (1 << _TICK_BITS) - 1
_BEGUN, _ENDED, _IS_WORD = (1 << (2 * _TICK_BITS + bit) for bit in range(3))


class Segment(NamedTuple):
    """The first segment of the best path, in ticks since the search began.

    Attributes:
        start: Its first tick.
        end: The tick after its last, or None while it lasts.
        is_word: False for a run of fillers.
    """

    start: int
    end: int | None
    is_word: bool

    @classmethod
    def unpack(cls, token: int) -> "Segment":
        """The segment of a token that is not 0."""
        end = (token >> _TICK_BITS) & _TICK_MASK if token & _ENDED else None
        return cls(token & _TICK_MASK, end, bool(token & _IS_WORD))


class _Rules(NamedTuple):
    rest_cost: float
    filler_cost: float
    onset_lead: float
    shortest_run: int


def word_graph(
    networks: PacedNetworks, arcs: Ints, skips: Ints, log_priors: Floats, idle: Ints
) -> Graph:
    """The graph of words on (n, 5) `arcs`, with rest and fillers as `with_background` adds them."""
    settings = networks.settings
    entering = (networks.search_tuning.costs - log_priors)[arcs[:, NETWORK]] + settings.word_cost
    arcs, costs = with_background(arcs, entering, idle, settings.filler_entry_cost)
    return connect(networks.chained, arcs, costs, skips, settings.search_pause_cost, 0)


class Search:
    """The best paths of one stream through a grammar, from the tick at which they `start`."""

    def __init__(
        self, networks: PacedNetworks, arcs: Ints, skips: Ints, log_priors: Floats, run: int
    ) -> None:
        """`arcs` and `skips` are a grammar's. A run of fillers is reported from `run` ticks on."""
        settings, nodes = networks.settings, 1 + max(arcs[:, :2].max(), skips.max(initial=0))
        arcs, idle = np.hstack([arcs, [ALWAYS] * len(arcs)]), np.array([ALWAYS] * nodes)
        self._graph = word_graph(networks, arcs, np.tile(skips, (2, 1)), log_priors, idle)
        rules = _Rules(settings.search_rest_cost, settings.filler_cost, settings.onset_lead, run)
        rivals = networks.grid.progress < settings.rival_progress
        # numba takes in plain tuples three times as fast as named ones, and this is for every tick.
        parts = networks.searching.observer, networks.chained, self._graph, rules
        self._model = *(tuple(part) for part in parts), rivals
        self._unfinished = settings.unfinished_cost
        self.start(np.arange(nodes) == 0)

    def start(self, place: Bools) -> None:
        """Forget all ticks, and begin at the nodes that are marked in `place`."""
        graph, self._ticks = self._graph, 0
        self._scores = np.full(graph.states + graph.nodes, -np.inf)
        self._tokens = np.zeros(len(self._scores), np.int64)
        nodes, unused = self._scores[graph.states :], np.zeros(graph.nodes, np.int64)
        nodes[place] = 0
        follow_skips(graph.skips, nodes, unused, unused)

    def extend(self, features: Floats) -> tuple[list[int], list[float]]:
        """Add n ticks, given as n + 1 rows: the first is the tick before them.

        Returns:
            For each tick, the best path's token, which is 0 if it has hardly left rest.
            For each, its log-likelihood ratio over the best path that ends its segment elsewhere.
        """
        tokens, ratios = _extend(self._model, self._scores, self._tokens, self._ticks, features)
        self._ticks += len(tokens)
        return tokens.tolist(), ratios.tolist()

    def conclude(self) -> int:
        """The token of the best path that could end now."""
        nodes = self._graph.nodes
        node = np.argmax(self._scores[-nodes:] - self._unfinished * (np.arange(nodes) > 0))
        return int(self._tokens[node - nodes])


@kernel
def _extend(
    model: tuple[Any, ...],
    scores: Floats,
    tokens: Ints,
    earlier_ticks: int,
    features: Floats,
) -> tuple[Ints, Floats]:
    observer, table, graph = Observer(*model[0]), StateTable(*model[1]), Graph(*model[2])
    rules, rivals = _Rules(*model[3]), model[4]
    rows = observe(observer, features)
    leaders, ratios = np.empty(len(rows), np.int64), np.empty(len(rows))
    arcs, nodes, units = graph.arcs, graph.nodes, (0, len(table.readout))
    step = new_step(table, graph)
    marks, ways = step.marks, step.ways
    emissions = emission_scores(table, units, rows, rules.rest_cost, rules.filler_cost)
    for i in range(len(rows)):
        t, emission = earlier_ticks + i, emissions[i]
        rest = emission[REST]  # every score is kept relative to resting throughout
        for column in range(len(emission) + WEIGHT):
            emission[column] -= rest
        for a in range(len(arcs)):  # those of rest come first, and those of the fillers last
            marks[a] = tokens[graph.states + arcs[a, SOURCE]]
            if a >= nodes and not marks[a]:
                marks[a] = t | _BEGUN | (_IS_WORD if a < len(arcs) - nodes else 0)
        viterbi_step(table, graph, emission, t, scores, tokens, step)
        for node in range(nodes):
            token = tokens[graph.states + node]
            if token and not token & _ENDED:
                filled = arcs[ways[node], NETWORK] == len(table.first) + FILLER
                short = filled and t + 1 - (token & _TICK_MASK) < rules.shortest_run
                tokens[graph.states + node] = 0 if short else token | _ENDED | (t + 1 << _TICK_BITS)
        top = scores[: graph.states].argmax()
        leaders[i], ratios[i] = tokens[top], 0.0
        if leaders[i] & _ENDED:
            ratios[i] = scores[top] - _best_rival(table, graph, rivals, scores, tokens, leaders[i])
        elif scores[top] <= rules.onset_lead:
            leaders[i] = 0
    return leaders, ratios


@kernel
def _best_rival(
    table: StateTable, graph: Graph, rivals: Bools, scores: Floats, tokens: Ints, leader: int
) -> float:
    """The best path whose first segment overlaps the leader's, and has not ended with it."""
    best, end = -np.inf, (leader >> _TICK_BITS) & _TICK_MASK
    for a in range(len(graph.arcs)):
        network = graph.arcs[a, NETWORK]
        for cell in range(table.first[network] + PAD, table.first[network + 1]):
            score, token = scores[cell + graph.shifts[a]], tokens[cell + graph.shifts[a]]
            if score <= best:
                continue
            if token & _ENDED:
                elsewhere = abs(((token >> _TICK_BITS) & _TICK_MASK) - end) > _SAME_END_TICKS
            else:
                elsewhere = token & _TICK_MASK < end
            counts = token & _ENDED or rivals[cell] if cell < len(rivals) else token & _IS_WORD
            if elsewhere and counts:
                best = score
    return best
