"""The three passes over a graph: forward, forward-backward and Viterbi.

The sums keep weights, not their logarithms, and rescale them at each tick. Viterbi keeps
logarithms, and passes a token along each path (Young, Russell and Thornton, "Token passing").
Indices are unsigned where a loop is hot, which spares it the check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as index

from lipdrift.models.graph import (
    CLOSES,
    ENTRY,
    EXIT,
    NETWORK,
    OPENS,
    PAD,
    PAUSE,
    REST,
    SOURCE,
    STAY,
    TARGET,
    WEIGHT,
    Graph,
    StateTable,
)
from lipdrift.numeric.arithmetic import exponential
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel

_FLOOR = 1e-100  # on every open cell: a take that no path fits is still aligned as well as can be
_NEGLIGIBLE = 1e-7  # a cell with a smaller share of a tick is left out of the sums, to save time


class Posterior(NamedTuple):
    """Sums over all paths, each weighted by its probability given the ticks.

    Attributes:
        columns: (ticks, columns) how much of each emission score a tick's evidence held. That is
            the gradient of the log-likelihood by those scores, apart from WEIGHT.
        occupancy: (cells,) the ticks spent in each cell, each counted by its weight.
        entries: (networks,) how often each network was entered.
    """

    columns: Floats
    occupancy: Floats
    entries: Floats


class Trellis(NamedTuple):
    """What the forward pass leaves for the backward one.

    Attributes:
        log_likelihood: Of all the ticks.
        spans: (ticks, arcs, 2) the cells that were open.
        cells: (3, n) for each of those in turn: the exponential of its evidence, the mass that
            earned that, and the mass that paused there.
        nodes: (ticks + 1, nodes) the mass on each node before each tick.
    """

    log_likelihood: float
    spans: Ints
    cells: Floats
    nodes: Floats


@kernel
def _open_cells(low: int, high: int, opens: int, closes: int, band: int, t: int) -> tuple[int, int]:
    """Those of an arc's cells, from `low` to `high`, that a path may be in at tick `t`."""
    if not opens <= t < closes:
        return low, low
    if not 0 < band < high - low:
        return low, high
    centre = low + (high - low - 1) * (t - opens) // max(closes - opens - 1, 1)
    return max(low, centre - band), min(high, centre + band + 1)


@kernel
def _spans(first: Ints, arcs: Ints, band: int, ticks: int) -> tuple[Ints, int]:
    """(ticks, arcs, 2) the open cells, and how many there are in all."""
    spans, total = np.empty((ticks, len(arcs), 2), np.uint64), 0
    for t in range(ticks):
        for a in range(len(arcs)):
            low, high = first[arcs[a, NETWORK]] + PAD, first[arcs[a, NETWORK] + 1]
            low, high = _open_cells(low, high, arcs[a, OPENS], arcs[a, CLOSES], band, t)
            spans[t, a, 0], spans[t, a, 1] = low, high
            total += high - low
    return spans, total


@kernel
def forward(table: StateTable, graph: Graph, emissions: Floats) -> Trellis:
    """Sum the weights of all paths."""
    first, unit, blend, energy, moves, weights = table[:6]
    arcs, skips, entering = graph.arcs, graph.skips, np.exp(-graph.costs)
    spans, total = _spans(first, arcs, graph.band, len(emissions))
    cells, nodes = np.empty((3, total)), np.zeros((len(emissions) + 1, graph.nodes))
    mass, one, two, three = np.zeros(graph.states), index(1), index(2), index(3)
    nodes[0, 0], done, scale, log_scale = 1, index(0), 1.0, 0.0
    for t in range(len(emissions) + 1):
        for i in range(len(skips)):
            nodes[t, skips[i, 1]] += nodes[t, skips[i, 0]]
        if t == len(emissions):
            break
        # The evidence of every open cell. Its exponential has a loop of its own, which vectorises.
        began, weight, held = done, emissions[t, WEIGHT], 0.0
        for a in range(len(arcs)):
            for c in range(spans[t, a, 0], spans[t, a, 1]):
                lower, upper = emissions[t, unit[c]], emissions[t, unit[c] + np.uint32(1)]
                cells[0, done] = lower + blend[c] * (upper - lower) - weight * energy[c]
                done += one
        for k in range(began, done):
            cells[0, k] = exponential(cells[0, k])
        # Within each arc, mass stays, moves on, enters or pauses. Some then leaves for the target.
        pausing = scale * _pause_factor(emissions[t, REST], graph.pause_cost)
        for a in range(len(arcs)):
            low, high, shift = spans[t, a, 0], spans[t, a, 1], index(graph.shifts[a])
            entered, left = nodes[t, arcs[a, SOURCE]] * entering[a], 0.0
            for c in range(low, high):
                s, k = c + shift, began + c - low
                moved = moves[0] * mass[s - one] + moves[1] * mass[s - two]
                moved += moves[2] * mass[s - three] + weights[STAY, c] * mass[s]
                cells[1, k] = (scale * moved + entered * weights[ENTRY, c] + _FLOOR) * cells[0, k]
                cells[2, k] = pausing * weights[PAUSE, c] * mass[s]
            for c in range(spans[max(t - 1, 0), a, 0], low):  # the band has left these behind
                mass[c + shift] = 0
            for c in range(low, high):
                mass[c + shift] = both = cells[1, began + c - low] + cells[2, began + c - low]
                held += both
                left += both * weights[EXIT, c]
            nodes[t + 1, arcs[a, TARGET]] += left
            began += high - low
        scale = 1 / max(held, _FLOOR**2)
        log_scale -= np.log(scale)
        for node in range(graph.nodes):
            nodes[t + 1, node] *= scale
    return Trellis(log_scale + np.log(max(nodes[-1, -1], _FLOOR**3)), spans, cells, nodes)


