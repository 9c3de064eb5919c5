"""Where the word lies in a take, by the mouth's own opening and width.

Neither changes when the head slides, leans or comes closer. When it turns or nods, a shut mouth
stays shut, and the width moves one way and stays there, where speech would bring it back.
"""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from lipdrift.arrays import Floats, Seconds
from lipdrift.speaking.motion import OPENING, WIDTH, mouth_shape

SHORTEST_REST: Seconds = 0.4
"""A take with no rest this long, before or after its movement, is all word."""
_STEP: Seconds = 0.02
_SMOOTHING, _TREND = 7, 51  # in steps: less than a sound, and twice the longest that lips hold one
_SYLLABLE: Seconds = 0.15  # a mouth that stays open counts like one that opens in this long
_STILL = 0.15  # of the peak: less activity counts against a stretch
_LEAD: Seconds = 0.04


def find_word(times: Floats, values: Floats) -> tuple[Seconds, Seconds]:
    """The start and end of the word in a take, from the `lips` frames that show a face.

    Where the take has no clear rest, or no clear movement, they are the take's own.
    """
    period = float(np.median(np.diff(times))) if len(times) > 1 else 1e-3
    start, end = float(times[0]), float(times[-1]) + period
    if end - start < 2 * SHORTEST_REST or len(times) < 8:
        return start, end
    clock = np.linspace(start, times[-1], min(round((end - start) / _STEP), 8 * len(times)))
    shapes = mouth_shape(values)
    activity = _activity(*(np.interp(clock, times, shapes[:, k]) for k in (OPENING, WIDTH)))
    floor, peak = np.quantile(activity, 0.1), activity.max()
    if peak <= 3 * floor:
        return start, end
    # A tracked face jitters and twitches at rest, so only its main burst of movement counts.
    first, last = _richest_run((activity - floor) / (peak - floor) - _STILL)
    began, ended = max(float(clock[first]) - _LEAD, start), min(float(clock[last]) + _LEAD, end)
    return (began, ended) if max(began - start, end - ended) >= SHORTEST_REST else (start, end)


def _activity(opening: Floats, width: Floats) -> Floats:
    """How much the mouth is doing at each step, as a speed."""
    opening, width = uniform_filter1d([opening, width], 5, mode="nearest")
    # A running median follows whatever moves one way only, so a turn of the head leaves nothing.
    width = width - median_filter(width, _TREND, mode="nearest")
    speed = np.hypot(np.gradient(opening), np.gradient(width)) / _STEP
    # Lips may rest parted, at either end of a take or at both.
    resting = max(np.median(opening[:_SMOOTHING]), np.median(opening[-_SMOOTHING:]))
    parted = np.maximum(opening - resting, 0) / _SYLLABLE
    return np.asarray(uniform_filter1d(speed, _SMOOTHING, mode="nearest") + parted / 2)


def _richest_run(gains: Floats) -> tuple[int, int]:
    """The first and last of the consecutive indices with the largest sum."""
    totals = np.concatenate([[0], np.cumsum(gains)])
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return int(totals[:stop].argmin()), stop - 1
