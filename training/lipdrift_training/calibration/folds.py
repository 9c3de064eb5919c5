"""Splitting clips for cross-validation so that held-out clips are as new as later ones will be."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lipdrift.words import BACKGROUND
from lipdrift_training.fitting.clips import Clip

FOLDS = 5
_ENOUGH_HELD_OUT = 800


class Fold(NamedTuple):
    """The clips to fit on, and those to test on."""

    kept: list[Clip]
    held: list[Clip]


def split(clips: Sequence[Clip]) -> list[Fold]:
    """Folds by speaker, else by recording, else by take; none if nothing can be held out.

    Large data sets get only as many folds as it takes to hold out enough clips.
    """
    spoken = [clip for clip in clips if clip.word != BACKGROUND]
    speakers = sorted({clip.speaker for clip in clips})
    reels = {reel: index for index, reel in enumerate(dict.fromkeys(clip.reel for clip in clips))}
    ways = [_by_take(clips)]
    if FOLDS <= len({clip.reel for clip in spoken}) < len(spoken):
        ways.insert(0, [reels[clip.reel] % FOLDS for clip in clips])
    if len({clip.speaker for clip in spoken}) > 1:
        ways.insert(0, [speakers.index(clip.speaker) % FOLDS for clip in clips])
    return next((folds for numbers in ways if (folds := _folds(clips, numbers))), [])


def _by_take(clips: Sequence[Clip]) -> list[int | None]:
    """Neighbouring takes are the most alike, so they leave together. A word's only take stays."""
    totals, seen = Counter(clip.word for clip in clips), Counter[str]()
    numbers: list[int | None] = []
    for clip in clips:
        total = totals[clip.word]
        numbers.append(seen[clip.word] * min(total, FOLDS) // total if total > 1 else None)
        seen[clip.word] += 1
    return numbers


def _folds(clips: Sequence[Clip], numbers: Sequence[int | None]) -> list[Fold]:
    folds: list[Fold] = []
    for number in range(FOLDS):
        kept = [clip for clip, own in zip(clips, numbers, strict=True) if own != number]
        held = [clip for clip, own in zip(clips, numbers, strict=True) if own == number]
        taught = {clip.word for clip in kept} - {BACKGROUND}
        wanted = sum(len(fold.held) for fold in folds) < _ENOUGH_HELD_OUT
        if wanted and any(clip.word in taught for clip in held):
            folds.append(Fold(kept, held))
    return folds
