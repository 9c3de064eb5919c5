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
    word_cost: float
    shortest_run: int


def word_graph(
    networks: PacedNetworks, arcs: Ints, skips: Ints, log_priors: Floats, idle: Ints
) -> Graph:
    """The graph of words on (n, 5) `arcs`, with rest and fillers as `with_background` adds them."""
    settings = networks.settings
    entering = (networks.search_tuning.costs - log_priors)[arcs[:, NETWORK]] + settings.word_cost
    arcs, costs = with_background(arcs, entering, idle, settings.background_cost)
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
        rules = _Rules(settings.search_rest_cost, settings.filler_cost, settings.word_cost, run)
        # numba takes in plain tuples three times as fast as named ones, and this is for every tick.
        parts = networks.searching.observer, networks.chained, self._graph, rules
        self._model = tuple(tuple(part) for part in parts)
        self._word_cost = settings.word_cost
        self.start(np.arange(nodes) == 0)

    def start(self, place: Bools) -> None:
        """Forget all ticks, and begin at the nodes that are marked in `place`."""
        graph, self._ticks = self._graph, 0
        self._scores = np.full(graph.states + graph.nodes, -np.inf)
        self._tokens = np.zeros(len(self._scores), np.int64)
        nodes, unused = self._scores[graph.states :], np.zeros(graph.nodes, np.int64)
        nodes[place] = 0
        follow_skips(graph.skips, nodes, unused, unused)

    def extend(self, features: Floats) -> list[int]:
        """Add n ticks, given as n + 1 rows: the first is the tick before them.

        Returns:
            For each tick, the best path's token, which is 0 if it has hardly left rest.
        """
        tokens = _extend(self._model, self._scores, self._tokens, self._ticks, features)
        self._ticks += len(tokens)
        return list(tokens.tolist())

    def conclude(self) -> int:
        """The token of the best path that could end now. An unfinished sentence costs a word."""
        nodes = self._graph.nodes
        node = np.argmax(self._scores[-nodes:] - self._word_cost * (np.arange(nodes) > 0))
        return int(self._tokens[node - nodes])


@kernel
def _extend(
    model: tuple[Any, ...],
    scores: Floats,
    tokens: Ints,
    earlier_ticks: int,
    features: Floats,
) -> Ints:
    observer, table, graph = Observer(*model[0]), StateTable(*model[1]), Graph(*model[2])
    rules = _Rules(*model[3])
    rows = observe(observer, features)
    leaders = np.empty(len(rows), np.int64)
    arcs, nodes, units = graph.arcs, graph.nodes, (0, len(table.readout))
    step = new_step(table, graph)
    marks, ways = step.marks, step.ways
    emissions = emission_scores(table, units, rows, rules.rest_cost, rules.filler_cost)
    for i in range(len(rows)):
        t, emission = earlier_ticks + i, emissions[i]
        rest = emission[REST]  # every score is kept relative to resting throughout
        for column in range(len(emission) + WEIGHT):
            emission[column] -= rest
        # A path's first segment begins when it leaves rest. The arcs of rest come first, and those
        # of the fillers last.
        for a in range(len(arcs)):
            marks[a] = tokens[graph.states + arcs[a, SOURCE]]
            if a >= nodes and not marks[a]:
                marks[a] = t | _BEGUN | (_IS_WORD if a < len(arcs) - nodes else 0)
        viterbi_step(table, graph, emission, t, scores, tokens, step)
        # It ends when the path next reaches a node. A short run of fillers is then forgotten.
        for node in range(nodes):
            token = tokens[graph.states + node]
            if token and not token & _ENDED:
                filled = arcs[ways[node], NETWORK] == len(table.first) + FILLER
                short = filled and t + 1 - (token & _TICK_MASK) < rules.shortest_run
                tokens[graph.states + node] = 0 if short else token | _ENDED | (t + 1 << _TICK_BITS)
        # A word begins much like rest, so one that is under way must lead by a word's cost again.
        top = scores[: graph.states].argmax()
        leaders[i] = tokens[top] if tokens[top] & _ENDED or scores[top] > rules.word_cost else 0
    return leaders
