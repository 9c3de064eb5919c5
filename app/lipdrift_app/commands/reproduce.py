"""`lipdrift reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.output.terminal import notify, show


class Experiment(StrEnum):
    """The experiments of the two papers."""

    BIFURCATION = "bifurcation"
    OSCILLATION = "oscillation"
    MA_JI = "ma-ji"


def reproduce(
    experiment: Annotated[Experiment, typer.Argument(help="The experiment to run.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the figure and its numbers.")
    ],
    seed: Annotated[int, typer.Option(min=0, help="Fixes the data and the training.")] = 0,
) -> None:
    """Run one of the papers' experiments from scratch, on generated data."""
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LipdriftError(f"cannot make the folder {output}: {error.strerror}") from error
    notify(f"Training for {experiment}...")

    from lipdrift_training.reproduce import bifurcation, ma_ji, oscillation

    if experiment is Experiment.MA_JI:
        report = ma_ji.run(seed)
    elif experiment is Experiment.BIFURCATION:
        report = bifurcation.run(seed)
    else:
        report = oscillation.run(seed)
    written = report.write(output)
    show(report.summary)
    notify(f"Wrote {', '.join(map(str, written))}")
