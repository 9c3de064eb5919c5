"""Finds the frames that a slow camera repeats to fill its stated rate.

After compression a repeat differs from its original as much as two frames of a face at rest do. So
repeats are known by their rhythm. True movement spreads over successive frames, but in a padded
stream it comes in lone jumps, evenly spaced.
"""

import math
from collections import deque

import cv2
import numpy as np

from lipdrift.numeric.arrays import Floats, Seconds

# A frame's change is the largest of any cell, in grey levels. Compression changes a repeat by up to
# 6, and speech changes a frame by 10 to 40.
_CELLS = (48, 36)
_MOVEMENT = 7.0
_LONE = 0.4  # the changes before and after a lone jump are under this share of it
_JUMPS = 4  # so many evenly spaced ones occur by chance in none of the benchmarks' corpora
_LONGEST_PERIOD = 10  # frames. The jumps at a codec's key frames lie further apart.
_LONGEST_HOLD: Seconds = 0.4  # leaving out more would make a gap that ends a word


class Repeats:
    """Watches one stream's pictures."""

    def __init__(self) -> None:
        self._previous: Floats | None = None
        self._changes = deque([0.0] * 3, maxlen=3)
        self._jumps: deque[int] = deque(maxlen=_JUMPS)  # the numbers of their frames
        self._period = 1  # the most frames that show one picture
        self._number = 0
        self._shown: tuple[int, Seconds] = (0, 0.0)  # the number and time of the last new picture

    def is_repeat(self, time: Seconds, grey: Floats) -> bool:
        """Whether the next frame, as a small grey picture, only shows the last one again."""
        previous, self._previous = self._previous, grey
        if previous is not None:
            cells = cv2.resize(cv2.absdiff(grey, previous), _CELLS, interpolation=cv2.INTER_AREA)
            self._changes.append(float(cells.max()))
        self._number += 1
        self._follow_rhythm()
        number, shown_at = self._shown
        is_due = self._number - number >= self._period or time - shown_at > _LONGEST_HOLD
        if self._changes[-1] < _MOVEMENT and not is_due:
            return True
        self._shown = self._number, time
        return False

    def _follow_rhythm(self) -> None:
        before, middle, after = self._changes
        if middle >= _MOVEMENT and max(before, after) < _LONE * middle:
            self._jumps.append(self._number - 1)
            if len(self._jumps) == _JUMPS:
                spacings = np.diff(self._jumps).astype(float)
                if spacings.min() > 2:  # a jump that was too faint to count doubles a spacing
                    spacings[spacings > 1.5 * spacings.min()] /= 2
                if np.ptp(spacings) <= 1 and spacings.max() <= _LONGEST_PERIOD:
                    self._period = math.ceil(spacings.max())
        elif min(self._changes) >= _MOVEMENT:
            self._period = 1
            self._jumps.clear()
