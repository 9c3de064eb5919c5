"""The `lipdrift` command: its subcommands, and how a mistake is reported."""

import importlib
import importlib.util
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError

COMMANDS = (
    "demo",
    "live",
    "train",
    "evaluate",
    "recognize",
    "serve",
    "features",
    "inspect",
    "sample",
    "reproduce",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _name in COMMANDS:
    if importlib.util.find_spec(f"lipdrift_app.commands.{_name}"):
        app.command(_name)(
            getattr(importlib.import_module(f"lipdrift_app.commands.{_name}"), _name)
        )


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lipdrift {version('lipdrift')}")
        raise typer.Exit


@app.callback()
def _lipdrift(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A lipreader that anyone can teach."""


def main() -> None:
    """Run the command line."""
    try:
        app(prog_name="lipdrift")
    except LipdriftError as error:
        sys.exit(f"error: {error}")
