"""The options that choose the takes of a data set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.options.reading import ReadingFlags

DataArgument = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="Word folders, a CSV manifest, label files or a .ts file."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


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
