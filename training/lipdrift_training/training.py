"""Training a bank: choose settings, fit, and calibrate by cross-validation."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from lipdrift.bank import Bank
from lipdrift.bank.contents import HeldOut
from lipdrift.errors import LipdriftError
from lipdrift.features.kinds import KINDS, Features, layout_of
from lipdrift.language.words import BACKGROUND, merge_spellings
from lipdrift.measurements import LIPS_WIDTH, Kind, Measurements
from lipdrift.models.protocol import ModelName
from lipdrift_training.calibration.confidences import calibrated, outcomes
from lipdrift_training.calibration.folds import Fold, split
from lipdrift_training.calibration.trials import Trials, try_fold, try_impostors
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import WordClip, prepare, wastes_tracking, with_one_layout
from lipdrift_training.fitting.paced.pooling import shared_parts
from lipdrift_training.fitting.quiet_ends import has_moving_end, is_cropped_series
from lipdrift_training.fitting.recipe import RECIPES, WITHOUT_LIP_MODEL, Recipe
from lipdrift_training.takes import Take, check_takes, in_order_of, suited_to

LOOK_ALIKE_SHARE = 0.15
"""Two words look alike if this share of their takes is confused: one in six, from three each."""
_CLEAR_LEAD = 0.04  # of accuracy: about one take of the 30 that a usual lesson holds out
# On the training rows of three sets of sensors, one fold heard fewer words, and five about as many.
_QUICK_FOLDS = 2
_UNTRACKED = (
    "some takes were saved without tracked lips, so this bank fails if the mouth moves in the "
    "picture: remove them, and teach them again from video"
)
_NO_PAUSES = (
    "the lips keep moving before or after most takes, so this bank does not need pauses around "
    "a command, and may hear one inside talk"
)


@dataclass(frozen=True)
class TrainingOptions:
    """What a user may choose.

    Attributes:
        model: `paced`, or `paper` for section 9.3.3's recipe.
        features: What to read of a face. `lip-model` adds that model's outputs to the paper's 62
            features, `contour+intensity`. `contour` leaves out the grey levels, and
            `lip-model+shape` reads only the model and the mouth's shape.
        quick: Skip all tuning, and any cross-validation that the confidences do not need.
        seed: The same takes and seed give the same bank, whatever `jobs` is.
        jobs: How many fits run at once; -1 for one on each core.
        threshold: The least confidence that the bank accepts. None sets it by false accepts.
        hidden: The paper's model: hidden units.
        samples: The paper's model: hidden paths for each take.
        alpha: The paper's model: the precision of the prior.
    """

    model: ModelName = "paced"
    features: Features = "lip-model"
    quick: bool = False
    seed: int = 0
    jobs: int = 1
    hidden: int = Recipe.hidden
    samples: int = Recipe.samples
    alpha: float = Recipe.alpha
    threshold: float | None = None


@dataclass(frozen=True)
class Training:
    """A bank, and what training found.

    Attributes:
        bank: The bank.
        stopped: Why training stopped.
        look_alikes: Pairs of words, with the share of their held-out takes taken for the other.
        warnings: What the user should be told, a sentence each. Training logs nothing.
    """

    bank: Bank
    stopped: str
    look_alikes: tuple[tuple[str, str, float], ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def accuracy(self) -> float | None:
        """The cross-validated accuracy, or None if it could not be measured for the whole bank."""
        return self.bank.accuracy

    @property
    def heard(self) -> float | None:
        """The share of held-out takes that were right, and accepted at the first try."""
        return self.bank.heard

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
    words: Sequence[str] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Training:
    """Fit a network to each word of `takes`.

    Args:
        takes: At least one for each word, and any number labelled `_background`.
        options: The defaults suit every task that has been measured.
        base: A bank to add words to, or to adapt to these takes. Its own data is not needed.
        words: Spellings to keep as they are. Otherwise `stop`, `Stop` and `stop.` are one word.
        progress: Called with the fits that are done and their total.
    """
    options = options or TrainingOptions()
    _check(options)
    check_takes(takes)
    kept = [*(base.words if base else ()), *words]
    spellings, warnings = merge_spellings([take.word for take in takes], kept)
    takes = [replace(take, word=spellings[take.word]) for take in takes]
    if not takes or not (base or set(spellings.values()) - {BACKGROUND}):
        raise LipdriftError("there are no takes of any word to train on")
    named = (take.recording.columns for take in takes if take.recording.columns)
    columns = (base.columns if base else ()) or next(named, ())
    takes = in_order_of(columns, takes)
    if base:
        takes = _as_kind_of(base, suited_to(base, takes))
        base = replace(base, accuracy=None, heard=None, held_out=None)  # those were of other takes
    elif wastes_tracking(takes):
        warnings += (_UNTRACKED,)
    takes = with_one_layout(takes, base.width if base else None)
    kind = layout_of(takes[0].recording.kind, takes[0].recording.width).trained_as
    recipe = recipe_for(kind, options)
    if options.features not in (TrainingOptions.features, *KINDS[kind].choices):
        warnings += (f"features={options.features} is for whole faces, not for {kind} data",)
    # More BLAS threads would change the order of sums, and with it the bank's last digits.
    with threadpool_limits(1):
        clips = prepare(takes)
        folds = split(clips)
        if folds and not (base or options.quick) and recipe.model == "paced":
            recipe = _adjust(recipe, clips, folds, options.jobs)
        elif any(map(has_moving_end, clips)):  # nothing can show that those ends do not matter
            recipe = replace(recipe, crop=False)
        ((bank, stopped),) = _run([partial(fit, clips, recipe, base)], options.jobs)
        own_calibration = not base and not _default_calibration_serves(bank, recipe, clips)
        if options.quick:  # a bank that lacked the calibration it needs might accept no word
            folds = folds[:_QUICK_FOLDS] if own_calibration else []
        work = [partial(try_fold, fold, recipe, base, hands_free=own_calibration) for fold in folds]
        if own_calibration:
            work += [partial(try_impostors, fold, turn, recipe) for turn, fold in enumerate(folds)]
        trials = Trials.pooled(_run(work, options.jobs, progress))
        if own_calibration and trials.guesses:
            bank = calibrated(bank, trials)
    bank = replace(bank, columns=columns)
    if options.threshold is not None:
        bank = bank.with_threshold(options.threshold)
    if recipe.pauses and not (base or bank.pauses):
        warnings += (_NO_PAUSES,)
    # A figure that leaves out some words would mislead, and a lone word cannot be mistaken.
    measured = len(bank.words) > 1 and set(bank.words) <= _tested_words(folds)
    if measured and trials.guesses and not options.quick:
        bank = with_figures(bank, trials, folds[0].held_out)
    return Training(bank, stopped, _look_alikes(trials.guesses), warnings)


def with_figures(bank: Bank, trials: Trials, held_out: HeldOut) -> Bank:
    """The bank with the accuracy of the trials, and the share of them that it would hear."""
    confidences, right = outcomes(trials.single, bank.single)
    heard = float(np.mean(right & (confidences >= bank.threshold)))
    return replace(bank, accuracy=trials.accuracy, heard=heard, held_out=held_out)


def warm_up() -> None:
    """Compile the kernels that training on a face needs, by training on a little noise."""
    words = "abcdefghijk" * 2  # tuning has a further kernel for over ten words
    noise = np.random.default_rng(0).normal(0, 0.01, (len(words), 12, LIPS_WIDTH))
    recordings = (Measurements.from_matrix(frames, kind="lips") for frames in noise)
    train([Take(word, one, 0.1, 0.3) for word, one in zip(words, recordings, strict=True)])


def recipe_for(kind: Kind, options: TrainingOptions) -> Recipe:
    """The recipe for a kind of measurement, with what the user has chosen."""
    chosen = {name: value for name, value in vars(options).items() if hasattr(Recipe, name)}
    if options.features not in KINDS[kind].choices:
        del chosen["features"]
    elif not options.features.startswith("lip-model"):
        chosen |= WITHOUT_LIP_MODEL
    if options.quick:
        chosen["tuning_steps"] = 0
    if options.model == "paper":  # it has no model of rest, so it must learn the takes' own
        chosen["crop"] = False
    return replace(RECIPES[kind], **chosen)


def _check(options: TrainingOptions) -> None:
    for name, choices in ("model", get_args(ModelName)), ("features", get_args(Features)):
        if (chosen := getattr(options, name)) not in choices:
            raise LipdriftError(f"the {name} must be {' or '.join(choices)}, not {chosen!r}")
    if options.seed < 0 or not options.jobs:
        raise LipdriftError("the seed may not be negative, nor jobs 0")
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        raise LipdriftError(f"the threshold must be from 0 to 1, not {options.threshold}")


def _default_calibration_serves(bank: Bank, recipe: Recipe, clips: Sequence[WordClip]) -> bool:
    """Whether the bank is like those that the default was fitted to: a few takes of commands.

    Its own few trials would do no better. After a refresh they would do worse, because a held-out
    sitting makes impostors look easier to refuse than they will be.
    """
    few = recipe.are_few([clip.word for clip in clips if clip.word != BACKGROUND])
    # Labelled words without pauses were cut from talk, which the bank must learn to refuse.
    commands = bank.pauses or (recipe.pauses and not any(clip.labelled for clip in clips))
    return bank.model == "paced" and few and bool(commands)


def _tested_words(folds: Sequence[Fold]) -> set[str]:
    """The words that some fold both teaches and holds out."""
    return {
        word
        for fold in folds
        for word in {clip.word for clip in fold.kept} & {clip.word for clip in fold.held}
    }


def _as_kind_of(base: Bank, takes: Sequence[Take]) -> list[Take]:
    """Exported measurements come back as plain matrices, and are the bank's kind all the same."""
    recordings = {take.recording: replace(take.recording, kind=base.kind) for take in takes}
    return [replace(take, recording=recordings[take.recording]) for take in takes]


