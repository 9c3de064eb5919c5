"""Turned squares of an image, which is what the face models look at.

Throughout `lipdrift.vision`, points are (x, y) in pixels with y down, and the centre of the
top-left pixel is (0.5, 0.5). OpenCV puts it at (0, 0), hence the halves wherever it is called.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image

Point: TypeAlias = Floats | Sequence[float]

MARGIN = 1.5
"""How much larger than their subject the models expect a crop to be."""

# The models place landmarks differently in the dark, so a dim crop is brightened to this peak.
_LEAST_PEAK = 0.8
_BLACK = 8  # a peak under this grey level is only noise
_HALF = np.array([0.5, 0.5])


def turn_by(angle: float) -> Floats:
    """The (2, 2) rotation by `angle` radians, from the x axis towards the y axis."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


def turn_along(start: Point, end: Point) -> Floats:
    """The rotation that takes the x axis to the direction from `start` to `end`."""
    return turn_by(math.atan2(end[1] - start[1], end[0] - start[0]))


def turned_box(points: Floats, turn: Floats) -> tuple[Floats, Floats]:
    """The centre and the two sides of the least box around `points` whose axes are `turn`'s."""
    level = turn.T @ points.T
    low, high = level.min(axis=1), level.max(axis=1)
    return turn @ (low + high) / 2, high - low


@dataclass(frozen=True, eq=False)
class Region:
    """A square of side `side` about `centre`, whose axes are the columns of `turn`."""

    centre: Floats
    side: float
    turn: Floats

    def to_image(self, points: Floats, pixels: int) -> Floats:
        """Where (n, 2) points of a crop of `pixels` a side lie in the image."""
        placed: Floats = (points - pixels / 2) @ (self.turn.T * (self.side / pixels)) + self.centre
        return placed

    def crop(self, image: Image, pixels: int, border: int) -> Floats:
        """The region as (pixels, pixels, 3) float32 RGB in 0-1. `border` is an OpenCV mode."""
        corner = self.centre - self.turn @ _HALF * self.side
        axes = self.turn * (self.side / pixels)
        # Bilinear sampling skips pixels when it shrinks by two or more, which would turn sensor
        # noise into jitter. Average them first.
        shrink = int(self.side / pixels)
        if shrink > 1:
            left, top, part = window(image, self.centre - self.side, self.centre + self.side)
            height, width = part.shape[0] // shrink, part.shape[1] // shrink
            if height and width:
                part = part[: height * shrink, : width * shrink]
                image = np.asarray(cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA))
                corner, axes = (corner - (left, top)) / shrink, axes / shrink
        warped = resample(image, corner, axes, pixels, border)
        crop = cv2.cvtColor(warped, cv2.COLOR_BGR2RGB).astype(np.float32)
        crop *= max(1 / 255, _LEAST_PEAK / max(int(warped.max()), _BLACK))
        return crop


def resample(
    source: NDArray[Any], corner: Floats, axes: Floats, side: int, border: int
) -> NDArray[Any]:
    """Bilinear samples on a square grid whose cell edges are the columns of `axes`."""
    (x, y), ((a, b), (c, d)) = corner.tolist(), axes.tolist()
    matrix = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source, matrix, (side, side), flags=flags, borderMode=border)


def window(image: Image, low: Point, high: Point) -> tuple[int, int, Image]:
    """The left, top and pixels of the image between two corners: always at least one pixel."""
    height, width = image.shape[:2]
    left, top = min(max(int(low[0]), 0), width - 1), min(max(int(low[1]), 0), height - 1)
    right, bottom = max(int(high[0]), left) + 1, max(int(high[1]), top) + 1
    return left, top, image[top:bottom, left:right]
