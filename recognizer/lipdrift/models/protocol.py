"""What a bank asks of its networks, whichever model they are of."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lipdrift.numeric.arrays import Floats

ModelName: TypeAlias = Literal["paced", "paper"]
Extent: TypeAlias = Literal["exact", "loose", "found"]
"""How well a word fills the ticks that are scored. A labelled span is `exact`. A whole take is
`loose`, as it may hold rest too. So may a span that the search `found`, where pauses cost less."""
LONGEST_WORD_TICKS = 10_000  # a limit on memory, set by hand


class Evidence(NamedTuple):
    """What the networks make of a stretch of ticks.

    Attributes:
        scores: (words,) log-likelihoods.
        cues: Signs that the best word was really said, by name. Each is higher for a better fit,
            and all are on one scale, so that they can be added.
        start: The best word's first tick within the stretch.
        end: The tick after its last.
    """

    scores: Floats
    cues: Mapping[str, float]
    start: int
    end: int

    @property
    def fit(self) -> float:
        """The sum of the cues."""
        return sum(self.cues.values())

    @property
    def relative_scores(self) -> Floats:
        """(words,) scores behind the best, scaled so that long and short words compare.

        The noise of a sum over ticks grows with the root of their number.
        """
        return np.asarray((self.scores - self.scores.max()) * (self.end - self.start) ** -0.5)


class TakeScorer(Protocol):
    """Gathers the evidence of one take, which may arrive in pieces."""

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far, of which there must be at least one."""


class Networks(Protocol):
    """One network for each word of a vocabulary."""

    model: ClassVar[ModelName]

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the cues in its evidence."""

    @property
    def count(self) -> int:
        """The number of words."""

    @property
    def width(self) -> int:
        """The number of features."""

    @property
    def longest_take(self) -> float:
        """How many ticks a take of one of its words may need."""

    def take_scorer(self, rate: float, extent: Extent) -> TakeScorer:
        """Start to score a take of `rate` ticks a second."""

    def draw(self, word: int, rate: float, rng: np.random.Generator) -> Floats:
        """(ticks, width / 2) the components of one run of a word's network."""

    def word_facts(self, rate: float) -> dict[str, list[float]]:
        """What a person may want to know of each word, by heading."""

    def description(self) -> dict[str, Any]:
        """The settings by which the tensors are read, as JSON holds them."""

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Every array, by name."""

    @classmethod
    def from_tensors(
        cls, tensors: Mapping[str, NDArray[Any]], description: Mapping[str, Any]
    ) -> Self:
        """Rebuild the networks from what may be damaged."""


def played_backwards(features: Floats) -> Floats:
    """The same ticks in reverse order. Each delta moves to its neighbour, and changes sign."""
    components, deltas = np.hsplit(features[::-1], 2)
    return np.ascontiguousarray(np.hstack([components, -np.vstack([deltas[:1], deltas[:-1]])]))
