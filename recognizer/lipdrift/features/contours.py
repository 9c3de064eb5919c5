"""The way back from the lip model's shape columns to a whole contour."""

import numpy as np

from lipdrift.features.lip_model import COLUMNS
from lipdrift.measurements import CONTOUR_WIDTH
from lipdrift.numeric.arrays import Floats

# From a corner to the middle of a lip are six points. The columns fix the first, fourth and last.
_SHARES = np.array([[1, 0, 0], [0.7, 0.3, 0], [0.35, 0.65, 0], [0, 1, 0], [0, 0.5, 0.5], [0, 0, 1]])
_OUTER_WIDTH = 1.1  # of the inner ring's, on the tracker's contours


def _lip(corner: Floats, side: Floats, middle: Floats, mirror: int = 1) -> Floats:
    """(11, COLUMNS) one coordinate of the points from corner to corner."""
    half = _SHARES @ np.array([corner, side, middle])
    return np.concatenate([half, mirror * half[-2::-1]])


def _ring(upper: Floats, lower: Floats) -> Floats:
    return np.concatenate([upper, lower[-2:0:-1]])


def _contour_map() -> Floats:
    width, upper, lower, top, middle, beside, curve, drop, thick_up, thick_low = np.eye(COLUMNS)
    none = np.zeros(COLUMNS)
    x = _ring(_lip(width, upper, none, -1), _lip(width, lower, none, -1)) / -2
    y = top + _ring(_lip(drop, curve, none), _lip(drop, curve + beside, middle))
    flesh = _ring(-_lip(none, 0.9 * thick_up, thick_up), _lip(none, 0.85 * thick_low, thick_low))
    rings = [np.stack(ring, axis=1) for ring in ((_OUTER_WIDTH * x, y + flesh), (x, y))]
    return np.concatenate(rings).reshape(CONTOUR_WIDTH, COLUMNS)


CONTOUR_MAP = _contour_map()
"""(CONTOUR_WIDTH, COLUMNS) gives a smooth, symmetric contour that has exactly those columns."""
