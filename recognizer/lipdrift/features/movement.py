"""Where a take of any measurements moves."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from lipdrift.arrays import Floats, Seconds
from lipdrift.speaking.spans import SHORTEST_REST

_SMOOTHING: Seconds = 0.15  # about one sound
_MOVING = 0.2  # of the way from the speed at rest to the peak; chosen on training rows


def find_movement(times: Floats, inputs: Floats) -> tuple[Seconds, Seconds]:
    """The start and end of a take, less any clear rest before and after its movement."""
    period = float(np.median(np.diff(times))) if len(times) > 1 else 1e-3
    start, end = float(times[0]), float(times[-1]) + period
    if end - start < 2 * SHORTEST_REST or len(times) < 8:
        return start, end
    smooth = uniform_filter1d(inputs, 3, axis=0, mode="nearest")
    speed = np.linalg.norm(np.diff(smooth, axis=0), axis=1) / np.diff(times)
    speed = uniform_filter1d(speed, int(np.clip(_SMOOTHING / period, 1, 9)), mode="nearest")
    floor, peak = np.quantile(speed, 0.1), speed.max()
    if peak <= 3 * floor:
        return start, end
    moving = np.flatnonzero((speed - floor) / (peak - floor) >= _MOVING)
    first, last = float(times[moving[0]]), float(times[moving[-1] + 1]) + period
    return (
        first if first - start >= SHORTEST_REST else start,
        last if end - last >= SHORTEST_REST else end,
    )
