"""Printing an evaluation, for a person or as JSON."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from lipdrift_app.terminal import print_table
from lipdrift_training.datasets import Row
from lipdrift_training.evaluation.continuous import Tally
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome

_MOST_CONFUSIONS = 5


def print_evaluation(evaluation: Evaluation, rows: Sequence[Row], *, as_json: bool) -> None:
    """Each take as JSON, or else each word and the commonest mistakes."""
    if as_json:
        takes = [
            {"path": row.path, "start": row.start, "end": row.end} | outcome._asdict()
            for row, outcome in zip(rows, evaluation.outcomes, strict=True)
        ]
        for take in takes:
            del take["taught"]
        print(json.dumps({"accuracy": evaluation.accuracy, "takes": takes}))
        return
    by_word: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in evaluation.outcomes:
        by_word[outcome.word].append(outcome)
    print_table(("Word", "Takes", "Right", "Accepted"), map(_word_row, sorted(by_word.items())))
    if confusions := evaluation.confusions()[:_MOST_CONFUSIONS]:
        print("\nMost confused:")
        for said, heard, count in confusions:
            print(f"  {said} taken for {heard}: {count}")
    taught = [outcome for outcome in evaluation.outcomes if outcome.taught]
    if evaluation.accuracy is None:
        print("\nThe bank knows none of these words, so there is no accuracy.")
    else:
        right = sum(outcome.right for outcome in taught)
        print(f"\nAccuracy: {evaluation.accuracy:.1%} ({right} of {len(taught)})")


def _word_row(group: tuple[str, list[Outcome]]) -> tuple[str, int, str, str]:
    word, outcomes = group
    right = sum(outcome.right for outcome in outcomes) / len(outcomes)
    accepted = sum(outcome.accepted for outcome in outcomes) / len(outcomes)
    shown = f"{right:.0%}" if outcomes[0].taught else "not taught"
    return word, len(outcomes), shown, f"{accepted:.0%}"


def print_tally(tally: Tally, *, as_json: bool) -> None:
    """The measures of hands-free recognition."""
    if as_json:
        print(json.dumps(tally.rates() | asdict(tally)))
        return
    print(f"{tally.labels} words said in {tally.duration:.0f} s; {tally.accepted} reported")
    for name, rate in tally.rates().items():
        shown = (
            "none" if rate is None else f"{rate:.1f}" if name.endswith("hour") else f"{rate:.1%}"
        )
        print(f"{name.replace('_', ' ').capitalize()}: {shown}")
