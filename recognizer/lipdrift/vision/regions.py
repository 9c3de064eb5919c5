"""Turned squares of an image, which is what the face models look at.

Throughout `lipdrift.vision`, points are (x, y) in pixels with y down, and the centre of the
top-left pixel is (0.5, 0.5). OpenCV puts it at (0, 0), hence the halves wherever it is called.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lipdrift.arrays import Floats
from lipdrift.vision import Image

MARGIN = 1.5
"""How much larger than their subject the models expect a crop to be."""


def turn_by(angle: float) -> Floats:
    """The (2, 2) rotation by `angle` radians, from the x axis towards the y axis."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


def turn_along(start: Floats, end: Floats) -> Floats:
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
        origin = self.to_image(np.array([0.5, 0.5]), pixels)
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
                origin, axes = (origin - (left, top)) / shrink, axes / shrink
        warped = cv2.warpAffine(
            image,
            np.column_stack([axes, origin - 0.5]),
            (pixels, pixels),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=border,
        )
        return np.multiply(cv2.cvtColor(warped, cv2.COLOR_BGR2RGB), 1 / 255, dtype=np.float32)


def window(image: Image, low: Floats, high: Floats) -> tuple[int, int, Image]:
    """The left, top and pixels of the image between two corners: always at least one pixel."""
    height, width = image.shape[:2]
    left, top = min(max(int(low[0]), 0), width - 1), min(max(int(low[1]), 0), height - 1)
    right, bottom = max(int(high[0]), left) + 1, max(int(high[1]), top) + 1
    return left, top, image[top:bottom, left:right]
