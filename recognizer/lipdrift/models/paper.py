"""The paper's networks as the model of a bank."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lipdrift.arrays import Floats, Seconds
from lipdrift.diffusion.words import PaperNetworks, PaperScorer
from lipdrift.models.protocol import (
    LONGEST_WORD_TICKS,
    Evidence,
    Extent,
    ModelName,
    cues_from,
    runners_up,
)

_DRAWN_TAKE: Seconds = 0.5  # the networks do not know how long a word lasts; this is a usual one
_LEADS = "over_fillers", "over_rest", "over_second", "over_third"
_ABSENT = dict.fromkeys(("worst_part", "amplitude", "searched"), 0.0)  # format 1 names them


class PaperWords(PaperNetworks):
    """`PaperNetworks`, with what a bank asks of its model."""

    model: ClassVar[ModelName] = "paper"
    cues: ClassVar[tuple[str, ...]] = ("one", *_LEADS, *_ABSENT, "log_ticks")
    longest_take: ClassVar[float] = LONGEST_WORD_TICKS

    def take_scorer(self, rate: float, extent: Extent) -> "PaperTakeScorer":
        """Start to score a take. With no model of rest, the word fills it whatever its extent."""
        return PaperTakeScorer(self.scorer(rate))

    def draw(self, word: int, rate: float, rng: np.random.Generator) -> Floats:
        """(ticks, width / 2) the components of one run of a word's network."""
        ticks = max(round(_DRAWN_TAKE * rate), 2)
        return self.simulate(word, np.zeros(self.width), ticks, rate, rng)[:, : self.width // 2]

    def word_facts(self, rate: float) -> dict[str, list[float]]:
        """Each word's hidden units."""
        return {"Hidden units": [self.hidden] * self.count}

    def description(self) -> dict[str, Any]:
        """Nothing: its settings are among its tensors."""
        return {}

    @classmethod
    def from_tensors(
        cls, tensors: Mapping[str, NDArray[Any]], description: Mapping[str, Any] | None = None
    ) -> Self:
        """Rebuild the networks from arrays that may be damaged."""
        return super().from_tensors(tensors)


class PaperTakeScorer:
    """The paper has no rest or fillers, so the mean of the words stands in for them."""

    def __init__(self, scorer: PaperScorer) -> None:
        self._scorer, self._ticks = scorer, 0

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""
        self._scorer.push(features[1:] if self._ticks else features)
        self._ticks += len(features) - 1

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far."""
        scores, ticks = self._scorer.scores(), self._ticks
        leads = (scores.max() - np.array([scores.mean(), 0, *runners_up(scores, 0.0)])) / ticks
        cues = cues_from(dict(zip(_LEADS, leads, strict=True)) | _ABSENT, ticks)
        return Evidence(scores, cues, 0, ticks)
