"""The baselines, on the product's own features, with settings chosen on training rows.

Settings are searched one at a time, on the splits that the product's cross-validation would use.
Where no fold tests a take that another trains on, all folds share one search. Otherwise each has
its own. With one take of each word nothing can be held out, and the first settings stand: they
were the best for MIRACL's take 1 against its takes 2-5, which no such task tests.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from benchmarks import markov, warping
from benchmarks.tasks import Fold
from lipdrift.arrays import Floats, Ints
from lipdrift_training.calibration.folds import split
from lipdrift_training.fitting.clips import Clip, prepare
from lipdrift_training.fitting.components import fit_front_end
from lipdrift_training.fitting.examples import cut
from lipdrift_training.fitting.recipe import Recipe

_ENOUGH_HELD_TICKS = 6_000
_PASSES = 2


class Baseline(NamedTuple):
    """A recogniser, called with training takes, their labels, test takes and its settings.

    Attributes:
        recognise: Gives the answers that count.
        rehearse: Gives those by which settings are chosen.
        choices: The values to try for each setting. All baselines also try per-take centring.
    """

    recognise: Callable[..., Ints]
    rehearse: Callable[..., Ints]
    choices: Mapping[str, Sequence[Any]]


BASELINES = {
    "dtw": Baseline(
        warping.nearest_neighbour, warping.nearest_neighbour, {"equalised": (False, True)}
    ),
    "hmm": Baseline(
        markov.with_hmmlearn,
        markov.diagonal,
        {"floor": (1.0, 0.05, 0.3, 0.6), "states": (3, 5, 8, 12, 20)},
    ),
    "ar-hmm": Baseline(
        markov.autoregressive,
        markov.autoregressive,
        {"floor": (1.0, 0.0, 0.2, 3.0), "states": (5, 3, 8, 12, 20), "shrinkage": (0.03, 0.3, 0.7)},
    ),
}


class Problem(NamedTuple):
    """Features with their labels. Each take starts with the tick before its first."""

    train: list[Floats]
    labels: Ints
    test: list[Floats]
    answers: Ints

    def centred(self) -> "Problem":
        """The same, with each take's mean taken from its components, though not from its deltas."""
        return self._replace(train=[*map(_centre, self.train)], test=[*map(_centre, self.test)])

    def right(self, recognise: Callable[..., Ints], settings: Mapping[str, Any]) -> int:
        """How many test takes a recogniser gets right."""
        own = dict(settings)
        train, labels, test, answers = self.centred() if own.pop("centred") else self
        return int((recognise(train, labels, test, **own) == answers).sum())


class Featured(NamedTuple):
    """A fold, as features.

    Attributes:
        problem: The fold itself.
        rehearsals: Splits of its training takes alone.
    """

    problem: Problem
    rehearsals: list[Problem]


def featurise(folds: Sequence[Fold]) -> list[list[Featured]]:
    """The folds' features, in groups that may share their settings."""
    trained = {take: None for fold in folds for take in fold.train}
    tested = {take: None for fold in folds for take in fold.test}
    takes = list(trained | tested)
    clips = dict(zip(takes, prepare(takes), strict=True))
    featured = [_featurise(*([clips[take] for take in part] for part in fold)) for fold in folds]
    return [featured] if trained.keys().isdisjoint(tested) else [[fold] for fold in featured]


def count_right(baseline: Baseline, groups: Sequence[Sequence[Featured]]) -> int:
    """How many test takes the baseline gets right, once it is tuned."""
    right = 0
    for group in groups:
        settings = choose(baseline, [problem for fold in group for problem in fold.rehearsals])
        right += sum(fold.problem.right(baseline.recognise, settings) for fold in group)
    return right


def choose(baseline: Baseline, rehearsals: Sequence[Problem]) -> dict[str, Any]:
    """The settings that coordinate search finds. A tie goes to the earlier value."""

    @cache
    def merit(**settings: Any) -> int:
        return sum(problem.right(baseline.rehearse, settings) for problem in rehearsals)

    choices = {"centred": (False, True), **baseline.choices}
    best = {name: values[0] for name, values in choices.items()}
    for name, values in [*choices.items()] * _PASSES:
        best = max((best | {name: value} for value in values), key=lambda tried: merit(**tried))
    return best


def _featurise(train: list[Clip], test: list[Clip]) -> Featured:
    recipe, words = Recipe(), sorted({clip.word for clip in train + test})
    front_end = fit_front_end(train, recipe)
    features = dict(
        zip(train + test, cut(train + test, front_end, recipe.margin).takes, strict=True)
    )

    def labelled(clips: Sequence[Clip]) -> tuple[list[Floats], Ints]:
        return [features[clip] for clip in clips], np.array([words.index(c.word) for c in clips])

    rehearsals: list[Problem] = []
    for kept, held in split(train):
        if sum(len(take) for done in rehearsals for take in done.test) < _ENOUGH_HELD_TICKS:
            rehearsals.append(Problem(*labelled(kept), *labelled(held)))
    return Featured(Problem(*labelled(train), *labelled(test)), rehearsals)


def _centre(take: Floats) -> Floats:
    half, centred = take.shape[1] // 2, take.copy()
    centred[:, :half] -= take[1:, :half].sum(axis=0) / (len(take) - 1)
    return centred
