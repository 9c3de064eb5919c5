"""A command stands between pauses, and a word of talk does not.

The *movement* beside a word is the range of the mouth's width and opening there, as a share of
their range within the word.
"""

import math
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.confidence.calibration import logistic

PAUSE: Seconds = 0.36
"""How far from a word the lips must rest. A final waits this long, and may take 0.5 s in all."""
_SETTLING: Seconds = 0.12  # so near a word, the lips may still be closing: about one speech sound
_WIDTH_AND_OPENING = [0, 4]  # of the shape columns; a moving head changes these least

# At this much movement, a pause is as likely as not. Most words inside GRID's training sentences
# have more on one side, and few of the panel's development commands do. People draw breath first.
_EVEN_BEFORE, _EVEN_AFTER = 0.6, 0.5
_SOFTNESS = 0.05  # so that the movement beside nine in ten of those commands costs almost nothing


class Movement(NamedTuple):
    """The movement before a word and after it. The default is perfect rest."""

    before: float = 0.0
    after: float = 0.0

    @classmethod
    def beside(cls, shapes: Floats, start: int, end: int, rate: float) -> "Movement":
        """That of the word from tick `start` to `end` of (ticks, columns) shape columns.

        Ticks beyond the ends of `shapes` count as rest.
        """
        near, far, own = round(_SETTLING * rate), round(PAUSE * rate), shapes[:, _WIDTH_AND_OPENING]
        within = max(_range(own[max(start - near, 0) : end + near]), 1e-9)
        before = _range(own[max(start - far, 0) : max(start - near, 0)])
        return cls(before / within, _range(own[end + near : end + far]) / within)

    @property
    def paused(self) -> float:
        """The probability that the lips paused on both sides."""
        before, after = _EVEN_BEFORE - self.before, _EVEN_AFTER - self.after
        return logistic(before / _SOFTNESS) * logistic(after / _SOFTNESS)


def _range(shapes: Floats) -> float:
    return math.hypot(*np.ptp(shapes, axis=0)) if len(shapes) else 0.0
