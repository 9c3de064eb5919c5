"""`lipdrift reproduce`: run an experiment from the papers."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lipdrift.files.atomic import prepare_folder
from lipdrift_app.output.terminal import notify, show

Experiment = Literal["bifurcation", "oscillation", "ma-ji"]


def reproduce(
    experiment: Annotated[Experiment, typer.Argument(help="The experiment to run.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the figure and its numbers.")
    ],
    seed: Annotated[int, typer.Option(min=0, help="Fixes the data and the training.")] = 0,
) -> None:
    """Run one of the papers' experiments from scratch, on generated data."""
    from lipdrift_training.reproduce import bifurcation, ma_ji, oscillation

    prepare_folder(output)
    notify(f"Training for {experiment}...")
    runs = {"bifurcation": bifurcation.run, "oscillation": oscillation.run, "ma-ji": ma_ji.run}
    report = runs[experiment](seed)
    written = report.write(output)
    show(report.summary)
    notify(f"Wrote {', '.join(map(str, written))}")
