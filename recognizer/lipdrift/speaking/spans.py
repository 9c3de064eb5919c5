"""Where the word lies in a take: one finder for lips, and one for any other series."""

import numpy as np

from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.speaking.activity import activity, has_lips

Span = tuple[Seconds, Seconds]

_SHORTEST_REST: Seconds = 0.4  # a take with no rest this long is all word
_FEWEST_FRAMES = 8
_CLEAR = 3  # movement stands out from rest if it is this many times as fast
# Shares of the way from the speed at rest to the peak, both chosen on training rows.
_LIPS_MOVING, _SERIES_MOVING = 0.15, 0.2
_LEAD: Seconds = 0.04  # one frame more at each end


def find_word(recording: Measurements) -> Span | None:
    """The start and end of the word in a take, or None if nothing in it moves.

    A take that has no clear rest is all word.
    """
    times = recording.times[recording.seen]
    if not len(times):
        return None
    period = float(np.median(np.diff(times))) if len(times) > 1 else 1e-3
    start, end = float(times[0]), float(times[-1]) + period
    if end - start < 2 * _SHORTEST_REST or len(times) < _FEWEST_FRAMES:
        return start, end
    moves = activity(recording)
    floor, peak = moves.at_rest, moves.speeds.max()
    if peak <= _CLEAR * floor:
        return (start, end) if peak > moves.least else None
    shares = (moves.speeds - floor) / (peak - floor)
    if has_lips(recording):
        first, last = main_movement(moves.times, shares)
        rested = max(first - start, end - last) >= _SHORTEST_REST
        return (first, last) if rested else (start, end)
    # Another series may move in several bursts, and its quiet start or end may belong to it.
    moving = np.flatnonzero(shares >= _SERIES_MOVING)
    first, last = float(times[moving[0]]), float(times[moving[-1] + 1]) + period
    return (
        first if first - start >= _SHORTEST_REST else start,
        last if end - last >= _SHORTEST_REST else end,
    )


def main_movement(times: Floats, shares: Floats) -> Span:
    """The stretch in which speeds, as shares of their peak, add up to the most.

    Stillness counts against a stretch, so the jitter and twitches of resting lips are left out.
    """
    totals = np.concatenate([[0], np.cumsum(shares - _LIPS_MOVING)])
    stop = max(int((totals - np.minimum.accumulate(totals)).argmax()), 1)
    first, last = times[totals[:stop].argmin()], times[stop - 1]
    return float(max(first - _LEAD, times[0])), float(min(last + _LEAD, times[-1]))
