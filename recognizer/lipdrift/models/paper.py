"""The paper's networks as the model of a bank."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lipdrift.diffusion.word_networks import PaperNetworks
from lipdrift.models.protocol import (
    LONGEST_WORD_TICKS,
    Evidence,
    Extent,
    ModelName,
    played_backwards,
)
from lipdrift.numeric.arrays import Floats, Seconds

_DRAWN_TAKE: Seconds = 0.5  # the networks do not know how long a word lasts; this is a usual one
_USUAL_SHARE = 0.1  # of a perfect score, on GRID; it gives the cues the size of the paced ones


class PaperWords(PaperNetworks):
    """`PaperNetworks`, with what a bank asks of its model."""

    model: ClassVar[ModelName] = "paper"
    cues: ClassVar[tuple[str, ...]] = ("explained", "over_reversed")
    longest_take: ClassVar[float] = LONGEST_WORD_TICKS

    def take_scorer(self, rate: float, extent: Extent) -> "PaperTakeScorer":
        """Start to score a take. With no model of rest, the word fills it whatever its extent."""
        return PaperTakeScorer(self, rate)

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
    """Scores a take as it arrives. The paper has no rest or fillers, so its cues are its own."""

    def __init__(self, networks: PaperNetworks, rate: float) -> None:
        self._networks, self._rate, self._scorer = networks, rate, networks.scorer(rate)
        self._features: list[Floats] = []

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""
        self._features.append(features[1:] if self._features else features)
        self._scorer.push(self._features[-1])

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far.

        A large movement gives every network a large score. So each cue is a share of the score of
        a network that would foresee every increment.
        """
        networks, features = self._networks, np.concatenate(self._features)
        scores = self._scorer.scores()
        backwards = networks.score(played_backwards(features), self._rate)
        squares = ((np.diff(features, axis=0) / networks.scale) ** 2).sum()
        perfect = squares * self._rate * networks.time_unit / 2 + 1e-9
        shares = scores.max() / perfect, (scores.max() - backwards.max()) / perfect
        cues = [math.asinh(share / _USUAL_SHARE) for share in shares]
        return Evidence(scores, dict(zip(PaperWords.cues, cues, strict=True)), 0, len(features) - 1)
