"""Generated lips: two ellipses that open and close."""

import numpy as np

from lipdrift.measurements import CONTOUR_WIDTH, LIPS_WIDTH, RING_POINTS, Measurements


def recording(seconds, talk=(), fps=30, resting=0.0, jitter=0.002):
    """A mouth that moves in syllables of 0.25 s during each span of `talk`."""
    times = np.arange(round(seconds * fps)) / fps
    opening = np.full(len(times), resting)
    for start, end in talk:
        opening += (
            0.12 * np.sin(4 * np.pi * (times - start)) ** 2 * (start <= times) * (times < end)
        )
    angles = np.arange(RING_POINTS) * 2 * np.pi / RING_POINTS
    rings = [
        np.dstack([np.outer(opening / 8 - half, np.cos(angles)), np.outer(-rise, np.sin(angles))])
        for half, rise in [(0.28, 0.08 + opening / 2), (0.22, opening / 2)]
    ]
    values = np.zeros((len(times), LIPS_WIDTH))
    values[:, :CONTOUR_WIDTH] = np.hstack(rings).reshape(len(times), -1)
    return Measurements.from_matrix(np.random.default_rng(0).normal(values, jitter), fps, "lips")


def turned(mouth, start, seconds=0.4):
    """The mouth on a head that turns and nods from `start` on: it slides, widens and thickens."""
    share = (1 - np.cos(np.pi * np.clip((mouth.times - start) / seconds, 0, 1))) / 2
    points = mouth.values[:, :CONTOUR_WIDTH].reshape(len(mouth), 2, RING_POINTS, 2)
    values = mouth.values.copy()
    change = points * [[[0.1, 0.4]], [[0.1, 0.0]]] + [0.12, 0.05]
    values[:, :CONTOUR_WIDTH] += share[:, None] * change.reshape(len(mouth), -1)
    return Measurements("lips", mouth.times, values, mouth.seen)
