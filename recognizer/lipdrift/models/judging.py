"""Weighing a stretch of features against every word, for either kind of network."""

from typing import Protocol, TypeAlias

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel
from lipdrift.decoding.confidence import Evidence
from lipdrift.diffusion.words import PaperNetworks
from lipdrift.models.paced.increments import EXTRA_COLUMNS, FILLER, REST, WEIGHT, observe
from lipdrift.models.paced.networks import Lattice, PacedNetworks
from lipdrift.models.paced.scorer import Scorer, cell_evidence, idle_evidence, locate
from lipdrift.models.paced.search import PAUSE_TICK_COST

Networks: TypeAlias = PacedNetworks | PaperNetworks

_PACE_SLACK = 0.25
_MISFIT_SCALE = 5.0  # brings that cue to the size of the others, which their prior assumes


class Judge(Protocol):
    """Gathers the evidence of one take, which may arrive in pieces."""

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far, of which there must be at least one."""


def create_judge(networks: Networks, rate: float, *, loose: bool) -> Judge:
    """A judge for one take. With `loose`, the take may hold rest around the word."""
    if isinstance(networks, PacedNetworks):
        return _PacedJudge(networks, networks.lattice, loose)
    return _PaperJudge(networks, rate)


def weigh(networks: Networks, rate: float, features: Floats, *, loose: bool) -> Evidence:
    """The evidence of a whole take, given with the tick before it."""
    judge = create_judge(networks, rate, loose=loose)
    judge.push(features)
    return judge.evidence()


def weigh_found(networks: Networks, rate: float, features: Floats) -> Evidence:
    """The same for a span that was found in a stream, in which pauses are as cheap as there."""
    if not isinstance(networks, PacedNetworks):
        return weigh(networks, rate, features, loose=True)
    lattice = networks.lattice._replace(pause_cost=PAUSE_TICK_COST)
    judge = _PacedJudge(networks, lattice, loose=True)
    judge.push(features)
    return judge.evidence()


class _PacedJudge:
    def __init__(self, networks: PacedNetworks, lattice: Lattice, loose: bool) -> None:
        self._networks, self._lattice, self._loose = networks, lattice, loose
        self._scorer = Scorer(lattice, loose=loose)
        self._features: list[Floats] = []
        self._increments: list[Floats] = []

    def push(self, features: Floats) -> None:
        self._features.append(features[1:] if self._features else features)
        self._increments.append(observe(self._networks.observer, features))
        self._scorer.push(self._increments[-1])

    def evidence(self) -> Evidence:
        rows = np.concatenate(self._increments)
        self._increments = [rows]
        scores = self._scorer.scores()
        best = int(scores.argmax())
        start, end = locate(self._lattice, best, rows) if self._loose else (0, len(rows))
        outside = sum(map(idle_evidence, rows[:start])) + sum(map(idle_evidence, rows[end:]))
        self._features = [np.concatenate(self._features)]
        searched = self._search_lead(best, self._features[0][start : end + 1])
        cues = _paced_cues(self._networks, best, scores - outside, rows[start:end], searched)
        return Evidence(scores, cues, start, end)

    def _search_lead(self, word: int, features: Floats) -> float:
        """How far a word beats the fillers, by the networks that were tuned to tell them apart."""
        searched = self._networks.searched
        rows = observe(searched.observer, features)
        scorer = Scorer(searched.lattice._replace(pause_cost=self._lattice.pause_cost), loose=True)
        scorer.push(rows)
        return float(scorer.scores()[word] - searched.search_costs[word] - rows[:, FILLER].sum())


def _paced_cues(
    networks: PacedNetworks, best: int, scores: Floats, rows: Floats, searched: float
) -> Floats:
    """The cues of the best word, given the rows that it covers and every word's score on them."""
    lattice, weights = networks.lattice, rows[:, WEIGHT].astype(np.float64)
    word, fillers, ticks = scores[best], rows[:, FILLER].sum(), len(rows)
    second, third = _rivals(scores, fillers)
    level = float(networks.level[0]) * weights.sum()
    perfect = ((rows[:, :-EXTRA_COLUMNS] ** 2).sum(axis=1) / weights).sum() / 2 + level
    expected = lattice.energy[lattice.grid.cells(best)].mean() * weights.sum() + level
    return _cues(
        ticks,
        (word - fillers) / ticks,
        (word - rows[:, REST].sum()) / ticks,
        (word - second) / ticks,
        _MISFIT_SCALE * (word - third) / max(perfect - word, 1e-3),
        _worst_part(cell_evidence(lattice, best, rows), rows),
        (word - level) / max(expected, 1e-3),
        searched / ticks,
    )


@kernel
def _worst_part(cells: Floats, rows: Floats) -> float:
    """A word's least mean lead over the fillers in a third of the ticks, at about an even pace."""
    ticks, count = cells.shape
    part, total, worst = max(ticks // 3, 1), 0.0, np.inf
    leads = np.full(ticks, -np.inf)
    for t in range(ticks):
        for s in range(count):
            if abs(t / max(ticks - 1, 1) - s / (count - 1)) <= _PACE_SLACK + 1e-9:
                leads[t] = max(leads[t], cells[t, s] - rows[t, FILLER])
        total += leads[t] - (leads[t - part] if t >= part else 0.0)
        if t >= part - 1:
            worst = min(worst, total / part)
    return worst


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
        best, ticks = scores.max(), self._ticks
        leads = best - np.array([scores.mean(), 0, *_rivals(scores, 0.0)])
        return Evidence(scores, _cues(ticks, *(leads / ticks), 0, 0, 0), 0, ticks)


def _rivals(scores: Floats, stand_in: float) -> tuple[float, float]:
    """The second and third scores. `stand_in` serves where a bank has too few words."""
    second, third = [*np.sort(scores)[-2:-4:-1].tolist(), stand_in, stand_in][:2]
    return second, min(second, third)


def _cues(ticks: int, *leads: float) -> Floats:
    # arcsinh is linear near 0, where the decision is, and keeps one wild cue from ruling.
    return np.concatenate([[1], np.arcsinh(leads), [np.log(ticks / 10)]])
