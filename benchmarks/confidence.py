"""Calibration, refusal and adaptation: `python -m benchmarks.confidence`.

Every bank comes from the default `train`, and its impostors are words that it was never shown.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.tables import HEADINGS, print_table, row
from benchmarks.tasks import DATA, Fold, load_task, select
from lipdrift.confidence.calibration import IMPOSTOR_SHARE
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
        (1 - IMPOSTOR_SHARE) / taught.sum(),
        IMPOSTOR_SHARE / (1 - taught).sum(),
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


def calibration(data: Path) -> Iterator[tuple[str, str]]:
    """Fold j lacks every fourth word in alphabetical order, from word j modulo 4."""
    for task in CALIBRATED:
        outcomes = [
            outcome
            for number, fold in enumerate(load_task(task, data))
            for outcome in outcomes_without(fold, _words(fold)[number % 4 :: 4])
        ]
        error, brier, constant = calibration_figures(outcomes)
        yield row(f"Calibration error, {task}", error, "{:.3f}")
        yield row("Its Brier score, below the best constant's", 1 - brier / constant)


def refusal(data: Path) -> Iterator[tuple[str, str]]:
    """Each MIRACL speaker teaches the first 7 words from takes 1-5, and says all 10."""
    folds = load_task("miracl-5", data)
    outcomes = [outcome for fold in folds for outcome in outcomes_without(fold, _words(fold)[7:])]
    known, unknown = (np.mean([o.accepted for o in outcomes if o.taught == t]) for t in (1, 0))
    yield row("`miracl`, 7 of 10 words taught: equal error rate", equal_error_rate(outcomes))
    yield row("Taught words accepted at the default threshold", known)
    yield row("Untaught words accepted", unknown)


def adaptation(data: Path) -> Iterator[tuple[str, str]]:
    """A bank of 14 MIRACL speakers, with take 1 of the fifteenth, on that speaker's takes 6-10."""
    rights = []
    for others, own in load_task("miracl-unseen", data):
        first, tested = select(own, "take", [1]), select(own, "take", range(6, 11))
        base = train(others, OPTIONS).bank
        banks = train(first, OPTIONS, base=base).bank, train(first, OPTIONS).bank, base
        rights.append([evaluate(bank, tested).accuracy for bank in banks])
    adapted, alone, unadapted = np.mean(rights, axis=0)
    yield row("A bank of 14 speakers, adapted with one take of the fifteenth", adapted)
    yield ("That take alone", f"{alone:.1%}")
    yield ("That bank as it was", f"{unadapted:.1%}")


PARTS: dict[str, Callable[[Path], Iterator[tuple[str, str]]]] = {
    part.__name__: part for part in (calibration, refusal, adaptation)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.confidence", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    arguments = parser.parse_args()
    rows = [line for part in arguments.parts for line in PARTS[part](arguments.data)]
    print_table("Confidence", HEADINGS, rows)
