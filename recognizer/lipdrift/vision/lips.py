"""The `lips` measurements: the contour in the face's own frame, and the grey levels across it."""

import cv2
import numpy as np

from lipdrift.arrays import Floats
from lipdrift.measurements import PROFILE_LEVELS, RING_POINTS
from lipdrift.vision import Image
from lipdrift.vision.mouth import standardise
from lipdrift.vision.regions import turn_along, window

# All three are in units of the distance between the outer eye corners.
_REACH = 0.09
_BLUR = 0.015
_STEPS = np.linspace(-_REACH, _REACH, PROFILE_LEVELS)[:, None]

_PIXEL_BLUR = 0.5  # in pixels: what the sensor and bilinear sampling have blurred already
_NEXT = np.roll(np.arange(RING_POINTS), -1)
_PREVIOUS = np.roll(np.arange(RING_POINTS), 1)


def measure_lips(
    image: Image, contour: Floats, eyes: Floats, origin: Floats
) -> tuple[Floats, float]:
    """The measurements of a (40, 2) contour, and the mean of its grey levels from 0 to 1.

    `eyes` is (2, 2), the image-left eye's outer corner first. Every point is in pixels.
    """
    size = float(np.hypot(*(eyes[1] - eyes[0])))
    shape = (contour - origin) @ turn_along(*eyes) / size
    levels = _sample(image, contour[:, None] + size * _STEPS * _normals(contour)[:, None], size)
    values = np.concatenate([shape.ravel(), standardise(levels).ravel()], dtype=np.float32)
    return values, float(levels.mean()) / 255


def _normals(contour: Floats) -> Floats:
    """(40, 2) outward unit normals."""
    rings = contour.reshape(2, RING_POINTS, 2).copy()
    # A shut mouth's inner ring has no direction at its corners. The ring midway always has.
    rings[1] = rings.mean(axis=0)
    along = (rings[:, _NEXT] - rings[:, _PREVIOUS]).reshape(-1, 2)
    length = np.maximum(np.hypot(along[:, :1], along[:, 1:]), 1e-9)
    normals: Floats = along[:, ::-1] * (1, -1) / length
    return normals


def _sample(image: Image, points: Floats, size: float) -> Floats:
    """Grey levels at (rows, columns, 2) points, equally blurred on a face of any size."""
    sigma = max((_BLUR * size) ** 2 - _PIXEL_BLUR**2, 0.01) ** 0.5
    flat, rim = points.reshape(-1, 2).T.copy(), 4 * sigma + 2
    left, top, part = window(image, flat.min(axis=1) - rim, flat.max(axis=1) + rim)
    grey = cv2.cvtColor(part.astype(np.float32), cv2.COLOR_BGR2GRAY)
    blurred = cv2.GaussianBlur(grey, (0, 0), sigma)
    places = (points - (left + 0.5, top + 0.5)).astype(np.float32)
    levels = cv2.remap(
        blurred, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(levels, np.float32)
