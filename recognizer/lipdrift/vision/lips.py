"""The `lips` measurements: the contour in the face's own frame, and the grey levels across it."""

import math
from typing import TypeAlias

import cv2
import numpy as np

from lipdrift.arrays import Floats
from lipdrift.measurements import PROFILE_LEVELS, RING_POINTS
from lipdrift.vision import Image
from lipdrift.vision.mouth import standardise
from lipdrift.vision.regions import turn_along, window

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, width and height, in pixels of the whole picture."""

# All three are in units of the distance between the outer eye corners.
_REACH = 0.09
_BLUR = 0.015
_STEPS = np.linspace(-_REACH, _REACH, PROFILE_LEVELS)[:, None]

_PIXEL_BLUR = 0.5  # in pixels: what the sensor and bilinear sampling have blurred already

# The direction at a point runs from the one before it to the one after. A shut mouth's inner ring
# has no direction at its corners, so it takes that of the ring midway to the outer.
_AROUND = np.roll(np.eye(RING_POINTS), 1, axis=1) - np.roll(np.eye(RING_POINTS), -1, axis=1)
_TANGENTS = np.kron([[1.0, 0.0], [0.5, 0.5]], _AROUND)
_OUTWARDS = np.array([[0.0, -1.0], [1.0, 0.0]])


def measure_lips(
    image: Image, contour: Floats, eyes: Floats, origin: Floats, box: Box | None = None
) -> tuple[Floats, float]:
    """The measurements of a (40, 2) contour, and the mean of its grey levels from 0 to 1.

    `eyes` is (2, 2), the image-left eye's outer corner first. Every point is in pixels of the
    whole picture. The image may be grey and, with `box`, show only that part at any scale.
    """
    left, right = eyes.tolist()
    size = math.dist(left, right)
    shape = (contour - origin) @ (turn_along(left, right) / size)
    places = contour[:, None] + size * _STEPS * _normals(contour)[:, None]
    if box:
        scale = image.shape[1] / box[2], image.shape[0] / box[3]
        places, size = (places - box[:2]) * scale, size * scale[0]
    levels = _sample(image, places, size)
    values = np.concatenate([shape.ravel(), standardise(levels).ravel()], dtype=np.float32)
    return values, cv2.mean(levels)[0] / 255


def _normals(contour: Floats) -> Floats:
    """(40, 2) outward unit normals."""
    along = _TANGENTS @ contour
    length = np.maximum(np.hypot(along[:, :1], along[:, 1:]), 1e-9)
    normals: Floats = along @ _OUTWARDS / length
    return normals


def _sample(image: Image, points: Floats, size: float) -> Floats:
    """Grey levels at (rows, columns, 2) points, equally blurred on a face of any size."""
    sigma = max((_BLUR * size) ** 2 - _PIXEL_BLUR**2, 0.01) ** 0.5
    places = (points - 0.5).astype(np.float32)
    x, y, width, height = cv2.boundingRect(places.reshape(-1, 2))
    rim = 4 * sigma + 2
    left, top, part = window(image, (x - rim, y - rim), (x + width + rim, y + height + rim))
    floats = part.astype(np.float32)
    grey = floats if part.ndim == 2 else cv2.cvtColor(floats, cv2.COLOR_BGR2GRAY)
    blurred = cv2.GaussianBlur(grey, (0, 0), sigma)
    levels = cv2.remap(
        blurred,
        places[..., 0] - left,
        places[..., 1] - top,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(levels, np.float32)
