"""The options that say how to read a recording."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import typer

from lipdrift.measurements import Measurements
from lipdrift_app.options.ignored import warn_ignored
from lipdrift_app.output.terminal import warn

if TYPE_CHECKING:
    from lipdrift.inputs.bank_input import BankInput


@dataclass(frozen=True)
class ReadingFlags:
    """The option group that says what a recording holds, where the file cannot."""

    mouth_only: Annotated[
        bool, typer.Option("--mouth-only", help="The video shows the mouth alone.")
    ] = False
    fps: Annotated[
        float | None,
        typer.Option(help="The rate of input without times. Default: a bank's for tables, or 30."),
    ] = None
    columns: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="A table's features, as in width,height or 'x_*,y_*'."),
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None,
        typer.Option(help="A table's decimal mark, where its numbers do not show it."),
    ] = None

    def keywords(self, bank: "BankInput | None" = None) -> dict[str, Any]:
        """These options as `read_measurements` takes them. A bank supplies the defaults."""
        # A name that holds a comma is given in double quotes, as in a CSV file.
        cells = csv.reader([" ".join((self.columns or "").splitlines())], skipinitialspace=True)
        columns = [name.strip() for name in next(cells, []) if name.strip()]
        return {
            "mouth_only": self.mouth_only or bool(bank and bank.kind == "mouth"),
            "fps": self.fps,
            "columns": columns or (bank.columns if bank else ()),
            "decimal": self.decimal,
        }

    def read(self, path: Path, bank: "BankInput | None" = None) -> Measurements:
        """Measure a recording, in the form that `bank` reads, and print any warnings."""
        from lipdrift.inputs.bank_input import as_read_by
        from lipdrift.inputs.sources import naming, read_measurements

        recording = read_measurements(
            path, **self.keywords(bank), warn=lambda warning: warn(f"{path}: {warning}")
        )
        self.warn_unused(str(path), {recording: path})
        with naming(path):
            return as_read_by(bank, recording) if bank else recording

    def warn_unused(self, name: str, sources: Mapping[Measurements, object]) -> None:
        """Warn of each option that applied to none of these recordings.

        Args:
            name: What to call them all.
            sources: Where each recording was read from, which is a `Path` if it has a file.
        """
        from lipdrift.inputs.matrices import TABLE_SUFFIXES

        suffixes = {path.suffix.lower() for path in sources.values() if isinstance(path, Path)}
        if not any(recording.columns for recording in sources):
            warn_ignored(f"there is no table with such columns in {name}", columns=self.columns)
        if suffixes.isdisjoint(TABLE_SUFFIXES):
            warn_ignored(f"there is no table in {name}", decimal=self.decimal)
        if not any(recording.kind == "mouth" for recording in sources):
            warn_ignored(f"there is no video in {name}", mouth_only=self.mouth_only)
        if self.fps and not any(_is_timed_at(self.fps, *each) for each in sources.items()):
            warn_ignored(f"the frames of {name} have their own times", fps=self.fps)


def _is_timed_at(fps: float, recording: Measurements, source: object) -> bool:
    """Whether a recording took its times from `fps`, or has the very times that it would give."""
    from lipdrift.inputs.folders import is_untimed
    from lipdrift.inputs.sources import MEASURED_SUFFIXES

    if isinstance(source, Path) and source.suffix.lower() not in MEASURED_SUFFIXES:
        return is_untimed(source)
    frames = recording.times * fps
    return np.allclose(frames, frames.round())
