"""Light that changes from frame to frame: a pulsed infrared lamp, and a lamp's flicker."""

import math

import cv2
import numpy as np

from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.vision import Image

_UNLIT = 0.5  # the share of the last frame's brightness under which a frame missed the lamp
_PULSE: Seconds = 0.25  # the longest time between a lamp's pulses: every second frame at 8 fps

_CELLS = (12, 72)  # columns to vote on each row's brightness, and rows to resolve narrow bands
_STRIPS = 3  # of the picture's height, each of which must show bands
_BLACK = 8.0  # grey levels added before taking logarithms, so that noise in the dark counts little
_LEAST_BANDS = 0.02  # the spread of the rows' log brightness change. Fainter bands cost no words.
_AGREEMENT = 0.3  # columns differ by less than this share of the spread. Movement differs more.
_EVIDENCE = 6  # frames of bands, less those without, from which on the light is said to flicker
_MEMORY = 30  # frames over which the bands average out


class Pulses:
    """Finds the unlit frames of an infrared camera whose lamp lights every second one."""

    def __init__(self) -> None:
        self._brightness = 0.0
        self._unlit_at = -math.inf

    def is_unlit(self, time: Seconds, grey: Floats) -> bool:
        """Whether the next frame is dark, as one was just before. A lone dark frame is not."""
        # The lamp reaches the face and not the room, so the middle of the picture counts extra.
        rows, columns = (slice(side // 4, -side // 4) for side in grey.shape)
        brightness = cv2.mean(grey)[0] + cv2.mean(grey[rows, columns])[0]
        previous, self._brightness = self._brightness, brightness
        if self._brightness >= _UNLIT * previous:
            return False
        earlier, self._unlit_at = self._unlit_at, time
        return time - earlier <= _PULSE


class Flicker:
    """Finds and removes the dark bands that roll over the picture under a flickering lamp.

    A rolling shutter exposes each row at its own moment, so flicker scales whole rows.

    Args:
        turned: Look for upright bands, which a camera on its side gives, such as a phone's.

    Attributes:
        present: Whether the latest frames have had bands.
    """

    def __init__(self, *, turned: bool = False) -> None:
        self.present = False
        self._turned = turned
        self._previous: Floats | None = None
        self._usual: Floats = np.zeros(_CELLS[::-1], np.float32)  # each cell's mean log brightness
        self._frames = self._evidence = 0

    def remove(self, image: Image, grey: Floats) -> Image:
        """The next image without its bands, or itself if it has none. `grey` is a small copy."""
        grey = grey.T if self._turned else grey
        levels = np.log(cv2.resize(grey, _CELLS, interpolation=cv2.INTER_AREA) + _BLACK)
        previous, self._previous = self._previous, levels
        self._frames += 1
        self._usual += (levels - self._usual) / min(self._frames, _MEMORY)
        banded = previous is not None and _has_bands(levels - previous)
        self._evidence = min(max(self._evidence + (1 if banded else -1), 0), _MEMORY)
        self.present = self._evidence >= (1 if self.present else _EVIDENCE)
        if not self.present:
            return image
        gains = np.exp(-np.median(levels - self._usual, axis=1, keepdims=True))
        height, width = image.shape[:2]
        lines = cv2.resize(gains.T, (width, 1)) if self._turned else cv2.resize(gains, (1, height))
        return np.asarray(np.minimum(image * lines[..., None], 255), np.uint8)


def _has_bands(change: Floats) -> bool:
    """Whether a (rows, columns) change differs from row to row, and is alike along each row.

    That must hold from top to bottom, since lips that fill a picture's width move whole rows too.
    """
    rows = change.mean(axis=1, keepdims=True)
    if cv2.meanStdDev(rows)[1].item() < _LEAST_BANDS:  # the usual case, and quick to tell
        return False
    rows = np.median(change, axis=1, keepdims=True)
    spread = np.sqrt(np.square(rows - rows.mean()).reshape(_STRIPS, -1).mean(axis=1))
    scatter = np.median(np.abs(change - rows).reshape(_STRIPS, -1), axis=1)
    return bool(spread.min() > _LEAST_BANDS / 2 and (scatter < _AGREEMENT * spread).all())
