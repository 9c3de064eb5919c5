"""`lipdrift train`: fit a bank to labelled takes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND, listed, spell
from lipdrift_app.options.data import DataArgument, DataFlags, JsonOption
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.ignored import warn_ignored
from lipdrift_app.options.training import TrainingFlags
from lipdrift_app.output.terminal import counted, describe_columns, progress_bar, show, warn

if TYPE_CHECKING:
    from lipdrift_training.datasets import Row
    from lipdrift_training.training import Training

_MOST_LOOK_ALIKES = 10  # pairs that are named: more would bury the summary


def train(
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="Write the bank here.")],
    base: Annotated[
        Path | None, typer.Option("--from", help="Add words to this bank, or adapt it.")
    ] = None,
    credit: Annotated[str, typer.Option(help="Whose data this is, kept in the bank.")] = "",
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Store this as the least confidence that is accepted."),
    ] = None,
    as_json: JsonOption = False,
    *,
    reading: Annotated[DataFlags, GROUP],
    fitting: Annotated[TrainingFlags, GROUP],
) -> None:
    """Teach a bank the words of a data set."""
    from lipdrift.bank.contents import check_vocabulary_size
    from lipdrift.bank.file import load_bank, save_bank
    from lipdrift_app.datasets import loading
    from lipdrift_training import training
    from lipdrift_training.cluster import cluster

    _check_output(output)
    credit = spell(credit)
    if base and fitting.model == "paper":
        raise LipdriftError("--from keeps that bank's model; drop --model")
    if base and fitting.features:
        warn_ignored("--from keeps that bank's own", features=fitting.features)
        fitting = replace(fitting, features=None)
    bank = load_bank(base) if base else None
    rows = loading.read_rows(data, reading, bank.words if bank else ())
    words = {row.word for row in rows} - {BACKGROUND}
    check_vocabulary_size(len(words.union(bank.words if bank else ())))
    _warn_of_mixed_splits(rows, reading.where or ())
    with cluster(reading.scheduler):
        pairs = loading.load(rows, reading, bank)
        takes = [take for _, take in pairs if take]
        if lost := sorted(words - {take.word for take in takes}):
            raise LipdriftError(f"no take of {listed(lost)} could be read")
        options = replace(fitting.options(takes, reading.jobs), threshold=threshold)
        loading.warn_of_faults((row, take) for row, take in pairs if row.start is None)
        with progress_bar("Training") as progress:
            trained = training.train(
                takes, options, base=bank, words=sorted(words), progress=progress
            )
    bank = trained.bank
    if credit not in bank.credit:
        bank = replace(bank, credit="; ".join(filter(None, [bank.credit, credit])))
    save_bank(bank, output)
    trained = replace(trained, bank=bank)
    for warning in trained.warnings:
        warn(warning)
    for first, second, share in trained.look_alikes[:_MOST_LOOK_ALIKES]:
        warn(f"{first!r} and {second!r} look alike: {share:.0%} were confused")
    if as_json:
        skipped = [row.path for row, take in pairs if not take]
        _print_json(trained, output, len(takes), skipped)
    else:
        _print_summary(trained, output, len(takes), quick=options.quick)


def _print_json(trained: "Training", output: Path, takes: int, skipped: list[str]) -> None:
    bank = trained.bank
    report = {
        "output": str(output),
        "fingerprint": bank.fingerprint,
        "words": bank.words,
        "columns": bank.columns,
        "takes": takes,
        "skipped": skipped,
        "stopped": trained.stopped,
        "accuracy": bank.accuracy,
        "heard": bank.heard,
        "held_out": bank.held_out,
        "caveat": bank.caveat,
        "look_alikes": [{"words": pair, "share": share} for *pair, share in trained.look_alikes],
    }
    show(json.dumps(report))


def _print_summary(trained: "Training", output: Path, takes: int, *, quick: bool) -> None:
    bank = trained.bank
    taught = f"{counted(len(bank.words), 'word')} from {counted(takes, 'take')}"
    show(f"Wrote {output}: {taught}. {trained.stopped}.")
    show(f"Words: {listed(bank.words)}")
    if bank.columns:
        show(describe_columns(bank.columns))
    if bank.accuracy is not None:
        show(f"{bank.caveat}\nCross-validated accuracy: {bank.accuracy:.1%}".lstrip())
        if bank.heard is not None:
            show(f"Heard at the first try: {bank.heard:.1%}")
    elif not quick:
        show("The accuracy is unknown: it needs two words or more, and two takes of every word.")


def _check_output(output: Path) -> None:
    """Refuse, before any work, a file that cannot be written or that holds something but a bank."""
    from lipdrift.bank.file import load_bank
    from lipdrift.files.atomic import check_writable

    check_writable(output)
    if output.is_file() and output.suffix != ".bank" and output.stat().st_size:
        try:
            load_bank(output)
        except LipdriftError:
            raise LipdriftError(f"{output} would be overwritten: choose another name") from None


def _warn_of_mixed_splits(rows: Sequence["Row"], where: Sequence[str]) -> None:
    splits = sorted({row.columns.get("split", "") for row in rows} - {""})
    if len(splits) > 1 and not any(one.strip().lower().startswith("split") for one in where):
        warn(f"training on the splits {', '.join(splits)} together; choose with --where split=NAME")
