"""The speaking detector's inputs: how the mouth has moved lately, on a steady clock.

Every input is a change, so any mouth that holds still, open or shut, gives all zeros.
"""

import numpy as np

from lipdrift.measurements import CONTOUR_POINTS, CONTOUR_WIDTH, RING_POINTS
from lipdrift.numeric.arrays import Floats, Seconds

TICK: Seconds = 1 / 25  # the frame rate of the GRID corpus
_EARLY: Seconds = 1e-3  # a frame this near a tick counts as on it, whatever its stamp's rounding
# These are set by hand. The bundled network was trained with them, so a change needs a rebuild.
_MEMORIES = np.array([0.08, 0.2, 0.6])  # the running means' time constants, in seconds
_FORGETTING = 1 - np.exp(-TICK / _MEMORIES)[:, None]
_JITTER = 0.01  # smaller motion, in units of the distance between the eyes, counts linearly
_FLOOR_RISE = 1 - np.exp(-TICK / 0.8)  # a shape's floor falls at once, and rises over 0.8 s

_OPENING_SPEED, _PARTED = 0.003, 0.015  # twice and ten times a shut mouth's jitter in a tick

SHAPES = 3
OPENING, HEIGHT, WIDTH = range(SHAPES)
INPUTS = SHAPES * (3 + 2 * len(_MEMORIES))
STATE_SIZE = 1 + INPUTS  # `advance` describes the state


def _shape_map() -> Floats:
    weights = np.zeros((CONTOUR_POINTS, 2, SHAPES))
    for shape, ring in [(OPENING, RING_POINTS), (HEIGHT, 0)]:  # the inner ring, and the outer
        weights[ring + 3 : ring + 8, 1, shape] = -1 / 5
        weights[ring + 13 : ring + 18, 1, shape] = 1 / 5
    weights[[19, 0, 1], 0, WIDTH] = -1 / 3
    weights[[9, 10, 11], 0, WIDTH] = 1 / 3
    return weights.reshape(CONTOUR_WIDTH, SHAPES)


_SHAPE_MAP = _shape_map()


def mouth_shape(values: Floats) -> Floats:
    """(..., 3) the opening, height and width of the mouth, from `lips` measurements.

    Each is a distance between groups of points, which averages out the tracker's jitter.
    """
    return values[..., :CONTOUR_WIDTH] @ _SHAPE_MAP


def first_state(shape: Floats) -> Floats:
    """The state of a mouth that has always had `shape`."""
    still = np.zeros(SHAPES * len(_MEMORIES))
    return np.concatenate([[TICK], np.tile(shape, 3 + len(_MEMORIES)), still])


def is_state(state: Floats) -> bool:
    """Whether `advance` can go on from a finite vector of the right size."""
    return bool(0 < state[0] <= TICK + _EARLY)


def is_opening(state: Floats) -> bool:
    """Whether the lips part or close, or have lately parted. A turning head does not do that."""
    rows = state[1:].reshape(-1, SHAPES)[:, OPENING]
    last_tick, floor, speed = rows[1], rows[2], rows[3 + len(_MEMORIES)]
    return bool(speed > _OPENING_SPEED or last_tick - floor > _PARTED)


def advance(state: Floats, elapsed: Seconds, shape: Floats) -> list[Floats]:
    """Take in the next frame's `shape`, and return the (INPUTS,) of every tick since the last.

    `state` changes in place. It holds the wait for the next tick, then rows of three: the last
    frame's shape, the last tick's, its slowly rising floor, running means and running speeds.
    """
    rows = state[1:].reshape(-1, SHAPES)
    last_frame, last_tick, floor = rows[:3]
    means, speeds = rows[3 : 3 + len(_MEMORIES)], rows[3 + len(_MEMORIES) :]
    ticks, wait = [], float(state[0])
    while wait <= elapsed + _EARLY:
        now = last_frame + min(wait / elapsed, 1.0) * (shape - last_frame)
        change = now - last_tick
        speed = np.abs(change)
        last_tick[:] = now
        np.minimum(floor + _FLOOR_RISE * (now - floor), now, out=floor)
        means += _FORGETTING * (now - means)
        speeds += _FORGETTING * (speed - speeds)
        inputs = np.concatenate([change, speed, now - floor, now - means, speeds], axis=None)
        # Mouths differ severalfold in how far they move, so large motion counts by its log.
        ticks.append(np.arcsinh(inputs / _JITTER))
        wait += TICK
    state[0], last_frame[:] = wait - elapsed, shape
    return ticks
