"""The graph on which hidden paths run.

A *state table* lays the clocks of all networks end to end, as cells. After the words come three
networks of one cell each: rest, the fillers, and idling, which is the better of those two.

A *graph* joins copies of networks by arcs between nodes. A path begins at the first node and ends
at the last. It enters an arc at any cell, and in each later tick moves on 0 to 3 cells or pauses,
until it leaves for the arc's target. Each tick earns the evidence of its cell, or that of rest if
the path pauses. One word amid rest, a sentence, a loop of words and a grammar are all such graphs,
and `passes` holds the three recursions that serve them all.

A tick's evidence comes from a row of *emission scores*, e, which has a column for each hidden unit
and then the four that are named here. Cell s earns

    (1 - blend[s]) e[unit[s]] + blend[s] e[unit[s] + 1] - e[WEIGHT] energy[s].
"""

from typing import NamedTuple

import numpy as np

from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel

PAD = 3
"""A clock's longest move. So many dead cells precede each network, and no move reaches across."""
IDLE, REST, FILLER, WEIGHT = -4, -3, -2, -1
"""The last columns of emissions. As networks on arcs, the first three are named in the same way."""
BACKGROUNDS = 3
STAY, ENTRY, EXIT, PAUSE = range(4)  # the rows of a table's weights
SOURCE, TARGET, NETWORK, OPENS, CLOSES = range(5)  # the columns of arcs
ALWAYS = 0, 2**40  # OPENS and CLOSES of an arc that may cover any tick
BAND = 128
"""A pruned pass keeps within this many cells of an even pace. That is 85 ticks, more than a spoken
word ever strays, and it keeps the cost of a long series linear."""


class StateTable(NamedTuple):
    """The networks as kernels read them. Network n owns cells `first[n] + PAD` to `first[n + 1]`.

    Attributes:
        first: (words + BACKGROUNDS + 1,) where each network's dead cells begin.
        unit: (cells,) the lower of the two columns of emissions that a cell reads.
        blend: (cells,) the share of the upper one.
        energy: (cells,) half the squared length of the cell's drift.
        moves: (PAD,) the weights of moving on 1, 2 and 3 cells.
        weights: (4, cells) those of staying in a cell, of entering the network there, of leaving
            it from there, and of pausing there. All are 0 on dead cells.
        log_weights: Their logarithms.
        readout: (units, features) the drift that each hidden unit adds.
    """

    first: Ints
    unit: Ints
    blend: Floats
    energy: Floats
    moves: Floats
    weights: Floats
    log_weights: Floats
    readout: Floats


class Graph(NamedTuple):
    """Networks joined by arcs. Get one from `connect`.

    Attributes:
        arcs: (arcs, 5) the source node, the target node, the network, the first tick that the arc
            may cover and the tick after the last.
        costs: (arcs,) the nats that it costs to enter each.
        skips: (skips, 2) the source and target of steps between nodes that take no tick. Between
            two ticks, a path may take any of them in this order.
        pause_cost: Nats for each tick of a pause; infinite where there may be none.
        band: If not 0, a path stays within this many cells of an even pace through its arc's ticks,
            which makes the passes linear in the length of a word.
        nodes: The number of nodes.
        states: The number of cells in all the arcs' copies, dead ones included.
        shifts: (arcs,) from a cell of the table to its copy among the states.
    """

    arcs: Ints
    costs: Floats
    skips: Ints
    pause_cost: float
    band: int
    nodes: int
    states: int
    shifts: Ints


@kernel
def connect(
    table: StateTable, arcs: Ints, costs: Floats, skips: Ints, pause_cost: float, band: int
) -> Graph:
    """The graph of these arcs, whose networks are the indices of words, or IDLE, REST or FILLER."""
    arcs, shifts, first = arcs.copy(), np.empty(len(arcs), np.int64), table.first
    nodes = states = 0
    for a in range(len(arcs)):
        if arcs[a, NETWORK] < 0:
            arcs[a, NETWORK] += len(first)
        shifts[a] = states - first[arcs[a, NETWORK]]
        states += first[arcs[a, NETWORK] + 1] - first[arcs[a, NETWORK]]
        nodes = max(nodes, arcs[a, SOURCE] + 1, arcs[a, TARGET] + 1)
    for source, target in skips:
        nodes = max(nodes, source + 1, target + 1)
    return Graph(arcs, costs, skips, pause_cost, band + 0, nodes, states, shifts)


@kernel
def one_word(
    table: StateTable, word: int, ticks: int, margin_cost: float, pause_cost: float, band: np.int64
) -> Graph:
    """A word that fills `ticks`, but for any idling at either end, at `margin_cost` for each."""
    arcs = np.array([(1, 2, word, 0, ticks), (0, 1, IDLE, 0, ticks), (2, 3, IDLE, 0, ticks)])
    costs, skips = np.array([0, margin_cost, margin_cost]), np.array([(0, 1), (2, 3)])
    used = 3 if margin_cost < np.inf else 1
    return connect(table, arcs[:used], costs[:used], skips, pause_cost, int(band))


def with_background(
    arcs: Ints, costs: Floats, idle: Ints, filler_cost: float
) -> tuple[Ints, Floats]:
    """Arcs of words and their costs, with a loop of rest and one of fillers on every node.

    `idle` is (nodes, 2): the first tick that a node's loops may cover, and the one after the last.
    """
    nodes = np.arange(len(idle))
    rest, fillers = (np.column_stack([nodes, nodes, 0 * nodes + n, idle]) for n in (REST, FILLER))
    costs = np.concatenate([0 * nodes, costs, 0 * nodes + filler_cost], dtype=np.float64)
    return np.ascontiguousarray(np.concatenate([rest, arcs, fillers])), costs
