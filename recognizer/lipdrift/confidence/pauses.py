"""A command stands between pauses, and a word of talk does not."""

import math
from dataclasses import dataclass

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.checks import check_settings
from lipdrift.errors import LipdriftError

_WIDTH_AND_OPENING = [0, 4]  # of the shape columns; a moving head changes them least
_FURTHEST: Seconds = 2.0


@dataclass(frozen=True)
class Pauses:
    """What counts as a pause beside a word. A bank stores its own.

    Attributes:
        near: How long before and after the word the mouth may still be settling.
        far: How long before and after it the mouth must be still.
        limit: At this share of its range of movement within the word, a pause is as likely as not.
        softness: By how much more the odds of a pause fall by a factor of e.
    """

    near: Seconds = 0.12
    far: Seconds = 0.4
    limit: float = 0.4
    softness: float = 0.04

    def __post_init__(self) -> None:
        check_settings(self)
        if not self.near < self.far <= _FURTHEST or self.softness < 1e-3:
            raise LipdriftError("a bank's pauses are too short, too long or too sharply defined")

    def reach(self, rate: float) -> int:
        """How many ticks on each side of a word are looked at."""
        return round(self.far * rate)

    def chances(self, shapes: Floats, start: int, end: int, rate: float) -> tuple[float, float]:
        """The probability of a pause before the word from tick `start` to `end`, and after it.

        `shapes` holds the shape columns of the ticks that there are. What is not there is a pause.
        """
        near, far, own = round(self.near * rate), self.reach(rate), shapes[:, _WIDTH_AND_OPENING]
        within = max(_range(own[max(start - near, 0) : end + near]), 1e-9)
        sides = own[max(start - far, 0) : max(start - near, 0)], own[end + near : end + far]
        excesses = ((_range(side) / within - self.limit) / self.softness for side in sides)
        before, after = (1 / (1 + math.exp(min(excess, 50))) for excess in excesses)
        return before, after


def _range(shapes: Floats) -> float:
    return math.hypot(*np.ptp(shapes, axis=0)) if len(shapes) else 0.0
