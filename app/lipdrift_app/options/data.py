"""The options that choose the takes of a data set."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.options.reading import ReadingFlags

DataArgument = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="Word folders, a CSV manifest, label files or a .ts file."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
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


def column_names(option: str | None) -> list[str]:
    """The names that `--columns` lists. One that holds a comma stands in double quotes."""
    names = next(csv.reader([" ".join((option or "").splitlines())], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]


@dataclass(frozen=True)
class DataFlags(ReadingFlags):
    """The option group that says which takes to read, and where to do the work."""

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
    jobs: Annotated[int, typer.Option(help="How much to do at once; -1 for every core.")] = -1
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
    ] = None

    def __post_init__(self) -> None:
        if not self.jobs:
            raise LipdriftError("--jobs may not be 0; give 1 or more, or -1 for every core")
