"""From scores to probabilities.

A word's confidence is the product of two probabilities: that any taught word was said, and that it
was this one. The second is a softmax of the words' scores. A softmax cannot refuse, so the first
is a logistic function of the sum of the *cues*, each of which says how well the best word fits.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.models.protocol import Evidence, Networks
from lipdrift.numeric.arrays import Floats

IMPOSTOR_SHARE = 0.25
"""Confidences hold for speech of which this share is no taught word. It is a convention."""
DEFAULT_THRESHOLD = 0.95
"""With the default calibration, this keeps the untaught words that are accepted under 10% in every
set of the panel's development rows, and their mean under 5%."""
DEFAULTS_FILE = Path(__file__).with_name("default_calibrations.json")

_LARGEST = 1e3  # far beyond any fitted value; only a damaged file holds more


@dataclass(frozen=True)
class Calibration:
    """The fitted map from evidence to probabilities.

    Attributes:
        sharpness: Multiplies the scores in the softmax.
        slope: Multiplies the sum of the cues in the logistic function.
        bias: Is added to that product.
    """

    sharpness: float
    slope: float
    bias: float

    def __post_init__(self) -> None:
        if not (0 < self.sharpness < _LARGEST and max(abs(self.slope), abs(self.bias)) < _LARGEST):
            raise LipdriftError("the calibration's values are out of range")

    def log_odds(self, evidence: Evidence) -> float:
        """The log odds that any taught word was said."""
        return self.slope * evidence.fit + self.bias

    def logits(self, evidence: Evidence) -> Floats:
        """(words,) their softmax is the probability of each word, given that one was said."""
        return np.asarray(self.sharpness * evidence.relative_scores)

    def probabilities(self, evidence: Evidence) -> Floats:
        """(words,) the probability that each was said, where no option favours any."""
        shares = np.exp(self.logits(evidence))
        return np.asarray(logistic(self.log_odds(evidence)) * shares / shares.sum())


def default_calibration(networks: Networks) -> Calibration:
    """The calibration for any networks that give these cues. `make calibration` fits it."""
    return Calibration(**_defaults()[" + ".join(networks.cues)])


@cache
def _defaults() -> dict[str, dict[str, float]]:
    return dict(json.loads(DEFAULTS_FILE.read_text(encoding="utf-8")))


def logistic(log_odds: float) -> float:
    """The probability that has these log odds."""
    return (1 + math.tanh(log_odds / 2)) / 2
