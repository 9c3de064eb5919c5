"""Every path through a graph, one by one, by code that shares nothing with the passes."""

from typing import NamedTuple

import numpy as np

from lipdrift.models.graph import ENTRY, EXIT, PAD, PAUSE, REST, STAY, WEIGHT


class Path(NamedTuple):
    """A log weight, each tick's cell (None for a pause), and each arc with its ticks."""

    weight: float
    cells: tuple
    arcs: tuple


def every_path(table, graph, emissions):
    with np.errstate(divide="ignore"):
        logs = np.log(table.weights)

    def evidence(t, cell):
        lower, upper = emissions[t, table.unit[cell] : table.unit[cell] + 2]
        drawn = (1 - table.blend[cell]) * lower + table.blend[cell] * upper
        return float(drawn - emissions[t, WEIGHT] * table.energy[cell])

    def from_node(node, path, skipped=0):
        t = len(path.cells)
        if t == len(emissions) and node == graph.nodes - 1:
            yield path
        for number, (source, target) in enumerate(graph.skips[skipped:], skipped):
            if source == node:
                yield from from_node(target, path, number + 1)
        for arc, (source, _, network, opens, closes) in enumerate(graph.arcs):
            if source == node and opens <= t < min(closes, len(emissions)):
                for cell in range(table.first[network] + PAD, table.first[network + 1]):
                    gain = logs[ENTRY, cell] - graph.costs[arc] + evidence(t, cell)
                    yield from within(arc, t, cell, extended(path, gain, cell))

    def within(arc, began, cell, path):
        if path.weight == -np.inf:
            return
        t, (_, target, network, _, closes) = len(path.cells), graph.arcs[arc]
        if logs[EXIT, cell] > -np.inf:
            arcs = (*path.arcs, (arc, began, t))
            yield from from_node(target, Path(path.weight + logs[EXIT, cell], path.cells, arcs))
        if t < min(closes, len(emissions)):
            steps = [logs[STAY, cell], *np.log(table.moves)]
            for to, step in zip(range(cell, table.first[network + 1]), steps, strict=False):
                yield from within(arc, began, to, extended(path, step + evidence(t, to), to))
            pause = logs[PAUSE, cell] + emissions[t, REST] - graph.pause_cost
            yield from within(arc, began, cell, extended(path, pause, None))

    return list(from_node(0, Path(0.0, (), ())))


def extended(path, gain, cell):
    return Path(path.weight + gain, (*path.cells, cell), path.arcs)
