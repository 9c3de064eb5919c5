"""Checks on the numbers that a caller or a file hands to the models."""

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats

LARGEST = 1e100
"""Beyond this, squares and sums of a value overflow."""
LARGEST_SETTING = 1_000
"""Far above any useful cost in nats or wait in seconds."""


def finite(name: str, values: ArrayLike, shape: tuple[int | None, ...] | None = None) -> Floats:
    """A float64 copy of `values`, which must be finite and of `shape` (None is any length)."""
    try:
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise LipdriftError(f"{name} must be a rectangular array of numbers") from error
    if shape is not None and (
        array.ndim != len(shape)
        or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True))
    ):
        wanted = ", ".join("any" if want is None else str(want) for want in shape)
        raise LipdriftError(f"{name} must have the shape ({wanted}), not {array.shape}")
    usable = np.abs(array) < LARGEST
    if not usable.all():
        where = f", in row {np.argwhere(~usable)[0][0]}" if array.ndim else ""
        raise LipdriftError(f"there is a missing, infinite or huge value in {name}{where}")
    return array


def at_least(least: float, **settings: float) -> None:
    """Refuse any setting that is under `least`, or not finite."""
    for name, value in settings.items():
        if not least <= value < np.inf:
            raise LipdriftError(f"{name} must be at least {least}, not {value}")


def check_settings(settings: object) -> None:
    """Refuse a dataclass of a bank's settings unless its numbers are from 0 to LARGEST_SETTING."""
    for name, value in vars(settings).items():
        numbers = np.asarray(value)
        if numbers.dtype.kind not in "bif" or (numbers != numbers.clip(0, LARGEST_SETTING)).any():
            raise LipdriftError(f"the setting {name} must be from 0 to {LARGEST_SETTING:,}")
