"""What a bank makes of single takes: outcomes, accuracy and reliability."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lipdrift.bank import Bank
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Result
from lipdrift.language.words import BACKGROUND, Vocabulary, merge_spellings, new_word
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Listener, listener
from lipdrift_training.evaluation.tradeoff import Tradeoff
from lipdrift_training.takes import Take, check_takes, suited_to
from lipdrift_training.training import TrainingOptions, train

_MOST_BACKGROUND: Seconds = 30.0  # of a `_background` take is tried: half of single mode's limit
_BINS = 10  # the usual number in a reliability diagram


class Outcome(NamedTuple):
    """What became of one take.

    Attributes:
        word: Its label.
        taught: Whether the bank knows that word. If not, the take is an impostor.
        predicted: The best word, accepted or not; None if the take could not be read.
        confidence: The confidence of that word.
        accepted: Whether it reached the threshold.
        problem: Why the recogniser refused the take, if it did.
    """

    word: str
    taught: bool
    predicted: str | None = None
    confidence: float = 0.0
    accepted: bool = False
    problem: str = ""

    @property
    def right(self) -> bool:
        """Whether the best word is the label."""
        return self.predicted == self.word


@dataclass(frozen=True)
class Evaluation:
    """The outcomes of some takes, in their order."""

    outcomes: tuple[Outcome, ...]

    @property
    def accuracy(self) -> float | None:
        """The share of taught words' takes whose best word is right; None if there are none."""
        rights = [outcome.right for outcome in self.outcomes if outcome.taught]
        return sum(rights) / len(rights) if rights else None

    @property
    def heard(self) -> float | None:
        """The share of taught words' takes that were right and accepted; None if there are none."""
        heard = [one.right and one.accepted for one in self.outcomes if one.taught]
        return sum(heard) / len(heard) if heard else None

    def tradeoff(self) -> Tradeoff:
        """Missed takes of taught words, against accepted takes of untaught ones.

        An impostor that could not be read is left out. It would pass for one that was refused.
        """
        taught = [one for one in self.outcomes if one.taught]
        hits = [one.confidence for one in taught if one.right]
        false = [one.confidence for one in self.outcomes if not one.taught and one.predicted]
        return Tradeoff(np.array(hits), len(taught), np.array(false), len(false), hourly=False)

    def confusions(self) -> list[tuple[str, str, int]]:
        """A taught word, another that it was taken for, and how often; the most frequent first."""
        wrong = Counter(
            (outcome.word, outcome.predicted)
            for outcome in self.outcomes
            if outcome.taught and outcome.predicted and not outcome.right
        )
        return [(said, heard, count) for (said, heard), count in wrong.most_common()]


def reliability(confidences: Floats, rights: Floats, weights: Floats | None = None) -> Floats:
    """(bins, 3) mean confidence, share right and share of all, in bins of equal count."""
    order = np.argsort(confidences, kind="stable")
    weights = np.ones(len(order)) if weights is None else weights
    shares = weights[order] / weights.sum()
    bins = ((np.cumsum(shares) - shares / 2) * _BINS).astype(np.int64)
    mass = np.bincount(bins, shares)
    sums = [np.bincount(bins, shares * values[order])[mass > 0] for values in (confidences, rights)]
    return np.column_stack([sums[0] / mass[mass > 0], sums[1] / mass[mass > 0], mass[mass > 0]])


def evaluate(bank: Bank, takes: Sequence[Take], options: StreamOptions | None = None) -> Evaluation:
    """Recognise each take as one word."""
    check_takes(takes)
    takes = suited_to(bank, takes)
    return Evaluation(tuple(try_take(listener(bank), bank.words, take, options) for take in takes))


def taught_spelling(words: Sequence[str], label: str) -> str:
    """A label as the bank spells it, if it is one of the bank's words."""
    return label if label in words else Vocabulary(words).find(label) or new_word(label)


def try_take(
    listen: Listener, words: Sequence[str], take: Take, options: StreamOptions | None = None
) -> Outcome:
    """Stream one take, with the frames that lead up to it."""
    (frames, span), word = take.as_stream(), taught_spelling(words, take.word)
    if word == BACKGROUND and len(frames):
        frames = frames.between(frames.times[0], frames.times[0] + _MOST_BACKGROUND)
    try:
        events = list(listen(frames, replace(options or StreamOptions(), single=True, span=span)))
    except FrameError as error:
        return Outcome(word, word in words, problem=str(error))
    result = next(event for event in events if isinstance(event, Result) and event.final)
    best = result.alternatives[0].word if result.alternatives else None
    return Outcome(word, word in words, best, result.confidence, result.word is not None)


def jackknife(
    takes: Sequence[Take],
    column: str,
    training: TrainingOptions | None = None,
    options: StreamOptions | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Test each value of a column, such as `speaker`, on a bank trained on all the others."""
    groups = [take.columns.get(column, "") for take in takes]
    values = sorted(set(groups))
    if len(values) < 2:
        raise LipdriftError(
            f"leaving out by {column!r} needs that column, with two or more values; "
            "it may be neither path nor word"
        )
    spellings, _ = merge_spellings(take.word for take in takes)
    takes = [replace(take, word=spellings[take.word]) for take in takes]
    outcomes: dict[Take, Outcome] = {}
    for done, value in enumerate(values, 1):
        held = [take for take, group in zip(takes, groups, strict=True) if group == value]
        kept = [take for take, group in zip(takes, groups, strict=True) if group != value]
        tested = evaluate(train(kept, training).bank, held, options)
        outcomes.update(zip(held, tested.outcomes, strict=True))
        if progress:
            progress(done, len(values))
    return Evaluation(tuple(outcomes[take] for take in takes))
