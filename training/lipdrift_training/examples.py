"""Clips as the networks will see them: features, cut after the front end has run over the reel."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.errors import LipdriftError
from lipdrift.front_end import FrontEnd, span_ticks
from lipdrift.paced.networks import LONGEST_WORD_TICKS
from lipdrift.words import BACKGROUND
from lipdrift_training.clips import Clip, Reel

_LONGEST_REEL_TICKS = 5_000_000


@dataclass(frozen=True, eq=False)
class Examples:
    """Features to learn from. Each matrix starts with the tick before its first.

    Attributes:
        words: The label of each take.
        takes: The features of each take's word, margin included.
        margins: For each take, the mean number of ticks of margin at its two ends.
        outside: Stretches that hold no labelled word.
    """

    words: list[str]
    takes: list[Floats]
    margins: list[float]
    outside: list[Floats]


def cut(
    clips: Sequence[Clip], front_end: FrontEnd, margin: int, withheld: Sequence[Clip] = ()
) -> Examples:
    """The examples of `clips`, in order. The spans of `withheld` are kept out of `outside`."""
    spans: dict[Reel, list[Clip]] = defaultdict(list)
    for clip in clips:
        spans[clip.reel].append(clip)
    for clip in withheld:
        if clip.reel in spans:
            spans[clip.reel].append(clip)
    cuts: dict[Clip, tuple[Floats, float]] = {}
    outside = []
    for reel, on_reel in spans.items():
        if (reel.times[-1] - reel.times[0]) * front_end.rate > _LONGEST_REEL_TICKS:
            raise LipdriftError(f"a recording may last {_LONGEST_REEL_TICKS:,} frames; split it")
        features = front_end.features(front_end.start(), front_end.ticks(reel.times, reel.inputs))
        free = np.ones(len(features) - 1, bool)
        for clip in on_reel:
            if clip.word != BACKGROUND:
                first, last = _ticks(clip, front_end.rate, 0, len(free))
                start, end = _ticks(clip, front_end.rate, margin, len(free))
                free[first:last] = False
                cuts[clip] = features[start : end + 1], (first - start + end - last) / 2
        edges = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2)
        outside += [features[start : end + 1] for start, end in edges]
    spoken = [clip for clip in clips if clip.word != BACKGROUND]
    takes, margins = [cuts[clip][0] for clip in spoken], [cuts[clip][1] for clip in spoken]
    return Examples([clip.word for clip in spoken], takes, margins, outside)


def _ticks(clip: Clip, rate: float, margin: int, count: int) -> tuple[int, int]:
    began = clip.reel.times[0]
    start, end = span_ticks(clip.start - began, clip.end - began, rate, margin)
    if end - start > LONGEST_WORD_TICKS:
        raise LipdriftError(
            f"a take of {clip.word!r} is over {LONGEST_WORD_TICKS:,} frames; give its start and end"
        )
    return min(start, count - 1), max(min(end, count), 1)
