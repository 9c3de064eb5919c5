"""A command stands between pauses, and a word of talk does not.

The *movement* beside a word is the range of the mouth's width and opening there, as a share of
their range within the word.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipdrift.confidence.calibration import logistic
from lipdrift.numeric.arrays import Floats, Seconds

PAUSE: Seconds = 0.36
"""How far from a word the lips must rest. A final waits this long, and may take 0.5 s in all."""
SPEECH_SOUND: Seconds = 0.12
"""About how long one sound lasts. So near a word, the lips may still be closing."""
_WIDTH_AND_OPENING = [0, 4]  # of the shape columns; a moving head changes these least

_SOFTNESS = 0.05  # of movement: how gradually a pause turns into none; chosen on development rows
_USUAL, _ROOM = 0.9, 4 * _SOFTNESS  # so that nine in ten of a person's own takes pass with ease
_LOOSEST = 0.8  # limits that allow nearly as much movement beside a word as in it stop no talk


class Movement(NamedTuple):
    """The movement before a word and after it. The default is perfect rest."""

    before: float = 0.0
    after: float = 0.0

    @classmethod
    def beside(cls, shapes: Floats, start: int, end: int, rate: float) -> "Movement":
        """That of the word from tick `start` to `end` of (ticks, columns) shape columns.

        Ticks beyond the ends of `shapes` count as rest.
        """
        near, far = round(SPEECH_SOUND * rate), round(PAUSE * rate)
        own = shapes[:, _WIDTH_AND_OPENING]
        within = max(_range(own[max(start - near, 0) : end + near]), 1e-9)
        before = _range(own[max(start - far, 0) : max(start - near, 0)])
        return cls(before / within, _range(own[end + near : end + far]) / within)


class Pauses(NamedTuple):
    """The movement before a word, and after it, at which a pause is as likely as not.

    Most words inside GRID's training sentences exceed the defaults on one side, and few of the
    panel's development commands do. More may come before, since people draw breath.
    """

    before: float = 0.6
    after: float = 0.5

    @classmethod
    def suited_to(cls, takes: Sequence[Movement]) -> "Pauses | None":
        """The defaults, loosened for a person who moves more. None if the takes have no pauses."""
        usual = np.quantile(takes, _USUAL, axis=0).round(2)
        # Where the takes were cut too tightly to show one side, the other side speaks for it.
        limits = np.maximum(np.where(usual > 0, usual, usual.max()) + _ROOM, cls())
        return cls(*limits.tolist()) if limits.mean() < _LOOSEST else None

    def probability(self, movement: Movement) -> float:
        """The probability that the lips paused on both sides."""
        before, after = self.before - movement.before, self.after - movement.after
        return logistic(before / _SOFTNESS) * logistic(after / _SOFTNESS)


def _range(shapes: Floats) -> float:
    return math.hypot(*np.ptp(shapes, axis=0)) if len(shapes) else 0.0
