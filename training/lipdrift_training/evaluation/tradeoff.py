"""Misses against false accepts, as the threshold moves."""

import math
from dataclasses import dataclass

import numpy as np

from lipdrift.numeric.arrays import Floats

_DIGITS = 4  # of a threshold that is printed, so that it can be typed again


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """What each threshold would give.

    Attributes:
        hits: The confidence of each taught word that was said and came out best.
        said: How many taught words were said.
        false: The confidence of each result that would be a false accept.
        exposure: What false accepts are counted against: untaught takes, or hours.
        hourly: Whether that is hours.
    """

    hits: Floats
    said: int
    false: Floats
    exposure: float
    hourly: bool

    @property
    def is_measured(self) -> bool:
        """Whether the data could show both kinds of error."""
        return self.said > 0 and self.exposure > 0 and len(self.false) > 0

    def exposure_needed(self, rate: float) -> float:
        """The untaught takes, or hours, in which this rate gives one false accept.

        Less cannot tell that rate from a higher one. No amount shows a rate of 0, so the usual
        rate stands in for it.
        """
        return 1 / (rate or self.usual_rate)

    @property
    def usual_rate(self) -> float:
        """The rate of false accepts that the default threshold aims at."""
        return 1.0 if self.hourly else 0.05

    def misses(self, threshold: float) -> float:
        """The share of taught words that would not be heard."""
        return 1 - np.count_nonzero(self.hits >= threshold) / self.said

    def false_accepts(self, threshold: float) -> float:
        """The share of untaught takes that would be accepted, or the false accepts an hour."""
        return np.count_nonzero(self.false >= threshold) / self.exposure

    def threshold_for(self, rate: float) -> float:
        """The lowest threshold with at most this rate of false accepts. It is never over 1."""
        allowed = math.floor(rate * self.exposure + 1e-9)
        if allowed >= len(self.false):
            return 0.0
        refused = np.sort(self.false)[::-1][allowed]
        return min((math.floor(refused * 10**_DIGITS) + 1) / 10**_DIGITS, 1.0)
