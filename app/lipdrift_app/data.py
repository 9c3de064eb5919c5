"""What `train` and `evaluate` share: their options, and loading a data set with its warnings."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from lipdrift_training.datasets import Row
    from lipdrift_training.takes import Take

DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="Word folders, a CSV manifest or a .ts file.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUES", help="Keep only rows like these, such as take=1,2,3."),
]
MouthOnlyOption = Annotated[
    bool, typer.Option("--mouth-only", help="The video shows the mouth alone.")
]
FpsOption = Annotated[float, typer.Option(help="The rate of input that has no timestamps.")]
JobsOption = Annotated[int, typer.Option(help="How much to do at once; -1 for every core.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
]

_TRAINING, _PAPER = "Training", "The paper's model"
ModelOption = Annotated[
    Literal["paced", "paper"], typer.Option(help="The kind of network.", rich_help_panel=_TRAINING)
]
FeaturesOption = Annotated[
    Literal["contour+intensity", "contour"],
    typer.Option(help="What to read of a face.", rich_help_panel=_TRAINING),
]
QuickOption = Annotated[
    bool,
    typer.Option("--quick", help="Skip cross-validation and tuning.", rich_help_panel=_TRAINING),
]
SeedOption = Annotated[
    int, typer.Option(min=0, help="Fixes every random choice.", rich_help_panel=_TRAINING)
]
HiddenOption = Annotated[int, typer.Option(min=0, help="Hidden units.", rich_help_panel=_PAPER)]
SamplesOption = Annotated[
    int, typer.Option(min=1, help="Hidden paths for each take.", rich_help_panel=_PAPER)
]
AlphaOption = Annotated[
    float, typer.Option(min=0, help="The precision of the prior.", rich_help_panel=_PAPER)
]


def load(rows: Sequence["Row"], *, mouth_only: bool, fps: float, jobs: int) -> list["Take | None"]:
    """A take for each row, or None and a warning where it cannot be read."""
    from lipdrift.errors import LipdriftError
    from lipdrift.inputs.sources import MEASURED_SUFFIXES
    from lipdrift.vision.models import ensure_models
    from lipdrift_app.terminal import progress_bar, warn
    from lipdrift_training.datasets import Unreadable, load_takes

    if not jobs:
        raise LipdriftError("--jobs may not be 0; give 1 or more, or -1 for every core")
    suffixes = {row.source.suffix.lower() for row in rows if isinstance(row.source, Path)}
    if jobs != 1 and not mouth_only and suffixes - MEASURED_SUFFIXES:
        ensure_models()  # once and with a notice, before the workers would each fetch them
    with progress_bar("Measuring") as progress:
        loaded = load_takes(rows, mouth_only=mouth_only, fps=fps, jobs=jobs, progress=progress)
    for take in loaded:
        if isinstance(take, Unreadable):
            warn(f"skipped {take.row.path}: {take.reason}")
    return [None if isinstance(take, Unreadable) else take for take in loaded]


def check_alike(rows: Sequence["Row"], takes: Sequence["Take | None"]) -> None:
    """Refuse takes that one bank cannot read, naming a file of each sort."""
    from lipdrift.errors import LipdriftError

    sorts = {
        f"{take.recording.width} values of kind {take.recording.kind}": row.path
        for row, take in zip(rows, takes, strict=True)
        if take
    }
    if len(sorts) > 1:
        examples = ", but ".join(f"{path} has {sort}" for sort, path in [*sorts.items()][:2])
        raise LipdriftError(f"{examples}; train on one kind")
