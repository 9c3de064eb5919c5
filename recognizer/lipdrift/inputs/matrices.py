"""The user's own features: a `.npy` or `.csv` matrix with a row for each frame."""

from pathlib import Path

import numpy as np

from lipdrift.measurements import Measurements


def read_npy(path: Path, fps: float) -> Measurements:
    return Measurements.from_matrix(np.load(path), fps)


def read_csv(path: Path, fps: float) -> Measurements:
    return Measurements.from_matrix(np.loadtxt(path, delimiter=","), fps)
