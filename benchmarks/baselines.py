"""The baselines, on the product's own features, with settings chosen on training rows.

Settings are searched one at a time, on the splits that the product's cross-validation would use.
If a task tests the several speakers that it trains on, takes are held out and not people.
Where no fold tests a take that another trains on, all folds share one search. Otherwise each has
its own. A task with one take of each word can hold nothing out, and brings folds to practise on.
"""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks import markov, paper, warping
from benchmarks.tasks import Fold
from lipdrift.features.front_end import FrontEnd
from lipdrift.numeric.arrays import Bools, Floats, Ints
from lipdrift_training.calibration.folds import FOLDS, split
from lipdrift_training.fitting.clips import WordClip, prepare, with_one_layout
from lipdrift_training.fitting.components import blocks, fit_front_end
from lipdrift_training.fitting.examples import cut
from lipdrift_training.fitting.recipe import RECIPES, Recipe

_ENOUGH_HELD_TICKS = 6_000  # about 500 takes, which tell settings two points apart
_PASSES = 2
_IMPERSONAL = "no grey levels"


class Baseline(NamedTuple):
    """A recogniser, called with training takes, their labels, test takes and its settings.

    Attributes:
        recognise: Gives (test takes, words) the scores that count. The highest names the word.
        rehearse: Gives those by which settings are chosen.
        choices: The values to try for each setting, from the first. All baselines also try each
            `Problem.view`.
    """

    recognise: Callable[..., Floats]
    rehearse: Callable[..., Floats]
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

    A tick holds the front end's components, and then their deltas. `subsets` names some choices
    among the components.
    """

    train: list[Floats]
    labels: Ints
    test: list[Floats]
    answers: Ints
    subsets: Mapping[str, Ints]

    def view(self, subset: str, *, centred: bool) -> "Problem":
        """A subset of the components with their deltas, perhaps less each take's mean."""
        chosen = self.subsets[subset]
        columns, count = np.append(chosen, self.train[0].shape[1] // 2 + chosen), len(chosen)

        def seen(take: Floats) -> Floats:
            kept = take.take(columns, axis=1)
            if centred:
                kept[:, :count] -= kept[1:, :count].sum(axis=0) / (len(take) - 1)
            return kept

        return self._replace(train=[*map(seen, self.train)], test=[*map(seen, self.test)])

    def rights(self, recognise: Callable[..., Floats], settings: Mapping[str, Any]) -> Bools:
        """(test takes,) whether a recogniser gets each right."""
        own = dict(settings)
        train, labels, test, answers, _ = self.view(own.pop("kept"), centred=own.pop("centred"))
        best = recognise(train, labels, test, **own).argmax(axis=1)
        return np.asarray(np.unique(labels)[best] == answers)


class Group(NamedTuple):
    """Folds that share their settings, as features.

    Attributes:
        problems: The folds themselves.
        rehearsals: What the settings are chosen on. No take of these is tested.
        kept: The names of the subsets that they may choose from.
    """

    problems: list[Problem]
    rehearsals: list[Problem]
    kept: Sequence[str]


def featurise(folds: Sequence[Fold], practice: Sequence[Fold] = ()) -> list[Group]:
    """The folds' features, in their order. `practice` stands in for splits of their training."""
    tested = {take for fold in folds for take in fold.test}
    takes = list(dict.fromkeys(t for fold in [*folds, *practice] for part in fold for t in part))
    clips = dict(zip(takes, prepare(with_one_layout(takes)), strict=True))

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
            groups[0].kept,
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
    """The settings that get the most rehearsed takes right."""

    @cache
    def merit(**settings: Any) -> int:
        return sum(int(one.rights(baseline.rehearse, settings).sum()) for one in group.rehearsals)

    return search(baseline, group.kept, merit)


def search(baseline: Baseline, kept: Sequence[str], merit: Callable[..., float]) -> dict[str, Any]:
    """Coordinate search for the settings of highest merit. A tie goes to the earlier value."""
    choices = {**baseline.choices, "centred": (False, True), "kept": kept}
    best = {name: values[0] for name, values in choices.items()}
    for name, values in [*choices.items()] * _PASSES:
        best = max((best | {name: value} for value in values), key=lambda tried: merit(**tried))
    return best


def _featurise(train: list[WordClip], test: list[WordClip]) -> Group:
    recipe = RECIPES[train[0].track.layout.trained_as]
    words = sorted({clip.word for clip in train + test})
    margin = recipe.margins[not recipe.are_few([clip.word for clip in train])]
    recipe = replace(recipe, margins=(margin, margin))  # the test takes must not count as taught
    front_end = fit_front_end(train, recipe)
    features = dict(zip(train + test, cut(train + test, front_end, recipe).takes, strict=True))
    subsets = _subsets(front_end, recipe)

    def problem(*parts: Sequence[WordClip]) -> Problem:
        (kept, labels), (held, answers) = (
            ([features[clip] for clip in part], np.array([words.index(c.word) for c in part]))
            for part in parts
        )
        return Problem(kept, labels, held, answers, subsets)

    taught, tested = ({clip.speaker for clip in part} for part in (train, test))
    known = len(taught) > 1 and tested <= taught
    rehearsals: list[Problem] = []
    for kept, held in _by_repetition(train) if known else (fold[:2] for fold in split(train)):
        if sum(len(take) for done in rehearsals for take in done.test) < _ENOUGH_HELD_TICKS:
            rehearsals.append(problem(kept, held))
    # Rehearsals on one speaker cannot show what fails on a stranger, so that is left out unasked.
    blind = len(taught) == 1 and taught.isdisjoint(tested) and _IMPERSONAL in subsets
    return Group([problem(train, test)], rehearsals, [_IMPERSONAL] if blind else [*subsets])


def _by_repetition(clips: Sequence[WordClip]) -> list[tuple[list[WordClip], list[WordClip]]]:
    """Splits that hold out each speaker's first, second and later takes of each word in turn."""
    counts, turns = Counter[tuple[str, str]](), {}
    for clip in clips:
        turns[clip] = counts[clip.speaker, clip.word] % FOLDS
        counts[clip.speaker, clip.word] += 1
    return [
        ([c for c in clips if turns[c] != turn], [c for c in clips if turns[c] == turn])
        for turn in sorted(set(turns.values()))
    ]


def _subsets(front_end: FrontEnd, recipe: Recipe) -> dict[str, Ints]:
    """Distinct choices among the components. Only principal ones have an order to be cut short."""
    block, personal = (both[: front_end.components] for both in blocks(front_end, recipe))
    index = np.arange(front_end.components)
    rank, size = index - block.searchsorted(block), np.bincount(block)[block]
    modelled = index >= len(front_end.projection)
    masks = {
        "all": index >= 0,
        "half": modelled | (rank < np.maximum(np.round(size / 2), 1)),
        "a quarter": modelled | (rank < np.maximum(np.round(size / 4), 1)),
        _IMPERSONAL: ~personal,
        "the lip model": modelled,
    }
    return {
        name: np.flatnonzero(mask)
        for name, mask in masks.items()
        if name == "all" or 0 < mask.sum() < len(mask)
    }
