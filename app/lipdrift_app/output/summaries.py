"""Printing what an evaluation found, for a person or as JSON."""

import json
from collections import defaultdict
from collections.abc import Sequence

from lipdrift_app.output.terminal import counted, print_table, show
from lipdrift_training.datasets import Row
from lipdrift_training.evaluation.continuous import Tally
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome
from lipdrift_training.evaluation.tradeoff import Tradeoff

_MOST_CONFUSIONS = 5


def describe_threshold(tradeoff: Tradeoff, rate: float, threshold: float) -> str:
    """What a threshold that was chosen for a rate of false accepts costs."""
    wanted = f"{rate:g} false accepts an hour" if tradeoff.hourly else f"{rate:.1%} false accepts"
    tried = (
        f"{tradeoff.exposure * 60:.1f} minutes"
        if tradeoff.hourly
        else counted(int(tradeoff.exposure), "untaught take")
    )
    return (
        f"For at most {wanted} in {tried}, the threshold is {threshold:g}. "
        f"It misses {tradeoff.misses(threshold):.1%} of the taught words."
    )


def print_evaluation(
    evaluation: Evaluation, rows: Sequence[Row], more: dict[str, float], *, as_json: bool
) -> None:
    """Each take as JSON, with `more` keys, or else each word and the commonest mistakes."""
    if as_json:
        takes = [
            {"path": row.path, "start": row.start, "end": row.end} | outcome._asdict()
            for row, outcome in zip(rows, evaluation.outcomes, strict=True)
        ]
        for take in takes:
            del take["taught"]
            if not take["problem"]:
                del take["problem"]
        figures = {"accuracy": evaluation.accuracy, "heard": evaluation.heard}
        show(json.dumps(figures | more | {"takes": takes}))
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
        show(f"\nHeard at the first try: {evaluation.heard:.1%}")
        show(f"Accuracy: {evaluation.accuracy:.1%} ({right} of {len(taught)})")


def _word_row(group: tuple[str, list[Outcome]]) -> tuple[str, int, str, str]:
    word, outcomes = group
    right = sum(outcome.right for outcome in outcomes) / len(outcomes)
    accepted = sum(outcome.accepted for outcome in outcomes) / len(outcomes)
    shown = f"{right:.0%}" if outcomes[0].taught else "not taught"
    return word, len(outcomes), shown, f"{accepted:.0%}"


def print_tally(tally: Tally, more: dict[str, float], *, as_json: bool) -> None:
    """The measures of hands-free recognition."""
    if as_json:
        counts = {name: value for name, value in vars(tally).items() if name != "candidates"}
        show(json.dumps(tally.rates() | counts | more))
        return
    show(
        f"{counted(tally.labels, 'word')} said in {tally.duration:.0f} s; {tally.accepted} reported"
    )
    for name, rate in tally.rates().items():
        shown = (
            "none" if rate is None else f"{rate:.1f}" if name.endswith("hour") else f"{rate:.1%}"
        )
        show(f"{name.replace('_', ' ').capitalize()}: {shown}")
