"""What paced networks make of a take: every word's score, and cues to whether the best was said.

There are three cues, and the panel is worse without any one of them.

- `over_background`: by how much the best word beats rest and the fillers, for each tick. This
  uses the search's networks, which are tuned for that very contest where the takes allow it.
- `over_reversed`: by how much it beats every word on the same take played backwards. Both
  directions show the same face in the same light, so a change of day largely cancels.
- `on_path`: how near the take keeps to the word's mean path.

Each goes through arcsinh, which is linear near 0 and keeps one wild cue from ruling the others.
"""

import math
from typing import NamedTuple

import numpy as np

from lipdrift.models.graph import BAND, FILLER, IDLE, REST, WEIGHT, StateTable, one_word
from lipdrift.models.paced.increments import (
    EXTRA_COLUMNS,
    Observer,
    emission_scores,
    observe,
    units_of,
)
from lipdrift.models.paced.scorer import Costs, Scorer
from lipdrift.models.paced.settings import PacedSettings
from lipdrift.models.passes import forward, viterbi
from lipdrift.models.protocol import Evidence, Extent, played_backwards
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.compiled import kernel

CUES = "over_background", "over_reversed", "on_path"

# These three were chosen on the panel's development rows. Making one 50% larger changes little.
_BACKGROUND_WEIGHT = 1.5
_REVERSED_UNIT = 30.0  # nats. The ratio is for the whole take, so a long phrase earns more.
_PATH_PRECISION = 12.0  # how closely the alignment with a mean path follows the take

_NEAREST = 1e-3  # keeps a logarithm finite; mean square distances are usually about 1


class CompiledNetworks(NamedTuple):
    """Networks under one tuning, in the form that kernels read."""

    observer: Observer
    table: StateTable


class CompiledPaths(NamedTuple):
    """The mean paths in that form: networks whose leak is total, so that a drift is a level."""

    table: StateTable
    reading: Floats


class PacedTakeScorer:
    """Scores a take as it arrives, and keeps its ticks for the cues."""

    def __init__(
        self,
        networks: CompiledNetworks,
        searching: CompiledNetworks,
        paths: CompiledPaths | None,
        settings: PacedSettings,
        extent: Extent,
    ) -> None:
        self._networks, self._searching, self._paths = networks, searching, paths
        pause = settings.search_pause_cost if extent == "found" else settings.pause_cost
        self._loose = Costs(
            settings.rest_cost, settings.filler_cost, settings.background_cost, pause
        )
        self._costs = Costs() if extent == "exact" else self._loose
        self._scorer = Scorer(networks.table, self._costs)
        self._features: list[Floats] = []
        self._rows: list[Floats] = []

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""
        self._features.append(features[1:] if self._features else features)
        self._rows.append(observe(self._networks.observer, features))
        self._scores = self._scorer.push(self._rows[-1])

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far, of which there must be at least one."""
        if len(self._rows) > 1:
            self._rows = [np.concatenate(self._rows)]
            self._features = [np.concatenate(self._features)]
        (observer, table), best = self._networks, int(self._scores.argmax())
        start, end, outside = _find_word(table, self._costs, best, self._rows[0])
        features = self._features[0][start : end + 1]
        over_background = _over_background(*self._searching, self._loose, best, features)
        backwards = Scorer(table, self._costs).push(observe(observer, played_backwards(features)))
        over_reversed = self._scores.item(best) - outside - backwards.max()
        ratios = [over_background / (end - start), over_reversed / _REVERSED_UNIT]
        if self._paths:
            # A small movement lies near any small path, so its own size counts too.
            distance, size = _distances(*self._paths, best, features)
            ratios.append(math.log(math.sqrt(size) / distance))
        cues = {name: math.asinh(ratio) for name, ratio in zip(CUES, ratios, strict=False)}
        cues["over_background"] *= _BACKGROUND_WEIGHT
        return Evidence(self._scores, cues, start, end)


@kernel
def _find_word(table: StateTable, costs: Costs, word: int, rows: Floats) -> tuple[int, int, float]:
    """Where a word lies on its likeliest path, and the evidence of idling outside it.

    Returns its first tick, the tick after its last, and that evidence.
    """
    start, end = 0, len(rows)
    if costs.margin == np.inf:
        return start, end, 0.0
    emissions = emission_scores(table, units_of(table, word), rows, costs.rest, costs.filler)
    graph = one_word(table, word, len(rows), costs.margin, costs.pause, np.int64(0))
    for arc, began, ended in viterbi(table, graph, emissions)[1]:
        if arc == 0:
            start, end = began, ended
    outside = 0.0
    for t in range(len(rows)):
        if not start <= t < end:
            outside += emissions[t, IDLE]
    return start, end, outside


@kernel
def _over_background(
    observer: Observer, table: StateTable, costs: Costs, word: int, features: Floats
) -> float:
    """The log-likelihood ratio of one word to the better of rest and the fillers at each tick."""
    rows = observe(observer, features)
    emissions = emission_scores(table, units_of(table, word), rows, costs.rest, costs.filler)
    graph = one_word(table, word, len(rows), costs.margin, costs.pause, np.int64(BAND))
    ratio = forward(table, graph, emissions).log_likelihood
    for t in range(len(rows)):
        ratio -= max(rows[t, REST], rows[t, FILLER])
    return float(ratio)


@kernel
def _distances(
    table: StateTable, reading: Floats, word: int, features: Floats
) -> tuple[float, float]:
    """The ticks' mean square distance from a word's mean path, at any pace, and from their mean."""
    ticks, size, squares, movement = len(features) - 1, reading.shape[1], 0.0, 0.0
    rows = np.zeros((ticks, size + EXTRA_COLUMNS), np.float32)
    for j in range(size):
        own, centring, scale = features[1:, j], reading[0, j], reading[1, j]
        mean = own.sum() / ticks
        for t in range(ticks):
            level = (own[t] - centring * mean) * scale
            rows[t, j], squares = _PATH_PRECISION * level, squares + level**2
            movement += ((own[t] - mean) * scale) ** 2
    rows[:, WEIGHT] = _PATH_PRECISION
    emissions = emission_scores(table, units_of(table, word), rows, 0.0, 0.0)
    graph = one_word(table, word, ticks, np.inf, np.inf, np.int64(BAND))
    misfit = squares - 2 * forward(table, graph, emissions).log_likelihood / _PATH_PRECISION
    return max(misfit / ticks, _NEAREST), max(movement / ticks, _NEAREST)
