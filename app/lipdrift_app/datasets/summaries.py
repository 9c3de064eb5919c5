"""Presents what `evaluate` found: as text, as JSON or as figures."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from lipdrift_app.output.terminal import counted, print_table, show, warn
from lipdrift_training.datasets import Row
from lipdrift_training.evaluation.continuous import Tally
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome
from lipdrift_training.evaluation.tradeoff import Tradeoff

Findings: TypeAlias = Evaluation | Tally

_MOST_CONFUSIONS = 5  # the figure of `--report` has them all


def as_json(found: Findings, rows: Sequence[Row]) -> dict[str, object]:
    """The object that `--json` prints. `rows` has the row of each outcome."""
    if isinstance(found, Tally):
        counts = {name: value for name, value in vars(found).items() if name != "candidates"}
        return {**found.rates(), **counts}
    takes = [
        {"path": row.path, "start": row.start, "end": row.end} | outcome._asdict()
        for row, outcome in zip(rows, found.outcomes, strict=True)
    ]
    for take in takes:
        del take["taught"]
        if not take["problem"]:
            del take["problem"]
    return {"accuracy": found.accuracy, "heard": found.heard, "takes": takes}


def draw(found: Findings, folder: Path) -> None:
    """Write the figures of `--report`."""
    from lipdrift_training.evaluation.report import TRADEOFF_FILE, draw_report, draw_tradeoff

    if isinstance(found, Evaluation):
        draw_report(found, folder)
    if (tradeoff := found.tradeoff()).is_measured:
        draw_tradeoff(tradeoff, folder)
    else:
        # A figure from an earlier run would be taken for this run's.
        (folder / TRADEOFF_FILE).unlink(missing_ok=True)
        warn("misses against false accepts need data with both taught and untaught words")


def print_findings(found: Findings, rate: float | None) -> None:
    """Print the findings and, for a `rate` of false accepts, the threshold and its cost."""
    if isinstance(found, Tally):
        _print_tally(found)
    else:
        _print_evaluation(found)
    if rate is not None:
        show(_describe_threshold(found.tradeoff(), rate))


def describe_shortage(tradeoff: Tradeoff, rate: float) -> str:
    """A warning if the data is too little to measure this rate of false accepts, or else ""."""
    if tradeoff.exposure >= (needed := tradeoff.exposure_needed(rate)):
        return ""
    wanted = _describe_exposure(needed, hourly=tradeoff.hourly)
    return f"measuring that rate needs at least {wanted}, so expect more false accepts in use"


def _describe_threshold(tradeoff: Tradeoff, rate: float) -> str:
    threshold = tradeoff.threshold_for(rate)
    wanted = f"{rate:g} false accepts an hour" if tradeoff.hourly else f"{rate:.1%} false accepts"
    tried = _describe_exposure(tradeoff.exposure, hourly=tradeoff.hourly)
    return (
        f"For at most {wanted} in {tried}, the threshold is {threshold:g}. "
        f"It misses {tradeoff.misses(threshold):.1%} of the taught words."
    )


def _describe_exposure(exposure: float, *, hourly: bool) -> str:
    if hourly:
        return f"{exposure * 60:.1f} minutes"
    return counted(math.ceil(exposure), "untaught take")


def _print_evaluation(evaluation: Evaluation) -> None:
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


def _print_tally(tally: Tally) -> None:
    show(
        f"{counted(tally.labels, 'word')} said in {tally.duration:.0f} s; {tally.accepted} reported"
    )
    for name, rate in tally.rates().items():
        shown = (
            "none" if rate is None else f"{rate:.1f}" if name.endswith("hour") else f"{rate:.1%}"
        )
        show(f"{name.replace('_', ' ').capitalize()}: {shown}")
