"""The columns of the accuracy tables: for each, how it recognises a task's test takes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.baselines import BASELINES, count_right, featurise
from benchmarks.tasks import Fold
from lipdrift.bank import Bank
from lipdrift_training import Take, TrainingOptions, evaluate, train
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.recipe import Recipe

OPTIONS = {
    "lipdrift": TrainingOptions(),
    "paper": TrainingOptions(model="paper", quick=True),  # the rest would only calibrate it
    "frozen": TrainingOptions(),
    "contour": TrainingOptions(features="contour"),
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "everything": {},
    "no-tuning": {"tuning_steps": 0},
    "no-symmetry": {"symmetric": False},
    "no-running-mean": {"memory": 0.0},
    "no-margin": {"margin": 0},
    "no-pooled-prior": {"prior": 1e-3},  # a unit that no tick reaches needs some prior
    "no-ridge": {"ridge": 0.0},
    "no-leak": {"retention": 0.0},
}
_ONLY_FOR = {"contour": {"lips"}, "no-running-mean": {"lips"}, "no-symmetry": {"lips", "mouth"}}


def run_columns(
    folds: Sequence[Fold], columns: Sequence[str], *, final_fit: bool = False
) -> Iterator[tuple[str, int]]:
    """Each column that applies to the task, with how many test takes it gets right.

    With `final_fit`, video is trained by the last of the fits that `train` makes. The others only
    calibrate confidences, which never reorders words. For vectors they choose a setting too, so
    vectors always go through `train`.
    """
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    kind, featured = folds[0].train[0].recording.kind, None
    for column in columns:
        if kind not in _ONLY_FOR.get(column, {kind}):
            continue
        with threadpool_limits(1):
            if column in BASELINES:
                featured = featured or featurise(folds)
                right = count_right(BASELINES[column], featured)
            else:
                right = sum(_right(column, fold, final_fit and kind != "vector") for fold in folds)
        yield column, right


def train_column(column: str, takes: Sequence[Take], *, final_fit: bool) -> Bank:
    """The bank of one of OPTIONS or ABLATIONS."""
    if column in ABLATIONS:  # the search's tuning changes no take's best word
        return fit(prepare(takes), Recipe(search_steps=0, **ABLATIONS[column]))[0]
    options = OPTIONS[column]
    if final_fit and not options.quick:
        with threadpool_limits(1):  # as in `train`: more threads order their sums differently
            return fit(prepare(takes), Recipe(features=options.features))[0]
    return train(takes, options).bank


def freeze(take: Take) -> Take:
    """The take with its first frame held throughout, which leaves only posture and length."""
    recording, own = take.recording, replace(take, context=False).own_frames()
    faces = np.flatnonzero(recording.seen)
    first = faces[min(recording.times[faces].searchsorted(own.times[0]), len(faces) - 1)]
    values = np.tile(recording.values[first], (len(own), 1))
    return replace(take, recording=replace(own, values=values, seen=np.ones(len(own), bool)))


def _right(column: str, fold: Fold, final_fit: bool) -> int:
    taught, tested = ([*map(freeze, part)] for part in fold) if column == "frozen" else fold
    bank = train_column(column, taught, final_fit=final_fit)
    return sum(outcome.right for outcome in evaluate(bank, tested).outcomes)
