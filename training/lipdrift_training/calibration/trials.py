"""What a fold's bank makes of the clips that it has not seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipdrift.bank import Bank
from lipdrift.decoding.confidence import Evidence
from lipdrift.events import Result
from lipdrift.models.judging import weigh, weigh_found
from lipdrift.recognizer import Recognizer
from lipdrift.words import BACKGROUND
from lipdrift_training.calibration.folds import Fold
from lipdrift_training.calibration.matching import Said, match
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import Clip, Reel
from lipdrift_training.fitting.examples import cut
from lipdrift_training.fitting.recipe import Recipe

_IMPOSTOR_GROUPS = 4
_NO_REST = 0.05
_MOST_TRIED = 1_000
_MOST_STREAMED_FRAMES = 12_000


class Trial(NamedTuple):
    """One decision.

    Attributes:
        evidence: What the bank saw.
        truth: The index of the word that was said, or None if it was none of the bank's.
    """

    evidence: Evidence
    truth: int | None


@dataclass
class Trials:
    """The decisions of one or more folds.

    Attributes:
        guesses: The word that was said and the best word, for each held-out take of a taught word.
        single: Those takes.
        single_impostors: Takes heard by a bank that was fitted without their word.
        hands_free: The spans that the search found in held-out recordings.
        hands_free_impostors: Those that it found on words that the bank lacked.
        sentences: The spans in which a final followed another with no rest between.
    """

    guesses: list[tuple[str, str]] = field(default_factory=list)
    single: list[Trial] = field(default_factory=list)
    single_impostors: list[Trial] = field(default_factory=list)
    hands_free: list[Trial] = field(default_factory=list)
    hands_free_impostors: list[Trial] = field(default_factory=list)
    sentences: list[Said] = field(default_factory=list)

    def extend(self, other: "Trials") -> None:
        """Add another fold's."""
        for name, values in vars(other).items():
            getattr(self, name).extend(values)


def try_fold(fold: Fold, recipe: Recipe, base: Bank | None, *, hands_free: bool) -> Trials:
    """Fit on a fold, and test its held-out takes of taught words."""
    bank, _ = fit(fold.kept, recipe, base, fold.held)
    held = _some([clip for clip in fold.held if clip.word in bank.words])
    trials = Trials(single=_try_takes(bank, held))
    best = [bank.words[trial.evidence.scores.argmax()] for trial in trials.single]
    trials.guesses = [(clip.word, word) for clip, word in zip(held, best, strict=True)]
    for found in _try_streams(bank, fold) if hands_free else ():
        trials.hands_free += [trial for trial, _ in found]
        trials.sentences += [b for (_, a), (_, b) in pairwise(found) if b.start - a.end < _NO_REST]
    return trials


def try_impostors(fold: Fold, turn: int, recipe: Recipe, base: Bank | None) -> Trials:
    """Fit on a fold without a share of its words, which `turn` picks, and test those words."""
    words = sorted({clip.word for clip in fold.kept} - {BACKGROUND, *(base.words if base else ())})
    groups = min(_IMPOSTOR_GROUPS, len(words))
    if groups < 2:
        return Trials()
    unknown = set(words[turn % groups :: groups])
    # Takes of an unknown word need not be held out, unless their speaker or recording is known.
    speakers = {clip.speaker for clip in fold.held}
    spare = [clip for clip in fold.kept if clip.word in unknown]
    kept = [clip for clip in fold.kept if clip.word not in unknown]
    bank, _ = fit(kept, recipe, base, fold.held + spare)
    reels = {clip.reel for clip in kept}
    held = fold.held + [
        clip for clip in spare if clip.speaker in speakers and clip.reel not in reels
    ]
    trials = Trials(
        single_impostors=_try_takes(bank, _some([c for c in held if c.word in unknown]))
    )
    wanted = {clip.reel for clip in held if clip.word in unknown}
    for found in _try_streams(bank, Fold(kept, [clip for clip in held if clip.reel in wanted])):
        trials.hands_free_impostors += [trial for trial, said in found if said.word in unknown]
    return trials


def _some(clips: Sequence[Clip]) -> list[Clip]:
    return [clips[i] for i in np.random.default_rng(0).permutation(len(clips))[:_MOST_TRIED]]


def _try_takes(bank: Bank, clips: Sequence[Clip]) -> list[Trial]:
    takes = cut([clip.as_given() for clip in clips], bank.front_end, bank.margin).takes
    index = {word: label for label, word in enumerate(bank.words)}
    return [
        Trial(weigh(bank.networks, bank.rate, take, loose=not clip.labelled), index.get(clip.word))
        for clip, take in zip(clips, takes, strict=True)
    ]


def _try_streams(bank: Bank, fold: Fold) -> Iterator[list[tuple[Trial, Said]]]:
    """Listen hands-free to held-out recordings of which the fit saw no part."""
    if bank.model == "paper" and bank.kind != "lips":
        return
    seen, frames = {clip.reel for clip in fold.kept}, 0
    reels: dict[Reel, list[Clip]] = defaultdict(list)
    for clip in fold.held:
        if clip.reel not in seen:
            reels[clip.reel].append(clip)
    for first in _some([clips[0] for clips in reels.values()]):
        yield _try_stream(bank, first.reel, reels[first.reel])
        if (frames := frames + len(first.reel.times)) > _MOST_STREAMED_FRAMES:
            return


def _try_stream(bank: Bank, reel: Reel, clips: Sequence[Clip]) -> list[tuple[Trial, Said]]:
    """Each final of a hands-free run, with the word that was said during most of it, if any."""
    events = Recognizer(bank).run(reel.recording)
    heard = [Said(e.alternatives[0].word, e.start, e.end) for e in events if isinstance(e, Result)]
    labels = [Said(clip.word, clip.start, clip.end) for clip in clips if clip.word != BACKGROUND]
    spans = [Clip(said.word, reel, said.start, said.end, True, "") for said in heard]
    takes, trials = cut(spans, bank.front_end, bank.margin).takes, []
    for said, take, right in zip(heard, takes, match(heard, labels), strict=True):
        covered = [label for label in labels if 2 * label.overlap(said) > said.end - said.start]
        word = said.word if right else next((c.word for c in covered if c.word != said.word), "")
        truth = bank.words.index(word) if word in bank.words else None
        trial = Trial(weigh_found(bank.networks, bank.rate, take), truth)
        trials.append((trial, said._replace(word=word)))
    return trials
