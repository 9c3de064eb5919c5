"""`lipdrift cache`: show or clear the measurements that are kept of videos."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from lipdrift_app.options.data import JsonOption
from lipdrift_app.output.terminal import counted, show

cache = typer.Typer(help="Show or clear the measurements that are kept of videos.")

_Footage = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", help="Only these videos, or those within these folders."),
]


@cache.callback(invoke_without_command=True)
def _cache(context: typer.Context, as_json: JsonOption = False) -> None:
    if context.invoked_subcommand is None:
        show_cache(None, as_json)
    else:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}


@cache.command("show")
def show_cache(paths: _Footage = None, as_json: JsonOption = False) -> None:
    """Say where the cache is and how much it holds."""
    from lipdrift.inputs.cache import measurements_folder

    found, folder = _entries(paths), measurements_folder()
    if as_json:
        show(json.dumps({"folder": str(folder), "entries": len(found), "bytes": _size(found)}))
    else:
        show(f"{counted(len(found), 'recording')}, {_size(found) / 1e6:,.1f} MB, in {folder}")


@cache.command()
def clear(paths: _Footage = None, as_json: JsonOption = False) -> None:
    """Remove cached measurements. Videos, takes, banks and the face models stay."""
    from lipdrift.inputs.cache import measurements_folder, remove

    found, folder = _entries(paths), measurements_folder()
    size = _size(found)
    remove(found)
    if as_json:
        show(json.dumps({"folder": str(folder), "entries": len(found), "bytes": size}))
    else:
        removed = f"{counted(len(found), 'recording')}, {size / 1e6:,.1f} MB"
        show(f"Removed the measurements of {removed}, from {folder}")


def _entries(paths: list[Path] | None) -> list[Path]:
    from lipdrift.inputs.cache import entries, tidy

    tidy()
    return entries(paths or None)


def _size(entries: list[Path]) -> int:
    size = 0
    for entry in entries:
        with suppress(FileNotFoundError):  # another process has just removed it
            size += entry.stat().st_size
    return size
