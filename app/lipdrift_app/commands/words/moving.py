"""The commands that carry a person to another folder or server."""

import io
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.commands.words.location import Where
from lipdrift_app.commands.words.printing import print_change
from lipdrift_app.options.data import JsonOption
from lipdrift_app.output.terminal import counted, show


def export(
    where: Where,
    output: Annotated[Path, typer.Option("--output", "-o", help="Such as ana.lipdrift.")],
) -> None:
    """Write the words, takes, settings, diary and history to one file."""
    from lipdrift.files.atomic import check_writable, write_atomically

    check_writable(output)
    if output.is_file() and output.stat().st_size and not zipfile.is_zipfile(output):
        raise LipdriftError(f"{output} exists, and is no earlier export: choose another name")
    with where.opened() as teaching:
        teaching.export_to(archive := io.BytesIO())
        contents = teaching.read()
    write_atomically(output, archive.getvalue(), private=True)
    words, takes = counted(len(contents.words), "word"), counted(len(contents.takes), "take")
    show(f"Wrote {words} and {takes} to {output}.")


def import_person(
    where: Where,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `export` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete for good what has been taught there.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Read a person from a file."""
    from lipdrift.teaching import Change

    with where.opened() as teaching, file.open("rb") as archive:
        try:
            teaching.import_from(archive, replace=replace)
        except LipdriftError as error:
            raise LipdriftError(f"cannot import {file} into {where}: {error}") from error
        print_change(teaching, Change(0, f"import {file}"), as_json)