def _adjust(recipe: Recipe, clips: Sequence[WordClip], folds: Sequence[Fold], jobs: int) -> Recipe:
    """Choose the settings that only the data can decide."""
    if shared_parts(clip.word for clip in clips):
        # Labels such as "phrase 1" and "phrase 2" share a part that nobody says.
        recipe = _choose([recipe, replace(recipe, shared_prior=0)], folds, jobs, _CLEAR_LEAD)
    if recipe.other_retentions:
        others = (replace(recipe, retention=value) for value in recipe.other_retentions)
        recipe = _choose([recipe, *others], folds, jobs)
    if any(map(is_cropped_series, clips)):  # its quiet part may be what tells a series' class
        # The first wins a tie, and an end that moves is cut off only if that does better.
        crops = (False, True) if any(map(has_moving_end, clips)) else (True, False)
        recipe = _choose([replace(recipe, crop=crop) for crop in crops], folds, jobs)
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
        Trials.pooled(tried[i : i + len(folds)]).accuracy for i in range(0, len(work), len(folds))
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


def _look_alikes(guesses: Sequence[tuple[str, str]]) -> tuple[tuple[str, str, float], ...]:
    tried = Counter(said for said, _ in guesses)
    mistaken = Counter(tuple(sorted(guess)) for guess in guesses if guess[0] != guess[1])
    pairs = [(a, b, count / (tried[a] + tried[b])) for (a, b), count in mistaken.items()]
    alike = [pair for pair in pairs if pair[2] >= LOOK_ALIKE_SHARE]
    return tuple(sorted(alike, key=lambda pair: (-pair[2], pair)))
