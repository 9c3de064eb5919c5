"""What the commands that read data share: their options, and loading a data set with warnings."""

import csv
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.output.terminal import progress_bar, warn

if TYPE_CHECKING:
    from lipdrift.inputs.bank_input import BankInput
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
FpsOption = Annotated[
    float | None,
    typer.Option(help="The rate of input without times: by default a bank's for tables, else 30."),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(metavar="NAMES", help="A table's features, such as width,height or 'x_*,y_*'."),
]
DecimalOption = Annotated[
    Literal["point", "comma"] | None,
    typer.Option(help="A table's decimal mark, where its numbers do not show it."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_MOST_COLUMNS = 20  # that are named: about two lines of a terminal
_TRAINING, _PAPER = "Training", "The paper's model"


def column_names(option: str | None) -> list[str]:
    """The names that `--columns` lists. One that holds a comma stands in double quotes."""
    names = next(csv.reader([" ".join((option or "").splitlines())], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]


def describe_columns(names: Sequence[str]) -> str:
    """The line that says which of a table's columns are its features."""
    shown = [*names[:_MOST_COLUMNS], "...", names[-1]] if len(names) > _MOST_COLUMNS + 2 else names
    return f"Columns used ({len(names)}): {', '.join(shown)}"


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
    fps: FpsOption = None
    columns: ColumnsOption = None
    decimal: DecimalOption = None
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

    def load(self, rows: Sequence["Row"], bank: "BankInput | None" = None) -> list["Take | None"]:
        """A take for each row, or None and a warning where it cannot be read.

        They suit `bank` or, without one, each other.
        """
        from lipdrift.inputs.sources import MEASURED_SUFFIXES
        from lipdrift.vision.models import ensure_models
        from lipdrift_app.options.take_checks import check_alike, check_suited
        from lipdrift_training.datasets import Unreadable, load_takes

        mouth_only = self.mouth_only or bool(bank and bank.kind == "mouth")
        files = (row.source for row in rows if isinstance(row.source, Path))
        footage = any(file.suffix.lower() not in MEASURED_SUFFIXES for file in files)
        if self.jobs != 1 and footage:
            ensure_models()  # once and with a notice, before the workers would each fetch them
        with progress_bar("Measuring") as progress:
            loaded = load_takes(
                rows,
                mouth_only=mouth_only,
                fps=bank.rate if bank and self.fps is None and not footage else self.fps,
                columns=column_names(self.columns) or (bank.columns if bank else ()),
                decimal=self.decimal,
                jobs=self.jobs,
                progress=progress,
            )
        for take in loaded:
            if isinstance(take, Unreadable):
                warn(f"skipped {take.row.path}: {take.reason}")
        takes = [None if isinstance(take, Unreadable) else take for take in loaded]
        if self.columns and not any(take.recording.columns for take in takes if take):
            warn("ignored --columns: no take is a table with such columns")
        if bank:
            return check_suited(bank, rows, takes)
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
