"""Splitting clips for cross-validation so that held-out clips are as new as later ones will be."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from lipdrift.bank.contents import HeldOut
from lipdrift.language.words import BACKGROUND
from lipdrift_training.fitting.clips import WordClip

FOLDS = 5  # the usual number
_ENOUGH_HELD_OUT = 800  # clips: their accuracy is then known to about two points
_ENOUGH_LONG, _ENOUGH_FRAMES = 300, 25_000  # fewer serve if each also gives a long stream's trials


class Fold(NamedTuple):
    """The clips to fit on, and those to test on."""

    kept: list[WordClip]
    held: list[WordClip]
    held_out: HeldOut = "takes"


def split(clips: Sequence[WordClip]) -> list[Fold]:
    """Folds by speaker, else sitting, else recording, else take; none if nothing can be held out.

    Large data sets get only as many folds as it takes to hold out enough clips.
    """
    spoken = [clip for clip in clips if clip.word != BACKGROUND]
    ways: list[tuple[HeldOut, Sequence[int | None]]] = []
    if len({clip.speaker for clip in spoken}) > 1:
        ways.append(("people", _by_group([clip.speaker for clip in clips])))
    # A sitting that taught a word of its own cannot test it, and that word would go unmeasured.
    sittings = Counter(word for word, _ in {(clip.word, clip.sitting) for clip in spoken})
    if min(sittings.values(), default=0) > 1:
        ways.append(("sittings", _by_group([clip.sitting for clip in clips])))
    if FOLDS <= len({clip.track for clip in spoken}) < len(spoken):
        ways.append(("takes", _by_group([clip.track for clip in clips])))
    ways.append(("takes", _by_take(clips)))
    return next((folds for way in ways if (folds := _folds(clips, *way))), [])


def _by_group(groups: Sequence[Hashable]) -> list[int]:
    numbers = {group: index % FOLDS for index, group in enumerate(dict.fromkeys(groups))}
    return [numbers[group] for group in groups]


def _by_take(clips: Sequence[WordClip]) -> list[int | None]:
    """Neighbouring takes are the most alike, so they leave together. A word's only take stays."""
    totals, seen = Counter(clip.word for clip in clips), Counter[str]()
    numbers: list[int | None] = []
    for clip in clips:
        total = totals[clip.word]
        numbers.append(seen[clip.word] * min(total, FOLDS) // total if total > 1 else None)
        seen[clip.word] += 1
    return numbers


def _enough(held: Sequence[WordClip]) -> bool:
    frames = sum(len(track.times) for track in {clip.track for clip in held})
    return len(held) >= (_ENOUGH_LONG if frames >= _ENOUGH_FRAMES else _ENOUGH_HELD_OUT)


def _folds(
    clips: Sequence[WordClip], held_out: HeldOut, numbers: Sequence[int | None]
) -> list[Fold]:
    folds: list[Fold] = []
    for number in range(FOLDS):
        kept = [clip for clip, own in zip(clips, numbers, strict=True) if own != number]
        held = [clip for clip, own in zip(clips, numbers, strict=True) if own == number]
        taught = {clip.word for clip in kept} - {BACKGROUND}
        if not _enough([clip for fold in folds for clip in fold.held]) and any(
            clip.word in taught for clip in held
        ):
            folds.append(Fold(kept, held, held_out))
    return folds
