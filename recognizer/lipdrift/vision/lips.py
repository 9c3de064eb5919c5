"""The `lips` measurements: the contour in the face's own frame, and the grey levels across it."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from lipdrift.measurements import PROFILE_LEVELS, RING_POINTS
from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.mouth import standardise
from lipdrift.vision.regions import window

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, width and height, in pixels of the whole picture."""

# All three are in units of the distance between the outer eye corners.
_REACH = 0.09
_BLUR = 0.015
_STEPS = np.linspace(-_REACH, _REACH, PROFILE_LEVELS)

_PIXEL_BLUR = 0.5  # in pixels: what the sensor and bilinear sampling have blurred already

# The direction at a point runs from the one before it to the one after. A shut mouth's inner ring
# has no direction at its corners, so it takes that of the ring midway to the outer.
_AROUND = np.roll(np.eye(RING_POINTS), 1, axis=1) - np.roll(np.eye(RING_POINTS), -1, axis=1)
_TANGENTS = np.kron([[1.0, 0.0], [0.5, 0.5]], _AROUND).astype(np.complex128)


def measure_lips(
    image: Image, contour: Floats, eyes: Floats, origin: Floats, box: Box | None = None
) -> tuple[Floats, float]:
    """The measurements of a (40, 2) contour, and the mean of its grey levels from 0 to 1.

    `eyes` is (2, 2), the image-left eye's outer corner first. Every point is in pixels of the
    whole picture. The image may be grey and, with `box`, show only that part at any scale.
    """
    # Points are complex numbers here, x + iy, so that one division both turns and scales them.
    points = np.ascontiguousarray(contour, np.float64).view(np.complex128)[:, 0]
    left, right = (complex(*eye) for eye in eyes.tolist())
    shape = (points - complex(*origin.tolist())) / (right - left)
    size, along = abs(right - left), _TANGENTS @ points
    outwards = along * (-1j * size / np.maximum(np.abs(along), 1e-9))
    places = points[:, None] + outwards[:, None] * _STEPS
    if box:
        x, y, width, height = box
        places -= complex(x, y)
        places.real *= image.shape[1] / width
        places.imag *= image.shape[0] / height
        size *= image.shape[1] / width
    levels = _sample(image, places, size, whole=box is not None)
    values = np.concatenate([shape.view(np.float64), standardise(levels).ravel()], dtype=np.float32)
    return values, cv2.mean(levels)[0] / 255


def _sample(image: Image, points: NDArray[np.complex128], size: float, *, whole: bool) -> Floats:
    """Grey levels at (rows, columns) points, equally blurred on a face of any size.

    Only the part around the points is blurred, unless the `whole` image is hardly larger.
    """
    sigma = max((_BLUR * size) ** 2 - _PIXEL_BLUR**2, 0.01) ** 0.5
    places = (points - (0.5 + 0.5j)).astype(np.complex64)
    pairs = places[..., None].view(np.float32)  # x and y in the same memory, as OpenCV takes them
    if not whole:
        x, y, width, height = cv2.boundingRect(pairs.reshape(-1, 2))
        rim = 4 * sigma + 2
        left, top, image = window(image, (x - rim, y - rim), (x + width + rim, y + height + rim))
        places -= complex(left, top)
    floats = image.astype(np.float32)
    grey = floats if image.ndim == 2 else cv2.cvtColor(floats, cv2.COLOR_BGR2GRAY)
    blurred = cv2.GaussianBlur(grey, (0, 0), sigma)
    levels = cv2.remap(
        blurred, pairs[..., 0], pairs[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(levels, np.float32)
