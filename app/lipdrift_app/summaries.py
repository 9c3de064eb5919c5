"""Printing what training and evaluation found, for a person or as JSON."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from lipdrift_app.terminal import counted, print_table, show, warn
from lipdrift_training.datasets import Row
from lipdrift_training.evaluation.continuous import Tally
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome
from lipdrift_training.training import Training

_MOST_CONFUSIONS = 5
_MOST_LOOK_ALIKES = 10


def print_training(
    training: Training, output: Path, takes: int, skipped: list[str], *, quick: bool, as_json: bool
) -> None:
    """The bank that was written, and its accuracy with what that does not cover."""
    bank = training.bank
    for first, second, share in training.look_alikes[:_MOST_LOOK_ALIKES]:
        warn(f"{first!r} and {second!r} look alike on the lips: {share:.0%} were confused")
    if as_json:
        report = {
            "output": str(output),
            "fingerprint": bank.fingerprint,
            "words": bank.words,
            "takes": takes,
            "skipped": skipped,
            "stopped": training.stopped,
            "accuracy": training.accuracy,
            "held_out": training.held_out,
            "caveat": training.caveat,
            "look_alikes": [
                {"words": pair, "share": share} for *pair, share in training.look_alikes
            ],
        }
        show(json.dumps(report))
        return
    taught = f"{counted(len(bank.words), 'word')} from {counted(takes, 'take')}"
    show(f"Wrote {output}: {taught}. {training.stopped}.")
    if training.accuracy is not None:
        show(f"{training.caveat}\nCross-validated accuracy: {training.accuracy:.1%}".lstrip())
    elif not quick:
        show("The accuracy is unknown: it needs two takes each of all words, and two words.")


def print_evaluation(evaluation: Evaluation, rows: Sequence[Row], *, as_json: bool) -> None:
    """Each take as JSON, or else each word and the commonest mistakes."""
    if as_json:
        takes = [
            {"path": row.path, "start": row.start, "end": row.end} | outcome._asdict()
            for row, outcome in zip(rows, evaluation.outcomes, strict=True)
        ]
        for take in takes:
            del take["taught"]
            if not take["problem"]:
                del take["problem"]
        show(json.dumps({"accuracy": evaluation.accuracy, "takes": takes}))
        return
    by_word: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in evaluation.outcomes:
        by_word[outcome.word].append(outcome)
    print_table(("Word", "Takes", "Right", "Accepted"), map(_word_row, sorted(by_word.items())))
    if confusions := evaluation.confusions()[:_MOST_CONFUSIONS]:
        show("\nMost confused:")
        for said, heard, count in confusions:
            show(f"  {said} taken for {heard}: {count}")
    taught = [outcome for outcome in evaluation.outcomes if outcome.taught]
    if evaluation.accuracy is None:
        show("\nThe bank knows none of these words, so there is no accuracy.")
    else:
        right = sum(outcome.right for outcome in taught)
        show(f"\nAccuracy: {evaluation.accuracy:.1%} ({right} of {len(taught)})")


def _word_row(group: tuple[str, list[Outcome]]) -> tuple[str, int, str, str]:
    word, outcomes = group
    right = sum(outcome.right for outcome in outcomes) / len(outcomes)
    accepted = sum(outcome.accepted for outcome in outcomes) / len(outcomes)
    shown = f"{right:.0%}" if outcomes[0].taught else "not taught"
    return word, len(outcomes), shown, f"{accepted:.0%}"


def print_tally(tally: Tally, *, as_json: bool) -> None:
    """The measures of hands-free recognition."""
    if as_json:
        show(json.dumps(tally.rates() | asdict(tally)))
        return
    show(
        f"{counted(tally.labels, 'word')} said in {tally.duration:.0f} s; {tally.accepted} reported"
    )
    for name, rate in tally.rates().items():
        shown = (
            "none" if rate is None else f"{rate:.1f}" if name.endswith("hour") else f"{rate:.1%}"
        )
        show(f"{name.replace('_', ' ').capitalize()}: {shown}")
