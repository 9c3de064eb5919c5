"""Training a bank: choose settings, fit, and calibrate by cross-validation."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import joblib
from threadpoolctl import threadpool_limits

from lipdrift.bank import Bank
from lipdrift.bank.contents import HeldOut
from lipdrift.errors import LipdriftError
from lipdrift.measurements import check_readable
from lipdrift.words import BACKGROUND, spell
from lipdrift_training.calibration.confidences import (
    calibrate,
    choose_threshold,
    threshold_for_sentences,
    threshold_for_streams,
)
from lipdrift_training.calibration.folds import Fold, split
from lipdrift_training.calibration.trials import Trials, try_fold, try_impostors
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.paced.pooling import shared_parts
from lipdrift_training.fitting.recipe import Recipe
from lipdrift_training.takes import Take, check_takes, in_order_of

LOOK_ALIKE_SHARE = 0.15
_ENOUGH_SENTENCES = 100
_CLEAR_LEAD = 0.04


@dataclass(frozen=True)
class TrainingOptions:
    """What a user may choose.

    Attributes:
        model: `paced`, or `paper` for section 9.3.3's recipe.
        features: For face video, `contour` leaves out the grey levels.
        quick: Skip cross-validation and discriminative tuning.
        seed: The same takes and seed give the same bank, whatever `jobs` is.
        jobs: How many fits run at once; -1 for one on each core.
        hidden: The paper's model: hidden units.
        samples: The paper's model: hidden paths for each take.
        alpha: The paper's model: the precision of the prior.
    """

    model: Literal["paced", "paper"] = "paced"
    features: Literal["contour+intensity", "contour"] = "contour+intensity"
    quick: bool = False
    seed: int = 0
    jobs: int = 1
    hidden: int = Recipe.hidden
    samples: int = Recipe.samples
    alpha: float = Recipe.alpha


@dataclass(frozen=True)
class Training:
    """A bank, and what training found.

    Attributes:
        bank: The bank.
        stopped: Why training stopped.
        look_alikes: Pairs of words, with the share of their held-out takes taken for the other.
    """

    bank: Bank
    stopped: str
    look_alikes: tuple[tuple[str, str, float], ...] = ()

    @property
    def accuracy(self) -> float | None:
        """The cross-validated accuracy, or None if it could not be measured for the whole bank."""
        return self.bank.accuracy

    @property
    def held_out(self) -> HeldOut | None:
        """What was held out to measure it: `takes` of one sitting, `sittings` or `people`."""
        return self.bank.held_out

    @property
    def caveat(self) -> str:
        """What the accuracy does not cover, in a sentence; empty if there is no accuracy."""
        return self.bank.caveat


def train(
    takes: Sequence[Take],
    options: TrainingOptions | None = None,
    *,
    base: Bank | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Training:
    """Fit a network to each word of `takes`.

    Args:
        takes: At least one for each word, and any number labelled `_background`.
        options: The defaults suit every task that has been measured.
        base: A bank to add words to, or to adapt to these takes. Its own data is not needed.
        progress: Called with the fits that are done and their total.
    """
    options = options or TrainingOptions()
    recipe = _recipe(options)
    check_takes(takes)
    if not {spell(take.word) for take in takes} - {BACKGROUND}:
        raise LipdriftError("there are no takes of any word to train on")
    named = (take.recording.columns for take in takes if take.recording.columns)
    columns = (base.columns if base else ()) or next(named, ())
    takes = in_order_of(columns, takes)
    if base:
        for take in takes:
            check_readable(take.recording.kind, take.recording.width, base.kind, base.width)
        takes = _as_kind_of(base, takes)
    # More BLAS threads would change the order of sums, and with it the bank's last digits.
    with threadpool_limits(1):
        clips = prepare(takes)
        folds = [] if options.quick else split(clips)
        if folds and not base and recipe.model == "paced":
            recipe = _adjust(recipe, takes, folds, options.jobs)
        jobs = [partial(try_fold, fold, recipe, base, hands_free=True) for fold in folds]
        jobs += [partial(try_impostors, fold, i, recipe, base) for i, fold in enumerate(folds)]
        (bank, stopped), *tried = _run(
            [partial(fit, clips, recipe, base), *jobs], options.jobs, progress
        )
        bank = replace(bank, columns=columns)
        if not tried:
            return Training(bank, stopped)
        trials = _pooled(tried)
        single = calibrate(trials.single, trials.single_impostors, bank.single)
        prior = bank.hands_free if base else single
        hands_free = calibrate(trials.hands_free, trials.hands_free_impostors, prior)
    hands_free_threshold = threshold_for_streams(len(bank.words))
    if len(trials.sentences) >= _ENOUGH_SENTENCES:
        hands_free_threshold = threshold_for_sentences(
            trials.hands_free, hands_free, hands_free_threshold
        )
    # Adding to a bank tests only the new takes' words, and a lone word cannot be mistaken.
    measured = len(bank.words) > 1 and set(bank.words) <= {clip.word for clip in clips}
    bank = replace(
        bank,
        single=single,
        hands_free=hands_free,
        threshold=choose_threshold(trials.single, single),
        hands_free_threshold=hands_free_threshold,
        accuracy=_accuracy(trials) if measured else None,
        held_out=folds[0].held_out if measured else None,
    )
    return Training(bank, stopped, _look_alikes(trials.guesses))


def _recipe(options: TrainingOptions) -> Recipe:
    if options.model not in ("paced", "paper"):
        raise LipdriftError(f"the model must be paced or paper, not {options.model!r}")
    if options.features not in ("contour+intensity", "contour"):
        raise LipdriftError(
            f"features must be contour+intensity or contour, not {options.features!r}"
        )
    if options.seed < 0 or not options.jobs:
        raise LipdriftError("the seed may not be negative, nor jobs 0")
    shared = {name: value for name, value in vars(options).items() if hasattr(Recipe, name)}
    return Recipe(**shared, tuning_steps=0 if options.quick else Recipe.tuning_steps)


def _as_kind_of(base: Bank, takes: Sequence[Take]) -> list[Take]:
    """Exported measurements come back as plain matrices, and are the bank's kind all the same."""
    recordings = {take.recording: replace(take.recording, kind=base.kind) for take in takes}
    return [replace(take, recording=recordings[take.recording]) for take in takes]


