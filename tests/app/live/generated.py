"""Generated takes of made-up words, which differ in how often the mouth opens."""

import numpy as np

from lipdrift.inputs import save_measurements
from lipdrift.measurements import CONTOUR_WIDTH, LIPS_WIDTH, RING_POINTS, Measurements
from lipdrift.teaching import NewTake

OPENINGS = {"once": 1, "twice": 2, "thrice": 3}
START, END, LENGTH = 0.6, 1.6, 2.2


def generated_take(openings, rng, fps=25.0):
    """As in speech, the movement is not the same backwards: the lips spread, and then round."""
    times = np.arange(round(LENGTH * fps)) / fps
    progress = np.clip((times - START) / (END - START), 0, 1)
    opening = 0.1 * np.sin(np.pi * openings * progress)[:, None] ** 2
    spread = 1.5 * opening * np.cos(np.pi * openings * progress % np.pi)[:, None]
    angles = np.linspace(0, 2 * np.pi, RING_POINTS, endpoint=False)
    across = -np.concatenate([0.28 * np.cos(angles), 0.24 * np.cos(angles)]) * (1 + spread)
    down = 0.6 - np.tile(np.sin(angles), 2) * (np.repeat([0.09, 0], RING_POINTS) + opening)
    values = np.zeros((len(times), LIPS_WIDTH))
    values[:, :CONTOUR_WIDTH] = np.stack([across, down], -1).reshape(len(times), -1)
    values[:, CONTOUR_WIDTH:] = 5 * opening * np.linspace(-1, 1, LIPS_WIDTH - CONTOUR_WIDTH)
    values[:, CONTOUR_WIDTH::2] += 5 * spread
    values += rng.normal(0, 0.002, values.shape)
    return NewTake(Measurements.from_matrix(values, fps, "lips"), START, END)


def save_generated(path, *words, seed=1):
    """Write a `.take` file of these made-up words, with a pause around each."""
    rng = np.random.default_rng(seed)
    takes = [generated_take(OPENINGS[word], rng) for word in words]
    values = np.concatenate([take.recording.values for take in takes])
    save_measurements(path, Measurements.from_matrix(values, 25.0, "lips"))
    return path
