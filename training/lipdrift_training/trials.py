"""What a fold's bank makes of the clips that it has not seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipdrift.bank import Bank
from lipdrift.confidence import Evidence
from lipdrift.events import Result
from lipdrift.judging import weigh
from lipdrift.paced.networks import PacedNetworks
from lipdrift.recognizer import Recognizer
from lipdrift.words import BACKGROUND
from lipdrift_training.clips import Clip, Reel
from lipdrift_training.examples import Examples, cut
from lipdrift_training.fitting import fit
from lipdrift_training.folds import Fold
from lipdrift_training.matching import Said, match
from lipdrift_training.paced.background import fit_background
from lipdrift_training.recipe import Recipe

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
        single_impostors: The same takes, heard by a bank that lacks their word.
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


def try_fold(fold: Fold, recipe: Recipe, base: Bank | None, *, calibrating: bool) -> Trials:
    """Fit on a fold and test. Only `calibrating` adds the impostors and the hands-free trials."""
    bank, _ = fit(fold.kept, recipe, base, fold.held)
    held = [clip for clip in fold.held if clip.word in bank.words]
    held = [held[i] for i in np.random.default_rng(0).permutation(len(held))[:_MOST_TRIED]]
    trials = Trials(single=_try_takes(bank, held))
    best = [bank.words[trial.evidence.scores.argmax()] for trial in trials.single]
    trials.guesses = [(clip.word, word) for clip, word in zip(held, best, strict=True)]
    if not calibrating:
        return trials
    reels = _unseen_reels(fold) if bank.model == "paced" or bank.kind == "lips" else {}
    for reel, clips in reels.items():
        found = _try_stream(bank, reel, clips)
        trials.hands_free += [trial for trial, _ in found]
        trials.sentences += [b for (_, a), (_, b) in pairwise(found) if b.start - a.end < _NO_REST]
    groups = min(_IMPOSTOR_GROUPS, len(bank.words)) if len(bank.words) > 1 else 0
    examples = None if base else cut(fold.kept, bank.front_end, bank.margin, fold.held)
    for group in range(groups):
        unknown = set(bank.words[group::groups])
        lesser = _without(bank, unknown, examples)
        trials.single_impostors += _try_takes(lesser, [c for c in held if c.word in unknown])
        for reel, clips in reels.items():
            if clips[len(clips) // 2].word in unknown:
                found = _try_stream(lesser, reel, clips)
                trials.hands_free_impostors += [
                    trial for trial, said in found if said.word in unknown
                ]
    return trials


def _try_takes(bank: Bank, clips: Sequence[Clip]) -> list[Trial]:
    takes = cut([clip.as_given() for clip in clips], bank.front_end, bank.margin).takes
    index = {word: label for label, word in enumerate(bank.words)}
    return [
        Trial(weigh(bank.networks, bank.rate, take, loose=not clip.labelled), index.get(clip.word))
        for clip, take in zip(clips, takes, strict=True)
    ]


def _unseen_reels(fold: Fold) -> dict[Reel, list[Clip]]:
    seen, frames = {clip.reel for clip in fold.kept}, 0
    reels: dict[Reel, list[Clip]] = defaultdict(list)
    for clip in fold.held:
        if clip.reel not in seen:
            reels[clip.reel].append(clip)
    chosen, candidates = {}, list(reels)
    for reel in (candidates[i] for i in np.random.default_rng(0).permutation(len(reels))):
        chosen[reel] = reels[reel]
        if (frames := frames + len(reel.times)) > _MOST_STREAMED_FRAMES:
            break
    return chosen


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
        trials.append(
            (
                Trial(weigh(bank.networks, bank.rate, take, loose=True), truth),
                said._replace(word=word),
            )
        )
    return trials


def _without(bank: Bank, unknown: set[str], examples: Examples | None) -> Bank:
    """The bank less some words, with fillers that have not seen those words either."""
    kept = np.array([label for label, word in enumerate(bank.words) if word not in unknown])
    if isinstance(bank.networks, PacedNetworks):
        networks = bank.networks.select(kept)
        if examples:
            pairs = zip(examples.words, examples.takes, strict=True)
            takes = [take for word, take in pairs if word not in unknown]
            networks = fit_background(networks, takes, examples.outside, np.random.default_rng(0))
        return replace(bank, words=tuple(bank.words[label] for label in kept), networks=networks)
    paper = replace(
        bank.networks, weights=bank.networks.weights[kept], bias=bank.networks.bias[kept]
    )
    return replace(bank, words=tuple(bank.words[label] for label in kept), networks=paper)
