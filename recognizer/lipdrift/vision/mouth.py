"""The patch in `mouth` measurements: a small grey copy of a picture of the mouth alone."""

import cv2
import numpy as np

from lipdrift.measurements import PATCH_SIDE
from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image

_LEAST_SPREAD = 0.5  # grey levels; below it there is only rounding to amplify
_USUAL_SIZE = 96, 60  # crops of mouths are from 1 to 2 times as wide as high
_USUAL_MEAN, _USUAL_SPREAD = 128, 35  # grey levels; 3.6 spreads fit on each side


def measure_mouth(image: Image) -> Floats:
    """The whole image as a standardised grey square of side `PATCH_SIDE`, row by row."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    patch = cv2.resize(grey, (PATCH_SIDE, PATCH_SIDE), interpolation=cv2.INTER_AREA)
    return standardise(np.asarray(patch, np.float32)).ravel()


def picture_of(patch: Floats) -> Image:
    """A picture that has this patch. It gets typical proportions and light, as those are lost."""
    levels = np.clip(_USUAL_MEAN + _USUAL_SPREAD * np.asarray(patch, np.float64), 0, 255)
    square = levels.round().astype(np.uint8).reshape(PATCH_SIDE, PATCH_SIDE)
    return np.dstack([cv2.resize(square, _USUAL_SIZE, interpolation=cv2.INTER_CUBIC)] * 3)


def is_blank(values: Floats) -> bool:
    """Whether `mouth` measurements are of an image with nothing in it, such as a black frame."""
    return float(values @ values) < len(values) / 4  # under half of the least spread


def standardise(levels: Floats) -> Floats:
    """Grey levels at mean 0 and variance 1, which removes the light's brightness and contrast."""
    mean, spread = cv2.meanStdDev(levels)
    return (levels - float(mean.item())) / max(float(spread.item()), _LEAST_SPREAD)
