"""The threshold policy: how training chooses a bank's thresholds, and how a stream applies them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Bools, Floats
from lipdrift.checks import check_settings
from lipdrift.errors import LipdriftError

DEFAULT_THRESHOLD = 0.5
"""A word counts if it is more likely right than wrong."""
_MOST_LENIENT = 0.3
_RIGHT_ANSWERS_REFUSED = 0.08  # leaves room, under the tenth that users may lose, for wrong ones
_FEW_WORDS = 6  # up to here, training rows showed the most impostors passing the fillers


@dataclass(frozen=True)
class DecisionSettings:
    """How a stream decides. A bank stores its own; the defaults were chosen on training rows.

    Attributes:
        impostor_share: Confidences are calibrated for speech of which this share is no taught word.
        after_rest: The least default threshold for a word that comes out of rest. It is lenient,
            because the search has turned away most of what is no word, and because a word in a long
            stream, or from another camera, earns less confidence than a held-out take does.
        unsought: The least threshold for a span that the search took for no word.
        least_to_advance: A refused word that is less likely does not advance a sentence. The search
            may have invented it to reach a word that the grammar does not allow yet.
        mid_sentence: There, impostors are this many nats less likely than at a sentence's start.
    """

    impostor_share: float = 0.25
    after_rest: float = _MOST_LENIENT
    unsought: float = DEFAULT_THRESHOLD
    least_to_advance: float = 0.02
    mid_sentence: float = 2.0

    def __post_init__(self) -> None:
        check_settings(self)
        if not 0 < self.impostor_share < 1:
            raise LipdriftError("the share of impostors must lie between 0 and 1")


class StreamThresholds(NamedTuple):
    """The least confidence for a word that follows another, comes out of rest, or was unsought."""

    following: float
    after_rest: float
    unsought: float

    @classmethod
    def create(
        cls, settings: DecisionSettings, usual: float, chosen: float | None, *, single: bool
    ) -> "StreamThresholds":
        """Those of a stream, given its bank's `usual` threshold and any that the user has chosen.

        A bank's own leniency is for connected speech, and out of rest it would give stray words.
        """
        least = usual if chosen is None else chosen
        after_rest = least if single or chosen is not None else max(usual, settings.after_rest)
        return cls(least, after_rest, settings.unsought)

    def least(self, *, follows: bool, sought: bool) -> float:
        """The threshold for one span."""
        least = self.following if follows else self.after_rest
        return least if sought else max(least, self.unsought)


def threshold_for_takes(confidences: Floats, right: Bools) -> float:
    """The strictest threshold, within bounds, that refuses few of the held-out right answers."""
    if not right.any():
        return DEFAULT_THRESHOLD
    return _bounded(float(np.quantile(confidences[right], _RIGHT_ANSWERS_REFUSED)))


def threshold_for_streams(words: int) -> float:
    """The hands-free threshold. A few words teach the fillers little, so more gets past them."""
    return _bounded(_FEW_WORDS * DEFAULT_THRESHOLD / words)


def threshold_for_sentences(confidences: Floats, right: Bools, absent: Bools, most: float) -> float:
    """The threshold, up to `most`, with the fewest word errors in held-out connected speech.

    Refusing a wrong word swaps one error for another. Only words that were `absent` count for it.
    """
    candidates = np.linspace(0.05, most, 6).round(2)
    accepted = confidences >= candidates[:, None]
    errors = accepted @ absent.astype(int) + ~accepted @ right.astype(int)
    return float(candidates[errors.argmin()])


def _bounded(threshold: float) -> float:
    return round(min(max(threshold, _MOST_LENIENT), DEFAULT_THRESHOLD), 2)
