"""The baselines, on the product's own features, with settings chosen on training rows.

Settings are searched one at a time, on the splits that the product's cross-validation would use.
Where no fold tests a take that another trains on, all folds share one search. Otherwise each has
its own. A task with one take of each word can hold nothing out, and brings folds to practise on.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks import markov, paper, warping
from benchmarks.tasks import Fold
from lipdrift.arrays import Bools, Floats, Ints
from lipdrift_training.calibration.folds import split
from lipdrift_training.fitting.clips import Clip, prepare
from lipdrift_training.fitting.components import fit_front_end
from lipdrift_training.fitting.examples import cut
from lipdrift_training.fitting.recipe import RECIPES, Recipe

_ENOUGH_HELD_TICKS = 6_000  # about 500 takes, which tell settings two points apart
_PASSES = 2
_VIEWS: Mapping[str, Sequence[Any]] = {"centred": (False, True), "share": (1.0, 0.5, 0.25)}


class Baseline(NamedTuple):
    """A recogniser, called with training takes, their labels, test takes and its settings.

    Attributes:
        recognise: Gives the answers that count.
        rehearse: Gives those by which settings are chosen.
        choices: The values to try for each setting, from the first. All baselines also try each
            `Problem.view`.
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
        {"floor": (1.0, 0.05, 0.3, 3.0), "pooled": (True, False), "states": (5, 3, 8, 12, 20)},
    ),
    "ar-hmm": Baseline(
        markov.autoregressive,
        markov.autoregressive,
        {"floor": (1.0, 0.0, 0.2, 3.0), "states": (5, 3, 8, 12, 20), "shrinkage": (0.03, 0.3, 0.7)},
    ),
    "paper": Baseline(
        partial(paper.recognise, hidden=Recipe.hidden),
        partial(paper.recognise, hidden=0),  # which is solved exactly, in a tenth of the time
        {"alpha": (0.01, 1e-4, 1e-3, 0.1, 1.0), "deltas": (True, False)},
    ),
}


class Problem(NamedTuple):
    """Features with their labels. Each take starts with the tick before its first.

    A tick holds the front end's components, and then their deltas.
    """

    train: list[Floats]
    labels: Ints
    test: list[Floats]
    answers: Ints

    def view(self, *, centred: bool, share: float) -> "Problem":
        """The leading `share` of the components and their deltas, perhaps less each take's mean."""
        half = self.train[0].shape[1] // 2
        count = max(round(share * half), 1)

        def seen(take: Floats) -> Floats:
            kept = np.hstack([take[:, :count], take[:, half : half + count]])
            if centred:
                kept[:, :count] -= kept[1:, :count].sum(axis=0) / (len(take) - 1)
            return kept

        return self._replace(train=[*map(seen, self.train)], test=[*map(seen, self.test)])

    def rights(self, recognise: Callable[..., Ints], settings: Mapping[str, Any]) -> Bools:
        """(test takes,) whether a recogniser gets each right."""
        own = dict(settings)
        train, labels, test, answers = self.view(**{name: own.pop(name) for name in _VIEWS})
        return np.asarray(recognise(train, labels, test, **own) == answers)


class Group(NamedTuple):
    """Folds that share their settings, as features.

    Attributes:
        problems: The folds themselves.
        rehearsals: What the settings are chosen on. No take of these is tested.
        fixed: The settings that are not searched.
    """

    problems: list[Problem]
    rehearsals: list[Problem]
    fixed: Mapping[str, Any]


def featurise(folds: Sequence[Fold], practice: Sequence[Fold] = ()) -> list[Group]:
    """The folds' features, in their order. `practice` stands in for splits of their training."""
    tested = {take for fold in folds for take in fold.test}
    takes = list(dict.fromkeys(t for fold in [*folds, *practice] for part in fold for t in part))
    clips = dict(zip(takes, prepare(takes), strict=True))

    def alone(fold: Fold) -> Group:
        return _featurise(*([clips[take] for take in part] for part in fold))

    groups = [*map(alone, folds)]
    if any(take in tested for fold in folds for take in fold.train):
        return groups
    rehearsals = [alone(fold).problems[0] for fold in practice]
    return [
        Group(
            [group.problems[0] for group in groups],
            rehearsals or [problem for group in groups for problem in group.rehearsals],
            groups[0].fixed,
        )
    ]


def rights(baseline: Baseline, groups: Sequence[Group]) -> Bools:
    """(test takes,) whether the baseline gets each right, once it is tuned."""
    found = []
    for group in groups:
        settings = choose(baseline, group)
        print(f"  chose {settings}", file=sys.stderr)
        found += [problem.rights(baseline.recognise, settings) for problem in group.problems]
    return np.concatenate(found)


def choose(baseline: Baseline, group: Group) -> dict[str, Any]:
    """The settings that coordinate search finds. A tie goes to the earlier value."""

    @cache
    def merit(**settings: Any) -> int:
        return sum(int(one.rights(baseline.rehearse, settings).sum()) for one in group.rehearsals)

    choices = {**baseline.choices, **_VIEWS} | {name: [one] for name, one in group.fixed.items()}
    best = {name: values[0] for name, values in choices.items()}
    for name, values in [*choices.items()] * _PASSES:
        best = max((best | {name: value} for value in values), key=lambda tried: merit(**tried))
    return best


def _featurise(train: list[Clip], test: list[Clip]) -> Group:
    recipe, words = (
        RECIPES[train[0].track.recording.kind],
        sorted({clip.word for clip in train + test}),
    )
    front_end = fit_front_end(train, recipe)
    features = dict(zip(train + test, cut(train + test, front_end, recipe).takes, strict=True))

    def labelled(clips: Sequence[Clip]) -> tuple[list[Floats], Ints]:
        return [features[clip] for clip in clips], np.array([words.index(c.word) for c in clips])

    rehearsals: list[Problem] = []
    for fold in split(train):
        if sum(len(take) for done in rehearsals for take in done.test) < _ENOUGH_HELD_TICKS:
            rehearsals.append(Problem(*labelled(fold.kept), *labelled(fold.held)))
    taught = {clip.speaker for clip in train}
    fixed: dict[str, Any] = {}
    if len(taught) == 1 and taught.isdisjoint(clip.speaker for clip in test):
        fixed["centred"] = True  # a take's mean is mostly its speaker's, as no rehearsal can show
    if front_end.kind == "vector":
        fixed["share"] = 1.0  # its columns are in no order of importance
    return Group([Problem(*labelled(train), *labelled(test))], rehearsals, fixed)
