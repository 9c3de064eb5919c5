"""Splitting a recording at its pauses.

Movement comes in bursts, and the question is which gaps between them are pauses. Length alone does
not say: a quick reader leaves less time between two words than a slow one does within a phrase.
So a split gains for each pause by how long and still it is, and loses for takes of unequal
length. Dynamic programming finds the best one.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Floats, Ints, Seconds
from lipdrift.speaking.activity import FEWEST_FRAMES, activity, has_lips
from lipdrift.speaking.spans import Span, main_movement

# These were chosen on the development rows of a list of names, and on joined single takes.
_BURST = 0.3  # of the way from the speed at rest to the usual peak
_PAUSE: Seconds = 0.2  # of perfect stillness: a shorter gap counts against a split
_HESITATION = 0.3  # of the recording's usual pause: so does a gap that is shorter than this
_UNEVEN: Seconds = 0.5  # the cost of a take e times as long or as short as the usual one
_ONSET: Seconds = 0.3  # by which a take outlasts its bursts
_USUAL_LENGTHS = np.geomspace(0.6, 5, 8)  # seconds; each is tried
_TWITCH = 0.12  # of the usual take's movement

_MOST_REST: Seconds = 1.5  # that a take keeps on each side


def split_at_pauses(recording: Measurements, count: int | None = None) -> list[Span]:
    """The start and end of each utterance, in order. There are none if nothing moves.

    Raises:
        LipdriftError: `count` is given, and the pauses make another number. A split is never
            forced to fit it, since one cut in the wrong place would mislabel every later take.
    """
    spans = _utterances(recording) if recording.seen.sum() >= FEWEST_FRAMES else []
    if count is not None and len(spans) != count:
        starts = ", ".join(f"{start:.1f}" for start, _ in spans[:100])
        raise LipdriftError(
            f"found {len(spans)} {'take' if len(spans) == 1 else 'takes'}, not {count}"
            + (f", starting at {starts} s" if spans else "")
            + ": keep your lips still, and if you can shut, for a second between takes"
        )
    return spans


def cut_takes(recording: Measurements, count: int | None = None) -> list[Measurements]:
    """The same utterances, cut apart in the middle of each pause. Each has times from 0."""
    spans = split_at_pauses(recording, count)
    cuts = [-np.inf, *((one[1] + after[0]) / 2 for one, after in pairwise(spans)), np.inf]
    parts = [
        recording.between(max(low, start - _MOST_REST), min(high, end + _MOST_REST))
        for (start, end), (low, high) in zip(spans, pairwise(cuts), strict=False)
    ]
    return [replace(part, times=part.times - part.times[0]) for part in parts]


def find_takes(
    measurements: Measurements, *, pause: Seconds = 0.4, shortest: Seconds = 0.1
) -> list[Span]:
    """The start and end of each stretch of speech, in order and without overlap.

    Args:
        pause: A shorter silence does not end a take.
        shortest: A shorter movement is a twitch, not a take.
    """
    if not has_lips(measurements):
        raise LipdriftError(f"speech is found in video of a face, not in {measurements.kind} data")
    spans: list[Span] = []
    for start, end in split_at_pauses(measurements):
        joined = spans and start - spans[-1][1] < pause
        spans.append((spans.pop()[0] if joined else start, end))
    return [(start, end) for start, end in spans if end - start >= shortest]


def _utterances(recording: Measurements) -> list[Span]:
    times, speeds, least = moves = activity(recording)
    if speeds.max() <= max(least, floor := moves.at_rest):
        return []
    # The usual peak, not the highest: one yawn must not make every word look like rest.
    peak = np.quantile(speeds[speeds >= speeds.mean()], 0.9)
    shares = (speeds - floor) / max(peak - floor, least / 2 / _BURST, 1e-30)
    bursts = np.flatnonzero(np.diff(shares > _BURST, prepend=False, append=False)).reshape(-1, 2)
    if not len(bursts):
        return []
    takes = _without_twitches(_grouped(bursts, times, shares), shares)
    cuts = [0, *(takes[:-1, 1] + takes[1:, 0]) // 2, len(times)]
    spans = []
    for (first, stop), (low, high) in zip(takes, pairwise(cuts), strict=True):
        start, end = main_movement(times[low:high], shares[low:high])  # its soft edges
        spans.append((min(start, float(times[first])), max(end, float(times[stop - 1]))))
    return spans


def _grouped(bursts: Ints, times: Floats, shares: Floats) -> Ints:
    """(takes, 2) the first step of each take and the step after its last, from those of bursts."""
    stillness = np.append(0, np.cumsum((1 - shares / _BURST) * np.gradient(times)))
    gaps = stillness[bursts[1:, 0]] - stillness[bursts[:-1, 1]]
    pauses = gaps[gaps > _PAUSE]
    needed = max(_PAUSE, _HESITATION * np.median(pauses)) if len(pauses) else _PAUSE
    gains = np.append(0, gaps - needed)
    starts, ends = times[bursts[:, 0]], times[bursts[:, 1] - 1] + _ONSET
    _, firsts = max(_best_split(starts, ends, gains, usual) for usual in _USUAL_LENGTHS)
    lasts = np.array([*firsts[1:], len(bursts)]) - 1
    return np.column_stack([bursts[firsts, 0], bursts[lasts, 1]])


def _best_split(
    starts: Floats, ends: Floats, gains: Floats, usual: Seconds
) -> tuple[float, list[int]]:
    """The best score, and the first burst of each take. `gains` are for a cut before each burst."""
    scores, origins = np.zeros(len(starts) + 1), np.zeros(len(starts) + 1, int)
    for stop, end in enumerate(ends, 1):
        uneven = np.log((end - starts[:stop]) / usual) ** 2
        options = scores[:stop] + gains[:stop] - _UNEVEN * uneven
        scores[stop], origins[stop] = options.max(), options.argmax()
    firsts = [int(origins[-1])]
    while firsts[-1]:
        firsts.append(int(origins[firsts[-1]]))
    return float(scores[-1]), firsts[::-1]


def _without_twitches(takes: Ints, shares: Floats) -> Ints:
    amounts = np.array([shares[first:stop].clip(0).sum() for first, stop in takes])
    usual = np.median(amounts[amounts >= np.median(amounts)])
    return np.asarray(takes[amounts >= _TWITCH * usual])
