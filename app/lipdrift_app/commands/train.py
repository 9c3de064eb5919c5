"""`lipdrift train`: fit a bank to labelled takes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.words import BACKGROUND, listed, spell
from lipdrift_app.data import DataArgument, DataFlags, JsonOption, TrainingFlags
from lipdrift_app.terminal import progress_bar, warn

if TYPE_CHECKING:
    from lipdrift_training.datasets import Row


def train(
    data: DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="Write the bank here.")],
    base: Annotated[
        Path | None, typer.Option("--from", help="Add words to this bank, or adapt it.")
    ] = None,
    credit: Annotated[str, typer.Option(help="Whose data this is, kept in the bank.")] = "",
    as_json: JsonOption = False,
    *,
    reading: DataFlags,
    fitting: TrainingFlags,
) -> None:
    """Teach a bank the words of a data set."""
    from lipdrift.bank.contents import check_vocabulary_size
    from lipdrift.bank.file import load_bank, save_bank
    from lipdrift_app.summaries import print_training
    from lipdrift_app.take_checks import warn_of_faults, warn_of_long_videos
    from lipdrift_training import training
    from lipdrift_training.cluster import cluster

    _check_output(output)
    credit = spell(credit)
    if base and fitting.model == "paper":
        raise LipdriftError("--from keeps that bank's model; drop --model")
    if base and fitting.features:
        warn("ignored --features: --from keeps that bank's own")
        fitting = replace(fitting, features=None)
    bank = load_bank(base) if base else None
    rows = reading.rows(data)
    words = {row.word for row in rows} - {BACKGROUND}
    check_vocabulary_size(len(words.union(bank.words if bank else ())))
    _warn_of_mixed_splits(rows, reading.where or ())
    with cluster(reading.scheduler):
        loaded = reading.load(rows, bank)
        takes = [take for take in loaded if take]
        if lost := sorted(words - {take.word for take in takes}):
            raise LipdriftError(f"no take of {listed(lost)} could be read")
        options = fitting.options(takes, reading.jobs)
        warn_of_faults(pair for pair in zip(rows, loaded, strict=True) if pair[0].start is None)
        warn_of_long_videos(zip(rows, loaded, strict=True))
        with progress_bar("Training") as progress:
            trained = training.train(takes, options, base=bank, progress=progress)
    bank = trained.bank
    if credit not in bank.credit:
        bank = replace(bank, credit="; ".join(filter(None, [bank.credit, credit])))
    save_bank(bank, output)
    skipped = [row.path for row, take in zip(rows, loaded, strict=True) if not take]
    print_training(
        replace(trained, bank=bank),
        output,
        len(takes),
        skipped,
        quick=options.quick,
        as_json=as_json,
    )


def _check_output(output: Path) -> None:
    """Refuse, before any work, a file that cannot be written or that is something else."""
    from lipdrift.atomic import check_writable
    from lipdrift.bank.file import load_bank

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
