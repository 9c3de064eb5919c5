"""What the commands that read data share: their options, and loading a data set with warnings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.terminal import progress_bar, warn

if TYPE_CHECKING:
    from lipdrift.bank import Bank
    from lipdrift_app.listening import OpenBank
    from lipdrift_training.datasets import Row
    from lipdrift_training.takes import Take
    from lipdrift_training.training import TrainingOptions

DataArgument = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="Word folders, a CSV manifest, label files or a .ts file."),
]
MouthOnlyOption = Annotated[
    bool, typer.Option("--mouth-only", help="The video shows the mouth alone.")
]
FpsOption = Annotated[float, typer.Option(help="The rate of input that has no timestamps.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_TRAINING, _PAPER = "Training", "The paper's model"


@dataclass(frozen=True)
class DataFlags:
    """The option group that says which takes to read, and how."""

    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUES", help="Keep only rows like these, such as take=1,2,3."
        ),
    ] = None
    tier: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The tier of words, in label files that have several."),
    ] = None
    mouth_only: MouthOnlyOption = False
    fps: FpsOption = 30.0
    jobs: Annotated[int, typer.Option(help="How much to do at once; -1 for every core.")] = -1
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
    ] = None

    def __post_init__(self) -> None:
        if not self.jobs:
            raise LipdriftError("--jobs may not be 0; give 1 or more, or -1 for every core")

    def rows(self, data: Path) -> list["Row"]:
        """The chosen rows of a data set."""
        from lipdrift_training.datasets import read_dataset

        return read_dataset(data, self.where or (), tier=self.tier)

    def load(
        self, rows: Sequence["Row"], bank: "Bank | OpenBank | None" = None
    ) -> list["Take | None"]:
        """A take for each row, or None and a warning where it cannot be read.

        They suit `bank` or, without one, each other.
        """
        from lipdrift.inputs.sources import MEASURED_SUFFIXES
        from lipdrift.vision.models import ensure_models
        from lipdrift_app.take_checks import check_alike, suited_to, without_repeats
        from lipdrift_training.datasets import Unreadable, load_takes

        mouth_only = self.mouth_only or bool(bank and bank.kind == "mouth")
        suffixes = {row.source.suffix.lower() for row in rows if isinstance(row.source, Path)}
        if self.jobs != 1 and not mouth_only and suffixes - MEASURED_SUFFIXES:
            ensure_models()  # once and with a notice, before the workers would each fetch them
        with without_repeats():
            with progress_bar("Measuring") as progress:
                loaded = load_takes(
                    rows, mouth_only=mouth_only, fps=self.fps, jobs=self.jobs, progress=progress
                )
            for take in loaded:
                if isinstance(take, Unreadable):
                    warn(f"skipped {take.row.path}: {take.reason}")
            takes = [None if isinstance(take, Unreadable) else take for take in loaded]
            if bank:
                return suited_to(bank, rows, takes)
        check_alike(rows, takes)
        return takes


@dataclass(frozen=True)
class TrainingFlags:
    """The option group that says how to train. None leaves a choice to the library."""

    model: Annotated[
        Literal["paced", "paper"] | None,
        typer.Option(help="The kind of network.", show_default="paced", rich_help_panel=_TRAINING),
    ] = None
    features: Annotated[
        Literal["lip-model", "lip-model+shape", "contour+intensity", "contour"] | None,
        typer.Option(help="What to read of a face.", rich_help_panel=_TRAINING),
    ] = None
    quick: Annotated[
        bool | None,
        typer.Option(
            "--quick", help="Skip cross-validation and tuning.", rich_help_panel=_TRAINING
        ),
    ] = None
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, help="Fixes every random choice.", show_default="0", rich_help_panel=_TRAINING
        ),
    ] = None
    hidden: Annotated[
        int | None,
        typer.Option(min=0, help="Hidden units.", show_default="4", rich_help_panel=_PAPER),
    ] = None
    samples: Annotated[
        int | None,
        typer.Option(
            min=1, help="Hidden paths for each take.", show_default="20", rich_help_panel=_PAPER
        ),
    ] = None
    alpha: Annotated[
        float | None,
        typer.Option(
            min=0, help="The precision of the prior.", show_default="0.01", rich_help_panel=_PAPER
        ),
    ] = None

    def given(self) -> dict[str, Any]:
        """The options that the user gave."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def options(self, takes: Sequence["Take"], jobs: int) -> "TrainingOptions":
        """The library's options for these takes. None that was given is passed over in silence."""
        from lipdrift_training.training import TrainingOptions

        given = self.given()
        if self.features and (kinds := {take.recording.kind for take in takes} - {"lips"}):
            warn(f"ignored --features: it is for whole faces, not for takes of kind {min(kinds)}")
            del given["features"]
        for name in "hidden", "samples", "alpha":
            if name in given and self.model != "paper":
                warn(f"--{name} has no effect without --model paper")
        return TrainingOptions(jobs=jobs, **given)
