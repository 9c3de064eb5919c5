"""Clips as the networks will see them: features, cut after the front end has run over the track."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from lipdrift.confidence.pauses import Movement, Pauses
from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import FrontEnd, span_ticks
from lipdrift.language.words import BACKGROUND
from lipdrift.models.protocol import LONGEST_WORD_TICKS
from lipdrift.numeric.arrays import Bools, Floats, Ints
from lipdrift_training.fitting.clips import Track, WordClip
from lipdrift_training.fitting.recipe import Recipe

_LONGEST_TRACK_TICKS = 5_000_000  # a limit on memory: 55 hours at 25 ticks a second
_PASSAGE_TICKS = 200  # 8 s: a few sentences, and a small table for the forward-backward pass
_SAMPLED_WORDS = 500  # enough to know how much a person usually moves beside a word


class WordSpan(NamedTuple):
    """A word's first tick in a passage, the tick after its last, and the word."""

    start: int
    end: int
    word: str


@dataclass(frozen=True, eq=False)
class Examples:
    """Features to learn from. Each matrix starts with the tick before its first.

    Attributes:
        words: The label of each take.
        takes: The features of each take's word, margin included.
        margins: For each take, the mean number of ticks of margin at its two ends.
        outside: Stretches that hold no labelled word.
        pauses: The limits that suit the pauses around the words, if the recipe and they have any.
        passages: Stretches of the tracks with their labels, made on demand and only once. None if
            the words have pauses, or each track holds one word and nothing else.
        extra: How many takes, at the end of the list, were copied or generated.
    """

    words: list[str]
    takes: list[Floats]
    margins: list[float]
    outside: list[Floats]
    pauses: Pauses | None
    passages: Iterator[tuple[Floats, list[WordSpan]]] | None
    extra: int = 0

    def with_extra(self, takes: Sequence[tuple[str, Floats]]) -> "Examples":
        """These examples, with further takes of their words."""
        margins = dict(zip(self.words, self.margins, strict=True))
        return replace(
            self,
            words=[*self.words, *(word for word, _ in takes)],
            takes=[*self.takes, *(take for _, take in takes)],
            margins=[*self.margins, *(margins[word] for word, _ in takes)],
            extra=len(takes),
        )


def cut(
    clips: Sequence[WordClip],
    front_end: FrontEnd,
    recipe: Recipe,
    withheld: Sequence[WordClip] = (),
) -> Examples:
    """The examples of `clips`, in order. The spans of `withheld` are kept out of `outside`."""
    spans: dict[Track, list[WordClip]] = defaultdict(list)
    for clip in clips:
        spans[clip.track].append(clip)
    for clip in withheld:
        if clip.track in spans:
            spans[clip.track].append(clip)
    spoken = [clip for clip in clips if clip.word != BACKGROUND]
    words = [clip.word for clip in spoken]
    margin = recipe.margins[not recipe.are_few(words)]
    rate, hidden = front_end.rate, set(withheld)
    cuts: dict[WordClip, tuple[Floats, float]] = {}  # each word's features and mean margin
    outside, passages, movements = [], [], list[Movement]()
    has_context = False  # whether any track holds anything but a single word
    for track, on_track in spans.items():
        if (track.times[-1] - track.times[0]) * rate > _LONGEST_TRACK_TICKS:
            raise LipdriftError(f"a recording may last {_LONGEST_TRACK_TICKS:,} frames; split it")
        ticks = front_end.ticks(track.times, track.inputs)
        features = front_end.features(front_end.start(), ticks)
        free = np.ones(len(ticks), bool)  # the ticks of no word
        known = np.ones(len(ticks), bool)  # those of no withheld word
        labels = []
        for clip in on_track:
            if clip.word == BACKGROUND:
                continue
            first, last = _ticks(clip, rate, 0, len(ticks))
            start, end = _ticks(clip, rate, margin, len(ticks))
            cuts[clip] = features[start : end + 1], (first - start + end - last) / 2
            free[first:last] = False
            if clip in hidden:
                known[first:last] = False
            else:
                labels.append(WordSpan(first, last, clip.word))
            if recipe.pauses and len(movements) < _SAMPLED_WORDS:
                shapes = ticks[:, front_end.components :]
                movements.append(Movement.beside(shapes, first, last, rate))
        outside += [features[start : end + 1] for start, end in _runs(free)]
        versions = chain([features], _as_if_slower(track, front_end, recipe.slower_camera))
        passages.append(_passages(versions, known, sorted(labels)))
        has_context |= len(labels) != 1 or (on_track[0].labelled and bool(free.any()))
    takes, margins = [cuts[clip][0] for clip in spoken], [cuts[clip][1] for clip in spoken]
    pauses = Pauses.suited_to(movements) if movements else None
    # The search finds words between pauses without tuning, which would treble a lesson's training.
    to_tune_on = chain(*passages) if has_context and not pauses else None
    return Examples(words, takes, margins, outside, pauses, to_tune_on)


def _as_if_slower(track: Track, front_end: FrontEnd, share: float) -> Iterator[Floats]:
    """Its features again, from a camera that gave only a share of its frames; none for 0."""
    if share:
        count = len(track.times)
        kept = np.linspace(0, count - 1, 1 + math.ceil(share * (count - 1)))
        frames = np.rint(kept).astype(np.int64)
        ticks = front_end.ticks(track.times[frames], track.inputs[frames])
        yield front_end.features(front_end.start(), ticks)


def _runs(marks: Bools) -> Ints:
    """(runs, 2) the start and end of each run of True."""
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)


def _passages(
    versions: Iterable[Floats], known: Bools, labels: list[WordSpan]
) -> Iterator[tuple[Floats, list[WordSpan]]]:
    """Cut the known ticks of each version of a track's features into passages, between words."""
    within = np.zeros(len(known) + 1, bool)
    for label in labels:
        within[label.start + 1 : label.end] = True
    for features, (start, stop) in product(versions, _runs(known).tolist()):
        while start < stop:
            end = min(start + _PASSAGE_TICKS, stop)
            end = min(end + int(within[end:].argmin()), stop)
            inside = labels[bisect_left(labels, (start,)) : bisect_left(labels, (end,))]
            moved = [WordSpan(first - start, last - start, word) for first, last, word in inside]
            yield features[start : end + 1], moved
            start = end


def _ticks(clip: WordClip, rate: float, margin: int, count: int) -> tuple[int, int]:
    began = clip.track.times[0]
    start, end = span_ticks(clip.start - began, clip.end - began, rate, margin)
    if end - start > LONGEST_WORD_TICKS:
        raise LipdriftError(
            f"a take of {clip.word!r} is over {LONGEST_WORD_TICKS:,} frames; give its start and end"
        )
    return min(start, count - 1), max(min(end, count), 1)
