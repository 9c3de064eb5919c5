"""From scores to probabilities that can be trusted.

A word's confidence is the product of two probabilities: that any taught word was said, and that
it was this one. The second is a softmax of the scores. A softmax cannot refuse, so the first is a
logistic function of *cues*, chiefly how far the best word beats the fillers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.checks import finite
from lipdrift.errors import LipdriftError

IMPOSTOR_SHARE = 0.25
"""Confidences are calibrated for speech of which this share is no taught word."""
CUES = (
    "one",
    "over_fillers",
    "over_rest",
    "over_second",
    "over_third",
    "worst_part",
    "amplitude",
    "searched",
    "log_ticks",
)
"""Each `over_` is the best word's lead for a tick, but that over the third word is in units of its
own misfit. `worst_part` is its lead over the fillers in its worst third, `amplitude` is how much of
its expected evidence it found, and `searched` is `over_fillers` by the search's own networks."""


class Evidence(NamedTuple):
    """What the networks make of a stretch of ticks.

    Attributes:
        scores: (words,) log-likelihoods.
        cues: (len(CUES),) signs of whether the best word was really said.
        start: The best word's first tick within the stretch.
        end: The tick after its last.
    """

    scores: Floats
    cues: Floats
    start: int
    end: int

    @property
    def strengths(self) -> Floats:
        """(words,) scores behind the best, scaled so that long and short words compare."""
        return np.asarray((self.scores - self.scores.max()) / np.sqrt(self.end - self.start))


@dataclass(frozen=True)
class Calibration:
    """The fitted map from evidence to probabilities.

    Attributes:
        sharpness: Multiplies the strengths in the softmax.
        weights: The logistic function's weight for each of CUES.
    """

    sharpness: float
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        weights = finite("the calibration", self.weights, (len(CUES),))
        object.__setattr__(self, "weights", tuple(weights.tolist()))
        if not 0 < self.sharpness < 1e6:
            raise LipdriftError("the calibration's sharpness must be above 0")

    def probabilities(self, evidence: Evidence, log_priors: Floats, expected: float = 0) -> Floats:
        """(words,) the probability that each was said. The remainder is that of no taught word.

        `expected` is added to the log odds of a taught word.
        """
        logits = self.sharpness * evidence.strengths + log_priors
        shares = np.exp(logits - logits.max())
        taught = np.exp(-np.logaddexp(0, -evidence.cues @ self.weights - expected))
        return np.asarray(taught * shares / shares.sum())
