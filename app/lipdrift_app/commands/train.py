"""`lipdrift train`: fit a bank to labelled takes."""

from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app import data as shared

_MOST_LOOK_ALIKES = 10


def train(
    data: shared.DataArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="Write the bank here.")],
    where: shared.WhereOption = None,
    base: Annotated[
        Path | None, typer.Option("--from", help="Add words to this bank, or adapt it.")
    ] = None,
    credit: Annotated[str, typer.Option(help="Whose data this is, kept in the bank.")] = "",
    mouth_only: shared.MouthOnlyOption = False,
    fps: shared.FpsOption = 30.0,
    jobs: shared.JobsOption = -1,
    scheduler: shared.SchedulerOption = None,
    model: shared.ModelOption = "paced",
    features: shared.FeaturesOption = "contour+intensity",
    quick: shared.QuickOption = False,
    seed: shared.SeedOption = 0,
    hidden: shared.HiddenOption = 4,
    samples: shared.SamplesOption = 20,
    alpha: shared.AlphaOption = 0.01,
) -> None:
    """Teach a bank the words of a data set."""
    from dataclasses import replace

    from lipdrift.bank.contents import check_vocabulary_size
    from lipdrift.bank.file import load_bank, save_bank
    from lipdrift.words import BACKGROUND
    from lipdrift_app.terminal import counted, progress_bar, warn
    from lipdrift_training import training
    from lipdrift_training.cluster import cluster
    from lipdrift_training.datasets import read_dataset

    if output.is_dir() or not output.parent.is_dir():
        raise LipdriftError(f"cannot write {output}: name a file in a folder that exists")
    if output.is_file() and output.suffix != ".bank" and output.stat().st_size:
        try:
            load_bank(output)
        except LipdriftError:
            raise LipdriftError(f"{output} would be overwritten: choose another name") from None
    if base and (model, features) != ("paced", "contour+intensity"):
        raise LipdriftError("--from keeps that bank's model and features; drop those options")
    bank = load_bank(base) if base else None
    rows = read_dataset(data, where or ())
    words = {row.word for row in rows} - {BACKGROUND}
    check_vocabulary_size(len(words))
    splits = sorted({row.columns.get("split", "") for row in rows} - {""})
    if len(splits) > 1 and not any(w.strip().lower().startswith("split") for w in where or ()):
        warn(f"training on the splits {', '.join(splits)} together; choose with --where split=NAME")
    options = training.TrainingOptions(model, features, quick, seed, jobs, hidden, samples, alpha)
    mouth_only = mouth_only or bool(bank and bank.kind == "mouth")
    with cluster(scheduler):
        loaded = shared.load(rows, mouth_only=mouth_only, fps=fps, jobs=jobs)
        if not bank:
            shared.check_alike(rows, loaded)
        takes = [take for take in loaded if take]
        if lost := sorted(words - {take.word for take in takes}):
            raise LipdriftError(f"no take of {', '.join(map(repr, lost[:5]))} could be read")
        with progress_bar("Training") as progress:
            trained = training.train(takes, options, base=bank, progress=progress)
    bank = trained.bank
    if credit not in bank.credit:
        bank = replace(bank, credit="; ".join(filter(None, [bank.credit, credit])))
    save_bank(bank, output)

    for first, second, share in trained.look_alikes[:_MOST_LOOK_ALIKES]:
        warn(f"{first!r} and {second!r} look alike on the lips: {share:.0%} were confused")
    taught = f"{counted(len(bank.words), 'word')} from {counted(len(takes), 'take')}"
    print(f"Wrote {output}: {taught}. {trained.stopped}.")
    if trained.accuracy is not None:
        print(f"Cross-validated accuracy: {trained.accuracy:.1%}")
    elif not quick:
        print("The accuracy is unknown: it needs two takes each of all words, and two words.")
