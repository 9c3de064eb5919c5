"""Calibration, refusal and adaptation: `python -m benchmarks.confidence`.

Every bank comes from the default `train`, and its impostors are words that it was never shown.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.tasks import DATA, Fold, load_corpus, load_task, select
from lipdrift import Recognizer, Result, StreamOptions
from lipdrift.confidence.thresholds import DecisionSettings
from lipdrift.words import BACKGROUND
from lipdrift_training import TrainingOptions, evaluate, train
from lipdrift_training.evaluation.outcomes import Outcome, reliability

CALIBRATED = "miracl-3", "miracl-unseen", "grid-words"
OPTIONS = TrainingOptions(jobs=-1)


def outcomes_without(fold: Fold, unknown: Sequence[str]) -> tuple[Outcome, ...]:
    """All of a fold's test takes, heard by a bank that lacks some words."""
    bank = train([take for take in fold.train if take.word not in unknown], OPTIONS).bank
    return evaluate(bank, fold.test).outcomes


def calibration_figures(outcomes: Sequence[Outcome]) -> tuple[float, float, float]:
    """The expected calibration error, the Brier score and that of the best constant."""
    confidences, right, taught = np.transpose([(o.confidence, o.right, o.taught) for o in outcomes])
    weights = np.where(
        taught,
        (1 - DecisionSettings.impostor_share) / taught.sum(),
        DecisionSettings.impostor_share / (1 - taught).sum(),
    )
    claimed, found, mass = reliability(confidences, right, weights).T
    constant = weights @ right
    return (
        mass @ abs(claimed - found),
        weights @ (confidences - right) ** 2,
        constant * (1 - constant),
    )


def equal_error_rate(outcomes: Sequence[Outcome]) -> float:
    """The least, over thresholds, of the worse of known words refused and unknown ones accepted."""
    known, unknown = ([o.confidence for o in outcomes if o.taught == t] for t in (True, False))
    thresholds = np.array([*known, *unknown])[:, None]
    return np.maximum((known < thresholds).mean(axis=1), (unknown >= thresholds).mean(axis=1)).min()


def _words(fold: Fold) -> list[str]:
    return sorted({take.word for take in fold.train})


def calibration(data: Path) -> None:
    """Fold j lacks every fourth word in alphabetical order, from word j modulo 4."""
    for task in CALIBRATED:
        outcomes = [
            outcome
            for number, fold in enumerate(load_task(task, data))
            for outcome in outcomes_without(fold, _words(fold)[number % 4 :: 4])
        ]
        error, brier, constant = calibration_figures(outcomes)
        print(
            f"{task}: calibration error {error:.3f} (target: at most 0.05); Brier score "
            f"{brier:.3f}, {1 - brier / constant:.0%} below a constant's (target: at least 25%)"
        )


def refusal(data: Path) -> None:
    """Each MIRACL speaker teaches the first 7 words from takes 1-5, and says all 10."""
    folds = load_task("miracl-5", data)
    outcomes = [outcome for fold in folds for outcome in outcomes_without(fold, _words(fold)[7:])]
    known, unknown = (np.mean([o.accepted for o in outcomes if o.taught == t]) for t in (1, 0))
    print(
        f"Equal error rate {equal_error_rate(outcomes):.1%} (target: at most 6%); accepted at the "
        f"default threshold: {known:.1%} of known words (target: at least 90%), {unknown:.1%} of "
        "unknown ones (target: at most 10%)"
    )


def few_words(data: Path) -> None:
    """One face teaches 3 words from takes 1-3, in 10 ways. Takes 6-10 test them and 4 others.

    Talk, where it is taught, is takes 1-3 of the remaining 3 words under the label `_background`.
    """
    takes = load_corpus(data / "miracl-face")
    early, late = select(takes, "take", range(1, 4)), select(takes, "take", range(6, 11))
    words = sorted({take.word for take in takes})
    for talk in (False, True):
        tries = defaultdict(list)
        for turn in range(len(words)):
            known, other, unknown = np.split(np.roll(words, -turn), [3, 6])
            background = [replace(t, word=BACKGROUND) for t in select(early, "word", other) if talk]
            bank = train(select(early, "word", known) + background, OPTIONS).bank
            for take, threshold in product(select(late, "word", [*known, *unknown]), (None, 0.8)):
                events = Recognizer(bank, StreamOptions(threshold=threshold)).run(take.recording)
                heard = {event.word for event in events if isinstance(event, Result)} - {None}
                taught = take.word in known
                tries[threshold, taught].append(take.word in heard if taught else bool(heard))
        for threshold in (None, 0.8):
            print(
                f"3 words {'with' if talk else 'without'} talk, hands-free, threshold "
                f"{threshold or 'by default'}: {np.mean(tries[threshold, True]):.0%} of known "
                f"words heard, {np.mean(tries[threshold, False]):.0%} of unknown ones accepted"
            )


def adaptation(data: Path) -> None:
    """A bank of 14 MIRACL speakers, with take 1 of the fifteenth, on that speaker's takes 6-10."""
    rights = []
    for others, own in load_task("miracl-unseen", data):
        first, tested = select(own, "take", [1]), select(own, "take", range(6, 11))
        base = train(others, OPTIONS).bank
        banks = train(first, OPTIONS, base=base).bank, train(first, OPTIONS).bank, base
        rights.append([evaluate(bank, tested).accuracy for bank in banks])
    adapted, alone, unadapted = np.mean(rights, axis=0)
    print(
        f"Adapted with one take: {adapted:.1%} (target: 88%); that take alone {alone:.1%}; "
        f"the 14 speakers alone {unadapted:.1%}"
    )


PARTS: dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in (calibration, refusal, few_words, adaptation)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.confidence", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    arguments = parser.parse_args()
    for name in arguments.parts:
        PARTS[name](arguments.data)
