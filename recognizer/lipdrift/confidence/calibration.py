"""From scores to probabilities that can be trusted.

A word's confidence is the product of two probabilities: that any taught word was said, and that
it was this one. The second is a softmax of the scores. A softmax cannot refuse, so the first is a
logistic function of *cues*, chiefly how far the best word beats the fillers.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.checks import finite
from lipdrift.compiled import kernel
from lipdrift.errors import LipdriftError
from lipdrift.models.protocol import Evidence


@dataclass(frozen=True)
class Calibration:
    """The fitted map from evidence to probabilities.

    Attributes:
        sharpness: Multiplies the strengths in the softmax.
        weights: The logistic function's weight for each cue that it reads, by name.
    """

    sharpness: float
    weights: Mapping[str, float]

    def __post_init__(self) -> None:
        weights = finite("the calibration", list(self.weights.values()), (None,))
        object.__setattr__(self, "weights", dict(zip(self.weights, weights.tolist(), strict=True)))
        if not 0 < self.sharpness < 1e6:
            raise LipdriftError("the calibration's sharpness must be above 0")

    def probabilities(
        self, evidence: Evidence, log_priors: Floats, expected: float = 0
    ) -> tuple[Floats, Floats]:
        """(words,) the probability that each was said, and its logit, which orders even the least.

        The remainder is the probability of no taught word. `expected` is added to the log odds of
        a taught one.
        """
        odds = sum([weight * evidence.cues[cue] for cue, weight in self.weights.items()], expected)
        scale = self.sharpness / math.sqrt(evidence.end - evidence.start)
        return _probabilities(evidence.scores, scale, log_priors, float(odds))


@kernel
def _probabilities(
    scores: Floats, scale: float, log_priors: Floats, odds: float
) -> tuple[Floats, Floats]:
    logits = scale * (scores - scores.max()) + log_priors
    shares = np.exp(logits - logits.max())
    return shares / (shares.sum() * (1 + np.exp(-odds))), logits