@kernel
def forward_backward(
    table: StateTable, graph: Graph, emissions: Floats, share: float, posterior: Posterior
) -> float:
    """Add `share` times the posterior of the paths to `posterior`; return the log-likelihood."""
    _, unit, blend, _, moves, weights = table[:6]
    arcs, skips, entering = graph.arcs, graph.skips, np.exp(-graph.costs)
    log_likelihood, spans, cells, nodes = forward(table, graph, emissions)
    columns, occupancy, entries = posterior
    # The weight of going on to the end from each state after tick t, and with that tick's evidence.
    after, earning = np.zeros(graph.states), np.zeros(graph.states + PAD)
    onward, entered = np.zeros(graph.nodes), np.empty(len(arcs))
    one, two, three = index(1), index(2), index(3)
    onward[-1], done, scale, pausing = 1, index(cells.shape[1]), 1.0, 0.0
    for t in range(len(emissions) - 1, -1, -1):
        for i in range(len(skips) - 1, -1, -1):
            onward[skips[i, 0]] += onward[skips[i, 1]]
        held = moved = paused = 0.0
        for a in range(len(arcs) - 1, -1, -1):
            low, high, shift = spans[t, a, 0], spans[t, a, 1], index(graph.shifts[a])
            leaving, entry = onward[arcs[a, TARGET]], 0.0
            done -= high - low
            for c in range(low, high):
                s, k = c + shift, done + c - low
                later = moves[0] * earning[s + one] + moves[1] * earning[s + two]
                later += moves[2] * earning[s + three] + weights[STAY, c] * earning[s]
                later += pausing * weights[PAUSE, c] * after[s]
                after[s] = later = scale * later + leaving * weights[EXIT, c] + _FLOOR
                earning[s] = later * cells[0, k]
                cells[1, k] *= later
                held += later
                moved += cells[1, k]
                paused += cells[2, k] * later
                entry += weights[ENTRY, c] * earning[s]
            for c in range(high, spans[min(t + 1, len(emissions) - 1), a, 1]):
                after[c + shift] = earning[c + shift] = 0
            entered[a] = entry * entering[a]
        # Forward mass times backward weight, normalised, is the posterior of this tick.
        each, k = share / max(moved + paused, _FLOOR**3), done
        scale, pausing = 1 / max(held, _FLOOR), _pause_factor(emissions[t, REST], graph.pause_cost)
        columns[t, REST] += each * paused
        onward[:] = 0
        for a in range(len(arcs)):
            onward[arcs[a, SOURCE]] += scale * entered[a]
            entries[arcs[a, NETWORK]] += each * nodes[t, arcs[a, SOURCE]] * entered[a]
            for c in range(spans[t, a, 0], spans[t, a, 1]):
                if cells[1, k] > _NEGLIGIBLE * moved:
                    part = each * cells[1, k]
                    occupancy[c] += part * emissions[t, WEIGHT]
                    columns[t, unit[c]] += part * (1 - blend[c])
                    columns[t, unit[c] + np.uint32(1)] += part * blend[c]
                k += one
    return log_likelihood


@kernel
def _pause_factor(rest: float, cost: float) -> float:
    return exponential(rest - cost) if cost < np.inf else 0.0


class Step(NamedTuple):
    """What `viterbi_step` works with beside the paths. One serves for any number of ticks.

    Attributes:
        marks: (arcs,) given: the token of a path that enters each arc now.
        ways: (nodes,) found: the arc by which each node is now reached best.
        before: (nodes,) their scores a tick earlier.
        log_moves: Those of the table.
    """

    marks: Ints
    ways: Ints
    before: Floats
    log_moves: Floats


