"""Face landmarks from MediaPipe's attention mesh.

One network places points all over the face. A second looks again at the first one's features around
the mouth and redraws the lips. Without it the inner contour runs through the teeth and never shuts.
"""

from typing import NamedTuple

import cv2
import numpy as np

from lipdrift.measurements import CONTOUR_POINTS
from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.landmarks import LANDMARKS
from lipdrift.vision.regions import MARGIN, Region, resample, turn_along, turned_box
from lipdrift.vision.runtime import Model

# MediaPipe's numbers for the points that are needed. _LIPS is in the lips network's order.
# fmt: off
_LIPS = (
    61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
    78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
    76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
    62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407,
)
_OUTLINE = (
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
    # What stands out past the rim when the head is turned: nose, cheeks, temples and chin.
    4, 116, 345, 123, 352, 143, 372, 34, 264, 227, 447, 137, 366, 139, 368, 175,
)
# fmt: on
_POINTS = _LIPS + _OUTLINE + LANDMARKS[CONTOUR_POINTS:]

# Rows of the landmarks that `FaceMesh.fit` returns.
MEASURED = np.array([_POINTS.index(point) for point in LANDMARKS])
CONTOUR, EYE_CORNERS, _ = np.split(MEASURED, [CONTOUR_POINTS, CONTOUR_POINTS + 2])
_LEFT_CORNER, _RIGHT_CORNER = _POINTS.index(61), _POINTS.index(291)

_PIXELS = 192
_STRIDE = 4  # pixels of the crop to a cell of the feature map
_CELLS = 16  # the side of the lips network's input


class MeshFit(NamedTuple):
    """(n, 3) landmarks as x, y and depth in pixels, and the log odds that they are a face's."""

    landmarks: Floats
    presence: float


class FaceMesh:
    """Places the landmarks of the face in a region."""

    def __init__(self) -> None:
        self._mesh = Model("mesh", _POINTS)
        self._lips = Model("lips")

    def fit(self, image: Image, region: Region) -> MeshFit | None:
        """The landmarks, or None if the region holds no face."""
        features, mesh, presence = self._mesh(region.crop(image, _PIXELS, cv2.BORDER_REPLICATE))
        if presence.item() <= 0:
            return None
        landmarks = mesh.reshape(-1, 3).astype(np.float64)
        lips = landmarks[: len(_LIPS), :2]
        lips[:] = self._redraw_lips(features, lips / _STRIDE)
        landmarks[:, :2] = region.to_image(landmarks[:, :2], _PIXELS)
        landmarks[:, 2] *= region.side / _PIXELS
        return MeshFit(landmarks, presence.item())

    def _redraw_lips(self, features: Floats, points: Floats) -> Floats:
        """The lips in pixels of the crop, given their rough points in cells of the feature map."""
        turn = turn_along(points[_LEFT_CORNER], points[_RIGHT_CORNER])
        centre, sides = turned_box(points, turn)
        axes = turn * (sides * (MARGIN / _CELLS))
        corner = centre - turn @ sides * (MARGIN / 2)
        (lips,) = self._lips(resample(features, corner, axes, _CELLS, cv2.BORDER_CONSTANT))
        placed: Floats = lips.reshape(-1, 2) @ axes.T + _STRIDE * corner
        return placed