def _adjust(recipe: Recipe, takes: Sequence[Take], folds: Sequence[Fold], jobs: int) -> Recipe:
    """Choose the settings that only the data can decide."""
    if shared_parts(spell(take.word) for take in takes):
        # Labels such as "phrase 1" and "phrase 2" share a part that nobody says.
        recipe = _choose([recipe, replace(recipe, shared_prior=0)], folds, jobs, _CLEAR_LEAD)
    if takes[0].recording.kind == "vector":
        # The level of a user's own features may matter, or just their change.
        recipe = _choose([replace(recipe, retention=r) for r in (1.0, 0.8, 0.0)], folds, jobs)
    return recipe


def _choose(
    candidates: Sequence[Recipe], folds: Sequence[Fold], jobs: int, head_start: float = 0.0
) -> Recipe:
    """The most accurate candidate, where the first has a head start."""
    work = [
        partial(try_fold, fold, replace(candidate, tuning_steps=0), None, hands_free=False)
        for candidate in candidates
        for fold in folds
    ]
    tried = _run(work, jobs)
    scores = [
        _accuracy(_pooled(tried[i : i + len(folds)])) for i in range(0, len(work), len(folds))
    ]
    scores[0] += head_start
    return candidates[scores.index(max(scores))]


def _run(
    work: Sequence[Callable[[], Any]], jobs: int, progress: Callable[[int, int], None] | None = None
) -> list[Any]:
    parallel = joblib.Parallel(jobs, prefer="threads", return_as="generator")
    results = []
    for result in parallel(joblib.delayed(_on_one_thread)(job) for job in work):
        results.append(result)
        if progress:
            progress(len(results), len(work))
    return results


def _on_one_thread(job: Callable[[], Any]) -> Any:
    with threadpool_limits(1):
        return job()


def _pooled(tried: Sequence[Trials]) -> Trials:
    pooled = Trials()
    for trials in tried:
        pooled.extend(trials)
    return pooled


def _accuracy(trials: Trials) -> float:
    return sum(said == heard for said, heard in trials.guesses) / len(trials.guesses)


def _look_alikes(guesses: Sequence[tuple[str, str]]) -> tuple[tuple[str, str, float], ...]:
    tried = Counter(said for said, _ in guesses)
    mistaken = Counter(tuple(sorted(guess)) for guess in guesses if guess[0] != guess[1])
    pairs = [(a, b, count / (tried[a] + tried[b])) for (a, b), count in mistaken.items()]
    alike = [pair for pair in pairs if pair[2] >= LOOK_ALIKE_SHARE]
    return tuple(sorted(alike, key=lambda pair: (-pair[2], pair)))
