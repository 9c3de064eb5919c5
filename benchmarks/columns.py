"""The columns of the accuracy tables: for each, how it recognises a task's test takes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.baselines import BASELINES, featurise, rights
from benchmarks.tasks import Fold
from lipdrift.bank import Bank
from lipdrift.features.kinds import layout_of
from lipdrift.measurements import Kind
from lipdrift.numeric.arrays import Ints
from lipdrift_training import Take, TrainingOptions, evaluate, train
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import prepare, with_one_layout
from lipdrift_training.training import recipe_for

FEATURE_SETS = ("lip-model+shape", "contour+intensity", "contour")
OPTIONS = {
    "lipdrift": TrainingOptions(),
    "frozen": TrainingOptions(),
    **{name: TrainingOptions(features=name) for name in FEATURE_SETS},
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-tuning": {"tuning_steps": 0},
    "no-symmetry": {"symmetric": False},
    "no-running-mean": {"memory": 0.0},
    "no-margin": {"margins": (0, 0)},
    "no-pooled-prior": {"prior": 1e-3},  # a unit that no tick reaches needs some prior
    "no-ridge": {"ridge": 0.0},
    "no-leak": {"retention": 0.0},
}
_UNABLATED = "everything"
_ONLY_FOR = {
    **{name: {"lips"} for name in FEATURE_SETS},
    "no-running-mean": {"lips"},
    "no-symmetry": {"lips", "mouth"},
}


def run_columns(
    folds: Sequence[Fold],
    columns: Sequence[str],
    practice: Sequence[Fold] = (),
    *,
    final_fit: bool = False,
) -> Iterator[tuple[str, Ints]]:
    """Each column that applies to the task, with 1 for each test take that it gets right.

    A column of the ablation has the change from a fit with every idea: -1, 0 or 1.

    With `final_fit`, video is trained by the last of the fits that `train` makes. The others only
    calibrate confidences, which never reorders words. For vectors they choose a setting too, so
    vectors always go through `train`.
    """
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    kind, groups = _trained_as(with_one_layout(folds[0].train)), None

    @cache
    def product(column: str) -> Ints:
        shortened = final_fit and kind != "vector"
        return np.concatenate([_rights(column, fold, shortened) for fold in folds])

    for column in columns:
        if kind not in _ONLY_FOR.get(column, {kind}):
            continue
        with threadpool_limits(1):
            if column in BASELINES:
                groups = groups or featurise(folds, practice)
                found = rights(BASELINES[column], groups).astype(int)
            else:
                found = product(column) - (product(_UNABLATED) if column in ABLATIONS else 0)
        yield column, found


def train_column(column: str, takes: Sequence[Take], *, final_fit: bool) -> Bank:
    """The bank of one of OPTIONS or ABLATIONS."""
    options = OPTIONS.get(column, TrainingOptions())
    takes = with_one_layout(takes)
    recipe = recipe_for(_trained_as(takes), options)
    if column not in OPTIONS:  # the search's tuning changes no take's best word
        return fit(prepare(takes), replace(recipe, search_steps=0, **ABLATIONS.get(column, {})))[0]
    if final_fit:
        with threadpool_limits(1):  # as in `train`: more threads order their sums differently
            return fit(prepare(takes), recipe)[0]
    return train(takes, options).bank


def freeze(take: Take) -> Take:
    """The take with its first frame held throughout, which leaves only posture and length."""
    recording, own = take.recording, replace(take, context=False).own_frames()
    faces = np.flatnonzero(recording.seen)
    first = faces[min(recording.times[faces].searchsorted(own.times[0]), len(faces) - 1)]
    values = np.tile(recording.values[first], (len(own), 1))
    return replace(take, recording=replace(own, values=values, seen=np.ones(len(own), bool)))


def _trained_as(takes: Sequence[Take]) -> Kind:
    return layout_of(takes[0].recording.kind, takes[0].recording.width).trained_as


def _rights(column: str, fold: Fold, final_fit: bool) -> list[int]:
    taught, tested = ([*map(freeze, part)] for part in fold) if column == "frozen" else fold
    bank = train_column(column, taught, final_fit=final_fit)
    return [int(outcome.right) for outcome in evaluate(bank, tested).outcomes]
