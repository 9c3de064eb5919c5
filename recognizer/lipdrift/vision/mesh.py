"""Face landmarks from MediaPipe's attention mesh.

One network places 468 points on the face. A second looks again at the first one's features around
the mouth and redraws the lips. Without it the inner contour runs through the teeth and never shuts.
"""

import cv2
import numpy as np

from lipdrift.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.regions import MARGIN, Region, turn_along, turned_box
from lipdrift.vision.runtime import Model

# fmt: off
_LIPS = np.array([
    61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
    78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
    76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
    62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407,
])
CONTOUR = np.array([
    61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146,
    78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95,
])
# fmt: on
EYE_CORNERS = np.array([33, 263])
NOSE_RIDGE = np.array([168, 6, 197, 195])
_MOUTH_CORNERS = np.array([61, 291])

_PIXELS = 192
_STRIDE = 4  # pixels of the crop to a cell of the feature map
_CELLS = 16  # the side of the lips network's input


class FaceMesh:
    """Places the landmarks of the face in a region."""

    def __init__(self) -> None:
        self._mesh = Model("mesh")
        self._lips = Model("lips")

    def fit(self, image: Image, region: Region) -> Floats | None:
        """(468, 3) landmarks as x, y and depth in pixels, or None if the region holds no face."""
        features, mesh, presence = self._mesh(region.crop(image, _PIXELS, cv2.BORDER_REPLICATE))
        if presence.item() <= 0:
            return None
        landmarks = mesh.reshape(-1, 3).astype(np.float64)
        landmarks[_LIPS, :2] = self._redraw_lips(features, landmarks[:, :2] / _STRIDE)
        landmarks[:, :2] = region.to_image(landmarks[:, :2], _PIXELS)
        landmarks[:, 2] *= region.side / _PIXELS
        return landmarks

    def _redraw_lips(self, features: Floats, points: Floats) -> Floats:
        """The lips in pixels of the crop, given all the points in cells of the feature map."""
        turn = turn_along(*points[_MOUTH_CORNERS])
        centre, sides = turned_box(points[_LIPS], turn)
        axes = turn * (MARGIN * sides / _CELLS)
        corner = centre - axes.sum(axis=1) * _CELLS / 2
        patch = cv2.warpAffine(
            features,
            np.column_stack([axes, corner + axes.sum(axis=1) / 2 - 0.5]),
            (_CELLS, _CELLS),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        (lips,) = self._lips(np.asarray(patch, np.float32))
        placed: Floats = lips.reshape(-1, 2) @ axes.T + _STRIDE * corner
        return placed
