"""The `lipdrift` command: its subcommands, and how a mistake is reported."""

import importlib
import io
import logging
import os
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

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command(_name)(getattr(importlib.import_module(f"lipdrift_app.commands.{_name}"), _name))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lipdrift {version('lipdrift')}")
        raise typer.Exit


@app.callback()
def _lipdrift(
    context: typer.Context,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A lipreader that anyone can teach."""
    if context.invoked_subcommand != "serve":  # a server writes its log as JSON
        handler = logging.StreamHandler()
        handler.setFormatter(_Notices())
        logging.basicConfig(handlers=[handler])
        logging.getLogger("lipdrift").setLevel(logging.INFO)


class _Notices(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return level + super().format(record)


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has every letter
    try:
        status = app(None if sys.argv[1:] else ["--help"], "lipdrift", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        command = " ".join(["lipdrift", *(name for name in sys.argv[1:2] if name in COMMANDS)])
        mistake = " ".join(error.format_message().split())
        print(f"error: {mistake} (see `{command} --help`)", file=sys.stderr)
        status = error.exit_code
    except LipdriftError as error:
        status = f"error: {error}"
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    sys.exit(status)
