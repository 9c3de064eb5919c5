"""Weighing a stretch of features against every word, for either kind of network."""

from typing import Protocol, TypeAlias

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.confidence import Evidence
from lipdrift.diffusion.words import PaperNetworks
from lipdrift.paced.increments import EXTRA_COLUMNS, FILLER, REST, WEIGHT, observe
from lipdrift.paced.networks import PacedNetworks
from lipdrift.paced.scorer import FILLER_COST, REST_COST, Scorer, locate

Networks: TypeAlias = PacedNetworks | PaperNetworks


class Judge(Protocol):
    """Gathers the evidence of one take, which may arrive in pieces."""

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far, of which there must be at least one."""


def create_judge(networks: Networks, rate: float, *, loose: bool) -> Judge:
    """A judge for one take. With `loose`, the take may hold rest around the word."""
    if isinstance(networks, PacedNetworks):
        return _PacedJudge(networks, loose)
    return _PaperJudge(networks, rate)


def weigh(networks: Networks, rate: float, features: Floats, *, loose: bool) -> Evidence:
    """The evidence of a whole take, given with the tick before it."""
    judge = create_judge(networks, rate, loose=loose)
    judge.push(features)
    return judge.evidence()


class _PacedJudge:
    def __init__(self, networks: PacedNetworks, loose: bool) -> None:
        self._networks, self._loose = networks, loose
        self._scorer = Scorer(networks.lattice, loose=loose)
        self._increments: list[Floats] = []

    def push(self, features: Floats) -> None:
        self._increments.append(observe(self._networks.observer, features))
        self._scorer.push(self._increments[-1])

    def evidence(self) -> Evidence:
        rows = np.concatenate(self._increments)
        self._increments = [rows]
        scores = self._scorer.scores()
        best = int(scores.argmax())
        start, end = locate(self._networks.lattice, best, rows) if self._loose else (0, len(rows))
        idle = np.maximum(rows[:, REST] - REST_COST, rows[:, FILLER] - FILLER_COST)
        word, inside = scores[best] - idle[:start].sum() - idle[end:].sum(), rows[start:end]
        perfect = ((inside[:, :-EXTRA_COLUMNS] ** 2).sum(axis=1) / inside[:, WEIGHT]).sum() / 2
        leads = word - inside[:, FILLER].sum(), word - inside[:, REST].sum(), perfect - word
        return _evidence(scores, start, end, *leads)


class _PaperJudge:
    """The paper has no rest or fillers, so the mean of the words stands in for them."""

    def __init__(self, networks: PaperNetworks, rate: float) -> None:
        self._scorer = networks.scorer(rate)
        self._ticks = 0

    def push(self, features: Floats) -> None:
        self._scorer.push(features[1:] if self._ticks else features)
        self._ticks += len(features) - 1

    def evidence(self) -> Evidence:
        scores = self._scorer.scores()
        return _evidence(scores, 0, self._ticks, scores.max() - scores.mean(), scores.max(), 0)


def _evidence(
    scores: Floats, start: int, end: int, over_fillers: float, over_rest: float, misfit: float
) -> Evidence:
    ticks = end - start
    over_second = scores.max() - np.partition(scores, -2)[-2] if len(scores) > 1 else over_fillers
    leads = np.array([over_fillers, over_rest, over_second, misfit]) / ticks
    # arcsinh is linear near 0, where the decision is, and keeps one wild cue from ruling.
    cues = np.concatenate([[1], np.arcsinh(leads), [np.log(ticks / 10)]])
    return Evidence(scores, cues, start, end)
