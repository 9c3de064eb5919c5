"""A command stands between pauses, and a word of talk does not.

Movement beside a word is the range of the mouth's width and opening there, as a share of their
range within it. In GRID's training clips it is under 0.15 after 95% of sentences, and over that
beside nearly every word inside one. Before a sentence it is 0.4, since people draw breath.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.checks import LARGEST_SETTING, check_settings
from lipdrift.errors import LipdriftError

_WIDTH_AND_OPENING = [0, 4]  # of the shape columns; a moving head changes them least
_FURTHEST: Seconds = 2.0
_ISOLATED = 0.6, 0.4  # most words of talk have more movement than this before them, or after
_USUAL, _ROOM = 0.9, 1.25  # a limit leaves this much room above that quantile of a person's takes
_LOOSEST = 0.75  # a limit above this would cost more commands than it stops talk, so there is none


@dataclass(frozen=True)
class Pauses:
    """What counts as a pause beside a word. A bank stores its own.

    Attributes:
        near: How long before and after the word the mouth may still be settling.
        far: How long before and after it the mouth must be still.
        before: The movement before the word at which a pause is as likely as not.
        after: The same after it.
        softness: By how much more the odds of a pause fall by a factor of e.
        steepness: Between the pauses there must be a word, which beats both rest and keeping still
            on balance. For each unit by which it falls short, its chance falls by so many nats.
    """

    near: Seconds = 0.12
    far: Seconds = 0.36
    before: float = 0.35
    after: float = 0.25
    softness: float = 0.03
    steepness: float = 6.0

    def __post_init__(self) -> None:
        check_settings(self)
        if not self.near < self.far <= _FURTHEST or self.softness < 1e-3:
            raise LipdriftError("a bank's pauses are too short, too long or too sharply defined")

    def reach(self, rate: float) -> int:
        """How many ticks on each side of a word are looked at."""
        return round(self.far * rate)

    def movement(self, shapes: Floats, start: int, end: int, rate: float) -> tuple[float, float]:
        """That before the word from tick `start` to `end`, and that after it.

        `shapes` holds the shape columns of the ticks that there are. What is not there is still.
        """
        near, far, own = round(self.near * rate), self.reach(rate), shapes[:, _WIDTH_AND_OPENING]
        within = max(_range(own[max(start - near, 0) : end + near]), 1e-9)
        before = _range(own[max(start - far, 0) : max(start - near, 0)])
        return before / within, _range(own[end + near : end + far]) / within

    def chances(self, shapes: Floats, start: int, end: int, rate: float) -> tuple[float, float]:
        """The probability of a pause before that word, and after it."""
        before, after = self.movement(shapes, start, end, rate)
        return self._chance(before - self.before), self._chance(after - self.after)

    def moved(self, cues: Mapping[str, float]) -> float:
        """The probability that a span with these cues holds a word at all."""
        lead = cues["over_rest"] + cues.get("over_still", 0.0)  # the paper's model has only one
        return math.exp(self.steepness * min(lead, 0))

    def fitted(self, movements: Floats) -> Self | None:
        """These, loosened to suit the (takes, 2) movement of some takes; None if they are talk."""
        if (np.median(movements, axis=0) > _ISOLATED).any():
            return None
        usual = _ROOM * np.quantile(movements, _USUAL, axis=0).round(2)
        # Where the takes were cut too tightly to show one side, the other speaks for it.
        usual = np.maximum(np.where(usual > 0, usual, usual.max()), (self.before, self.after))
        before, after = np.where(usual > _LOOSEST, LARGEST_SETTING, usual).tolist()
        return replace(self, before=before, after=after) if usual.min() <= _LOOSEST else None

    def _chance(self, excess: float) -> float:
        return 1 / (1 + math.exp(min(excess / self.softness, 50)))


def _range(shapes: Floats) -> float:
    return math.hypot(*np.ptp(shapes, axis=0)) if len(shapes) else 0.0
