"""The three passes against every path, on the graphs that the product builds."""

import functools

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from lipdrift.models.graph import (
    ALWAYS,
    IDLE,
    NETWORK,
    REST,
    WEIGHT,
    connect,
    one_word,
    with_background,
)
from lipdrift.models.paced.clock import lay_out
from lipdrift.models.paced.settings import PacedSettings
from lipdrift.models.passes import Posterior, forward, forward_backward, viterbi
from tests.lipdrift.models.oracles import every_path

TICKS = 4
SETTINGS = PacedSettings(edge=0.4)  # so that many paths matter


def sentences(table, arcs, idle, skips=()):
    arcs, costs = with_background(np.array(arcs), 0.3 * np.arange(len(arcs)), np.array(idle), 0.7)
    return connect(table, arcs, costs, np.array(skips, np.int64).reshape(-1, 2), 0.5, 0)


GRAPHS = {
    "a word": lambda table: one_word(table, 1, TICKS, np.inf, np.inf, 0),
    "a word amid rest": lambda table: one_word(table, 1, TICKS, 1.0, 0.5, 0),
    "a loop": lambda table: sentences(table, [(0, 0, 0, *ALWAYS), (0, 0, 1, *ALWAYS)], [ALWAYS]),
    "labels": lambda table: sentences(
        table, [(0, 1, 1, 0, 3), (1, 2, 0, 1, 4)], [(0, 1), (1, 3), (3, 4)]
    ),
    "an optional word": lambda table: sentences(
        table, [(0, 1, 0, *ALWAYS), (1, 2, 1, *ALWAYS)], [ALWAYS] * 3, [(1, 2)]
    ),
}
each_graph = pytest.mark.parametrize("name", GRAPHS)


def random_emissions(rng, table, ticks):
    emissions = rng.standard_normal((ticks, len(table.readout) - IDLE)).astype(np.float32)
    emissions[:, WEIGHT] = rng.uniform(0.2, 1, ticks)
    return emissions


@functools.cache
def problem(name):
    rng, ticks = np.random.default_rng(len(name)), np.array([1.0, 3.0])
    grid = lay_out(ticks, np.array([2, 3]), SETTINGS)
    grid = grid if name.startswith("a word") else grid.chained(ticks, 0 * ticks, SETTINGS)
    table = grid.state_table(0.5 * rng.standard_normal((5, 3)))
    given = table, GRAPHS[name](table), random_emissions(rng, table, TICKS)
    return given, every_path(*given)


@each_graph
def test_the_forward_pass_sums_every_path(name):
    given, paths = problem(name)
    expected = logsumexp([path.weight for path in paths])
    assert forward(*given).log_likelihood == pytest.approx(expected, abs=1e-4)


@each_graph
def test_viterbi_finds_the_best_path(name):
    given, paths = problem(name)
    (score, arcs), best = viterbi(*given), max(paths, key=lambda path: path.weight)
    assert score == pytest.approx(best.weight, abs=1e-4)
    assert arcs.tolist() == [list(arc) for arc in best.arcs]


@each_graph
def test_forward_backward_gives_the_mean_over_every_path(name):
    (table, graph, emissions), paths = problem(name)
    shapes = emissions.shape, len(table.energy), len(table.first) - 1
    columns, occupancy, entries = expected = [np.zeros(shape) for shape in shapes]
    for path, chance in zip(paths, 2 * softmax([path.weight for path in paths]), strict=True):
        np.add.at(entries, [graph.arcs[arc, NETWORK] for arc, _, _ in path.arcs], chance)
        for t, cell in enumerate(path.cells):
            if cell is None:
                columns[t, REST] += chance
            else:
                unit, blend = table.unit[cell], table.blend[cell]
                columns[t, unit : unit + 2] += chance * (1 - blend), chance * blend
                occupancy[cell] += chance * emissions[t, WEIGHT]
    found = Posterior(np.zeros_like(emissions), *(np.zeros(shape) for shape in shapes[1:]))
    forward_backward(table, graph, emissions, 2.0, found)
    for own, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, wanted, atol=2e-4)


def test_a_band_keeps_the_paths_near_an_even_pace_and_makes_the_cost_linear():
    rng, work = np.random.default_rng(0), []
    for ticks in (200, 800):
        table = lay_out(np.array([ticks]), np.array([8]), PacedSettings()).state_table(
            np.zeros((8, 1))
        )
        emissions = 0.1 * random_emissions(rng, table, ticks)
        whole, banded = (
            forward(table, one_word(table, 0, ticks, np.inf, np.inf, band), emissions)
            for band in (0, ticks // 2)
        )
        assert banded.log_likelihood == pytest.approx(whole.log_likelihood, abs=0.01)
        work.append(
            forward(table, one_word(table, 0, ticks, np.inf, np.inf, 20), emissions).cells.size
        )
    assert work[1] / work[0] == pytest.approx(4, rel=0.05)
