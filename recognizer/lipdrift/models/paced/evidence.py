"""What paced networks make of a take: every word's score, and cues to whether the best was said."""

import math
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel
from lipdrift.models.graph import BAND, FILLER, IDLE, PAD, REST, WEIGHT, StateTable, one_word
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
from lipdrift.models.protocol import Evidence, Extent, cues_from, runners_up
from lipdrift.numerics import square

_LEADS = {
    "over_fillers": "the best word's lead over the fillers, for each tick",
    "over_rest": "that over rest",
    "clear_of_rest": "the same from 0 to 1, where it tells most: talk seldom gets further",
    "over_second": "that over the second word",
    "over_third": "that over the third, in units of its own misfit",
    "worst_part": "its lead over the fillers in its worst third",
    "amplitude": "how much of its expected evidence it found",
    "searched": "its lead over the fillers by the search's own networks",
    "on_path": "how near it kept to its word's mean path; 0 for a bank that has none",
    "over_still": "how much nearer than to its own mean, as lips that keep still would; likewise",
}
"""Saved calibrations rely on what each name means, so a changed cue needs a new name."""
CUES = ("one", *_LEADS, "log_ticks")

_PACE_SLACK = 0.25  # of the word: how far from an even pace `worst_part` looks for the clock
_MISFIT_SCALE = 5.0  # brings `over_third` to the size of the others, which their prior assumes
_PATH_PRECISION = 12.0  # for `on_path`, which changes little between 4 and 40
_NEAREST, _FURTHEST = 1e-3, 10.0  # mean square distances, where a take's from its mean is about 1


class Reading(NamedTuple):
    """Networks as kernels read them, under one tuning whose `level` is within the table."""

    observer: Observer
    table: StateTable
    level: float


class PathReading(NamedTuple):
    """The mean paths as kernels read them: networks whose leak is total, so a drift is a level."""

    table: StateTable
    reading: Floats


class PacedTakeScorer:
    """Scores a take as it arrives, and keeps its ticks for the cues."""

    def __init__(
        self,
        scoring: Reading,
        searching: Reading,
        following: PathReading | None,
        entry_costs: Floats,
        settings: PacedSettings,
        extent: Extent,
    ) -> None:
        self._scoring, self._searching, self._entry_costs = scoring, searching, entry_costs
        self._following = following
        pause = settings.search_pause_cost if extent == "found" else settings.pause_cost
        self._loose = Costs(settings.rest_cost, settings.filler_cost, settings.margin_cost, pause)
        self._costs = Costs() if extent == "exact" else self._loose
        self._scorer = Scorer(scoring.table, self._costs)
        self._features: list[Floats] = []
        self._rows: list[Floats] = []

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""
        self._features.append(features[1:] if self._features else features)
        self._rows.append(observe(self._scoring.observer, features))
        self._scores = self._scorer.push(self._rows[-1])

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far, of which there must be at least one."""
        if len(self._rows) > 1:
            self._rows = [np.concatenate(self._rows)]
            self._features = [np.concatenate(self._features)]
        scores, (_, table, level) = self._scores, self._scoring
        best, (observer, searching, _) = int(scores.argmax()), self._searching
        start, end, sums = _measure(table, self._costs, best, self._rows[0])
        outside, fillers, rest, weight, perfect, energy, worst_part = sums
        features = self._features[0][start : end + 1]
        searched = _lead(observer, searching, self._loose, best, features)
        following = self._following
        misfit, movement = _distances(*following, best, features) if following else (1.0, 1.0)
        word, ticks, level = scores.item(best) - outside, end - start, level * weight
        second, third = runners_up(scores, fillers + outside)
        second, third = second - outside, third - outside
        leads = {
            "over_fillers": (word - fillers) / ticks,
            "over_rest": (word - rest) / ticks,
            "clear_of_rest": min(max((word - rest) / ticks, 0.0), 1.0),
            "over_second": (word - second) / ticks,
            "over_third": _MISFIT_SCALE * (word - third) / max(perfect + level - word, 1e-3),
            "worst_part": worst_part,
            "amplitude": (word - level) / max(energy * weight + level, 1e-3),
            "searched": (searched - self._entry_costs.item(best)) / ticks,
            "on_path": -math.log(misfit),
            "over_still": math.log(movement / misfit),
        }
        return Evidence(scores, cues_from(leads, ticks), start, end)


@kernel
def _measure(
    table: StateTable, costs: Costs, word: int, rows: Floats
) -> tuple[int, int, tuple[float, ...]]:
    """A word's first tick on its likeliest path, the tick after its last, and what cues need.

    That is the evidence of idling outside it. Within it, it is the evidence of the fillers and of
    rest, the ticks' weight, a perfect network's evidence, the mean energy, and `_worst_part`.
    """
    units = units_of(table, word)
    emissions = emission_scores(table, units, rows, costs.rest, costs.filler)
    start, end = 0, len(rows)
    if costs.margin < np.inf:
        graph = one_word(table, word, len(rows), costs.margin, costs.pause, np.int64(0))
        for arc, began, ended in viterbi(table, graph, emissions)[1]:
            if arc == 0:
                start, end = began, ended
    outside = fillers = rest = weight = perfect = 0.0
    for t in range(len(rows)):
        if start <= t < end:
            fillers += rows[t, FILLER]
            rest += rows[t, REST]
            weight += rows[t, WEIGHT]
            perfect += square(rows[t, :-EXTRA_COLUMNS]) / rows[t, WEIGHT] / 2
        else:
            outside += emissions[t, IDLE]
    energy = np.float64(table.energy[table.first[word] + PAD : table.first[word + 1]].mean())
    worst = _worst_part(table, word, emissions[start:end], rows[start:end])
    return start, end, (outside, fillers, rest, weight, perfect, energy, worst)


@kernel
def _worst_part(table: StateTable, word: int, emissions: Floats, rows: Floats) -> float:
    """A word's least mean lead over the fillers in a third of the ticks, at about an even pace."""
    first, unit, blend, energy = table[:4]
    low, last = first[word] + PAD, first[word + 1] - first[word] - PAD - 1
    part, total, worst = max(len(rows) // 3, 1), 0.0, np.inf
    leads, slack = np.empty(len(rows)), _PACE_SLACK + 1e-9
    for t in range(len(rows)):
        place, best = t / max(len(rows) - 1, 1), -np.inf
        begin = low + max(int(np.ceil((place - slack) * last)), 0)
        for c in range(begin, low + min(int((place + slack) * last), last) + 1):
            lower, upper = emissions[t, unit[c]], emissions[t, unit[c] + np.uint32(1)]
            best = max(best, lower + blend[c] * (upper - lower) - rows[t, WEIGHT] * energy[c])
        leads[t] = best - rows[t, FILLER]
        total += leads[t] - (leads[t - part] if t >= part else 0.0)
        if t >= part - 1:
            worst = min(worst, total / part)
    return worst


@kernel
def _lead(
    observer: Observer, table: StateTable, costs: Costs, word: int, features: Floats
) -> float:
    """How far one word beats the fillers on ticks that it about fills."""
    units, rows = units_of(table, word), observe(observer, features)
    emissions = emission_scores(table, units, rows, costs.rest, costs.filler)
    graph = one_word(table, word, len(rows), costs.margin, costs.pause, np.int64(BAND))
    return float(forward(table, graph, emissions).log_likelihood - rows[:, FILLER].sum())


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
    return _bounded(misfit / ticks), _bounded(movement / ticks)


@kernel
def _bounded(distance: float) -> float:
    return min(max(distance, _NEAREST), _FURTHEST)
