"""The forward-backward recursion over chained networks, for whole passages of speech."""

from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats, Ints
from lipdrift.compiled import kernel
from lipdrift.models.paced.clock import PAD, STEPS
from lipdrift.models.paced.scorer import exponential

_FLOOR = 1e-120


class Chains(NamedTuple):
    """How mass moves between networks, as weights rather than their logs.

    Attributes:
        first: (words + 1,) where each word's cells begin.
        entry: (cells,) for entering the word at this cell, its cost included.
        exit: (cells,) for leaving it from this cell.
        filler_entry: For starting a run of fillers.
    """

    first: Ints
    entry: Floats
    exit: Floats
    filler_entry: float


@kernel
def contrast(
    chains: Chains, evidence: Floats, said: Ints, slack: int, errors: Floats, entries: Floats
) -> float:
    """The log-posterior that a passage holds just the words that were said, about where they were.

    Args:
        evidence: (ticks, cells + 2) for each cell, then for rest and for the fillers.
        said: (n, 3) each word, with its first tick and the tick after its last.
        slack: How many ticks a word's ends may lie from those.
        errors: Like `evidence`; gains the gradient by it.
        entries: (words,) gains the gradient by the log of each word's entry.
    """
    ticks, words = len(evidence), len(entries)
    factors = np.empty(evidence.shape)
    for t in range(ticks):
        for s in range(evidence.shape[1]):
            factors[t, s] = exponential(evidence[t, s])
    # An arc is a word, its source and target nodes, and the ticks that it may cover.
    chain, gaps = np.empty((len(said), 5), np.int64), np.zeros((len(said) + 1, 2), np.int64)
    gaps[-1, 1] = ticks
    for i, (word, start, end) in enumerate(said):
        chain[i] = word, i, i + 1, start - slack, end + slack
        gaps[i, 1], gaps[i + 1, 0] = start + slack, end - slack
    loop = np.zeros((words, 5), np.int64)
    loop[:, 0], loop[:, 4] = np.arange(words), ticks
    right = _pass(chains, factors, chain, gaps, 1.0, errors, entries)
    if right == -np.inf:  # labels that overlap allow no path
        return 0.0
    return right - _pass(chains, factors, loop, np.array([[0, ticks]]), -1.0, errors, entries)


@kernel
def _pass(
    chains: Chains,
    factors: Floats,
    arcs: Ints,
    gaps: Ints,
    sign: float,
    errors: Floats,
    entries: Floats,
) -> float:
    """Add `sign` times the posterior of a graph, and return its log-likelihood.

    Paths run from the first node to the last. `gaps` holds the ticks when each node may idle.
    """
    ticks, nodes = len(factors), len(gaps)
    sizes = chains.first[arcs[:, 0] + 1] - chains.first[arcs[:, 0]]
    copies = np.cumsum(sizes) - sizes
    cells, idle = np.zeros((ticks + 1, sizes.sum())), np.zeros((ticks + 1, 2, nodes))
    leaving, scale = np.zeros((ticks + 1, nodes)), np.ones(ticks + 1)
    leaving[0, 0] = 1
    for t in range(ticks):
        total = 0.0
        for a, (word, source, target, opens, closes) in enumerate(arcs):
            if opens <= t < closes:
                own = slice(chains.first[word], chains.first[word + 1])
                before, after = cells[t, copies[a] :], cells[t + 1, copies[a] :]
                factor, entry, out = factors[t, own], chains.entry[own], chains.exit[own]
                arrived = 0.0
                for s in range(PAD, len(factor)):
                    mass = leaving[t, source] * entry[s] + _FLOOR
                    for step in range(PAD + 1):
                        mass += STEPS[step] * before[np.uint64(s - step)]
                    after[s] = mass * factor[s] / scale[t]
                    total += after[s]
                    arrived += after[s] * out[s]
                leaving[t + 1, target] += arrived
        for node in range(nodes):
            if gaps[node, 0] <= t < gaps[node, 1]:
                filling = idle[t, 1, node] + leaving[t, node] * chains.filler_entry
                idle[t + 1, 0, node] = (leaving[t, node] + _FLOOR) * factors[t, -2] / scale[t]
                idle[t + 1, 1, node] = filling * factors[t, -1] / scale[t]
                leaving[t + 1, node] += idle[t + 1, 0, node] + idle[t + 1, 1, node]
                total += idle[t + 1, 0, node] + idle[t + 1, 1, node]
        scale[t + 1] = max(total, _FLOOR)
    if not leaving[ticks, -1] > _FLOOR**0.5 * scale[ticks]:
        return -np.inf

    # Each `later` is the weight of going on to the end from there, over that of the whole passage.
    later_cells, later_filling = np.zeros(cells.shape[1] + PAD), np.zeros(nodes)
    later_leaving = np.zeros(nodes)
    later_leaving[-1] = sign / leaving[ticks, -1]
    for t in range(ticks - 1, -1, -1):
        onward = np.zeros(nodes)
        for a, (word, source, target, opens, closes) in enumerate(arcs):
            if opens <= t < closes:
                own = slice(chains.first[word], chains.first[word + 1])
                after, later, error = (
                    cells[t + 1, copies[a] :],
                    later_cells[copies[a] :],
                    errors[t, own],
                )
                factor, entry, out = factors[t, own], chains.entry[own], chains.exit[own]
                entered = 0.0
                for s in range(PAD, len(factor)):
                    weight = later_leaving[target] * out[s]
                    for step in range(PAD + 1):
                        weight += STEPS[step] * later[np.uint64(s + step)]
                    error[s] += after[s] * weight
                    later[s] = weight * factor[s] / scale[t]
                    entered += entry[s] * later[s]
                onward[source] += entered
                entries[word] += entered * leaving[t, source]
        for node in range(nodes):
            filling = later_leaving[node] + later_filling[node]
            later_filling[node] = 0
            if gaps[node, 0] <= t < gaps[node, 1]:
                errors[t, -2] += idle[t + 1, 0, node] * later_leaving[node]
                errors[t, -1] += idle[t + 1, 1, node] * filling
                later_filling[node] = filling * factors[t, -1] / scale[t]
                onward[node] += later_leaving[node] * factors[t, -2] / scale[t]
                onward[node] += later_filling[node] * chains.filler_entry
        later_leaving = onward
    return float(np.log(leaving[ticks, -1]) + np.log(scale[:ticks]).sum())
