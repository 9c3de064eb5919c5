"""What a fold's bank makes of the clips that it has not seen, through the stream's own code."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipdrift.bank import Bank
from lipdrift.confidence.calibration import IMPOSTOR_SHARE
from lipdrift.errors import FrameError
from lipdrift.language.words import BACKGROUND
from lipdrift.models.protocol import Evidence
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.recognizer import decisions, listens_hands_free
from lipdrift_training.calibration.folds import Fold
from lipdrift_training.calibration.matching import Said, match
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import Track, WordClip
from lipdrift_training.fitting.recipe import Recipe

_IMPOSTOR_GROUPS = round(1 / IMPOSTOR_SHARE)  # a fit leaves out one of so many groups of words
_NO_REST: Seconds = 0.05  # about one tick; words that are no further apart are connected speech
# These two bound the time that one fold's tests take.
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

    @classmethod
    def pooled(cls, folds: Sequence["Trials"]) -> "Trials":
        """All those of several folds."""
        lists = zip(*(vars(trials).values() for trials in folds), strict=True)
        return cls(*([item for part in parts for item in part] for parts in lists))

    @property
    def accuracy(self) -> float:
        """The share of the guesses that were right."""
        return sum(said == heard for said, heard in self.guesses) / max(len(self.guesses), 1)


def try_fold(fold: Fold, recipe: Recipe, base: Bank | None, *, hands_free: bool) -> Trials:
    """Fit on a fold, and test its held-out takes of taught words."""
    return try_bank(fit(fold.kept, recipe, base, fold.held)[0], fold, hands_free=hands_free)


def try_bank(bank: Bank, fold: Fold, *, hands_free: bool) -> Trials:
    """The same, with a bank that has been fitted on the fold."""
    trials = Trials(single=try_takes(bank, [clip for clip in fold.held if clip.word in bank.words]))
    for evidence, truth in trials.single:
        trials.guesses.append((bank.words[truth or 0], bank.words[evidence.scores.argmax()]))
    for found in try_streams(bank, fold) if hands_free else ():
        trials.hands_free += [trial for trial, _ in found]
        trials.sentences += [b for (_, a), (_, b) in pairwise(found) if b.start - a.end < _NO_REST]
    return trials


def try_impostors(fold: Fold, turn: int, recipe: Recipe) -> Trials:
    """Fit on a fold without a share of its words, which `turn` picks, and test those words."""
    words = sorted({clip.word for clip in fold.kept} - {BACKGROUND})
    groups = min(_IMPOSTOR_GROUPS, len(words))
    if groups < 2:
        return Trials()
    unknown = set(words[turn % groups :: groups])
    # Takes of an unknown word need not be held out, unless their speaker or recording is known.
    speakers = {clip.speaker for clip in fold.held}
    spare = [clip for clip in fold.kept if clip.word in unknown]
    kept = [clip for clip in fold.kept if clip.word not in unknown]
    bank, _ = fit(kept, recipe, None, fold.held + spare)
    tracks = {clip.track for clip in kept}
    held = fold.held + [
        clip for clip in spare if clip.speaker in speakers and clip.track not in tracks
    ]
    trials = Trials(single_impostors=try_takes(bank, [c for c in held if c.word in unknown]))
    wanted = {clip.track for clip in held if clip.word in unknown}
    for found in try_streams(bank, Fold(kept, [clip for clip in held if clip.track in wanted])):
        trials.hands_free_impostors += [trial for trial, said in found if said.word in unknown]
    return trials


def try_takes(bank: Bank, clips: Sequence[WordClip]) -> list[Trial]:
    """Some of the clips, each as the one word of a stream."""
    index, trials = {word: label for label, word in enumerate(bank.words)}, []
    for clip in _some(clips):
        frames, span = clip.take.as_stream()
        # A take that is too long for single mode would give a user no result either.
        with suppress(FrameError):
            found = decisions(bank, frames, StreamOptions(single=True, span=span))
            trials += [Trial(decision.evidence, index.get(clip.word)) for decision in found]
    return trials


def try_streams(bank: Bank, fold: Fold) -> Iterator[list[tuple[Trial, Said]]]:
    """Listen hands-free to held-out recordings of which the fit saw no part."""
    seen, frames = {clip.track for clip in fold.kept}, 0
    tracks: dict[Track, list[WordClip]] = defaultdict(list)
    for clip in fold.held if listens_hands_free(bank) else ():
        if clip.track not in seen:
            tracks[clip.track].append(clip)
    for first in _some([clips[0] for clips in tracks.values()]):
        yield _try_stream(bank, first.track, tracks[first.track])
        if (frames := frames + len(first.track.times)) > _MOST_STREAMED_FRAMES:
            return


def _some(clips: Sequence[WordClip]) -> list[WordClip]:
    return [clips[i] for i in np.random.default_rng(0).permutation(len(clips))[:_MOST_TRIED]]


def _try_stream(bank: Bank, track: Track, clips: Sequence[WordClip]) -> list[tuple[Trial, Said]]:
    """Each final of a hands-free run, with the word that was said during most of it, if any.

    One that lacks its pauses is refused whatever its evidence, so it says nothing about that.
    """
    found = [d for d in decisions(bank, track.recording, StreamOptions()) if d.paused > 0.5]
    heard = [Said(result.alternatives[0].word, result.start, result.end) for result, *_ in found]
    labels = [Said(clip.word, clip.start, clip.end) for clip in clips if clip.word != BACKGROUND]
    trials = []
    for said, decision, right in zip(heard, found, match(heard, labels), strict=True):
        covered = [label for label in labels if 2 * label.overlap(said) > said.end - said.start]
        word = said.word if right else next((c.word for c in covered if c.word != said.word), "")
        truth = bank.words.index(word) if word in bank.words else None
        trials.append((Trial(decision.evidence, truth), said._replace(word=word)))
    return trials