@kernel
def new_step(table: StateTable, graph: Graph) -> Step:
    """The working memory for steps on a graph."""
    marks, ways = np.zeros(len(graph.arcs), np.int64), np.zeros(graph.nodes, np.int64)
    return Step(marks, ways, np.empty(graph.nodes), np.log(table.moves))


@kernel
def viterbi_step(
    table: StateTable,
    graph: Graph,
    emission: Floats,
    t: int,
    scores: Floats,
    tokens: Ints,
    step: Step,
) -> None:
    """Extend the best path into every state by tick `t`.

    Args:
        scores: (states + nodes,) the log weights of those paths, and then of the best to each node.
        tokens: Like `scores`: what each path carries.
        step: From `new_step`, with its `marks` filled in.
    """
    first, unit, blend, energy, _, _, weights = table[:7]
    arcs, nodes, (marks, ways, before, steps) = graph.arcs, scores[graph.states :], step
    weight, pausing = emission[WEIGHT], emission[REST] - graph.pause_cost
    for node in range(graph.nodes):
        before[node], nodes[node], ways[node] = nodes[node], -np.inf, 0
    for a in range(len(arcs)):
        source, target, network, opens, closes = arcs[a]
        bounds, shift = (first[network] + PAD, first[network + 1]), graph.shifts[a]
        low, high = _open_cells(*bounds, opens, closes, graph.band, t)
        entering, left, carried = before[source] - graph.costs[a], -np.inf, 0
        for cell in range(high - 1, low - 1, -1):  # backwards, so that it can work in place
            c, s = index(cell), index(cell + shift)
            best, origin = scores[s] + weights[STAY, c], s
            for move in range(PAD):
                earlier = s - index(move + 1)
                if scores[earlier] + steps[move] > best:
                    best, origin = scores[earlier] + steps[move], earlier
            token = tokens[origin]
            if entering + weights[ENTRY, c] > best:
                best, token = entering + weights[ENTRY, c], marks[a]
            lower, upper = emission[unit[c]], emission[unit[c] + np.uint32(1)]
            best += lower + blend[c] * (upper - lower) - weight * energy[c]
            if scores[s] + weights[PAUSE, c] + pausing > best:
                best, token = scores[s] + weights[PAUSE, c] + pausing, tokens[s]
            scores[s], tokens[s] = best, token
            if best + weights[EXIT, c] > left:
                left, carried = best + weights[EXIT, c], token
        for cell in range(_open_cells(*bounds, opens, closes, graph.band, t - 1)[0], low):
            scores[cell + shift] = -np.inf
        if left > nodes[target]:
            nodes[target], tokens[graph.states + target], ways[target] = left, carried, a
    follow_skips(graph.skips, nodes, tokens[graph.states :], ways)


@kernel
def follow_skips(skips: Ints, scores: Floats, tokens: Ints, ways: Ints) -> None:
    """Give each node the best path that reaches it by skips. The other arrays are (nodes,)."""
    for i in range(len(skips)):
        source, target = skips[i, 0], skips[i, 1]
        if scores[source] > scores[target]:
            scores[target], tokens[target] = scores[source], tokens[source]
            ways[target] = ways[source]


@kernel
def viterbi(table: StateTable, graph: Graph, emissions: Floats) -> tuple[float, Ints]:
    """The best path's log weight, and (n, 3) each of its arcs with the ticks from and to."""
    scores = np.full(graph.states + graph.nodes, -np.inf)
    tokens, step = np.zeros(len(scores), np.int64), new_step(table, graph)
    scores[graph.states] = 0
    follow_skips(graph.skips, scores[graph.states :], tokens[graph.states :], step.ways)
    links = np.empty((len(emissions), graph.nodes, 2), np.int32)  # the arc, and when it was entered
    for t in range(len(emissions)):
        step.marks[:] = t
        viterbi_step(table, graph, emissions[t], t, scores, tokens, step)
        for node in range(graph.nodes):
            links[t, node, 0], links[t, node, 1] = step.ways[node], tokens[graph.states + node]
    # Follow the links back from the last node.
    path, count = np.empty((len(emissions), 3), np.int64), 0
    node, end = graph.nodes - 1, len(emissions) if scores[-1] > -np.inf else 0
    while end:
        arc, start, count = links[end - 1, node, 0], links[end - 1, node, 1], count + 1
        path[-count, 0], path[-count, 1], path[-count, 2] = arc, start, end
        node, end = graph.arcs[arc, SOURCE], start
    return scores[-1], path[len(path) - count :]
