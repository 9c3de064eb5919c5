"""The `lipdrift` command: its subcommands, and how a mistake is reported."""

import atexit
import gc
import importlib
import io
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.options.groups import GroupedCommand
from lipdrift_app.output.terminal import notify, printable, show

COMMANDS = (
    "demo",
    "live",
    "words",
    "train",
    "evaluate",
    "recognize",
    "align",
    "serve",
    "features",
    "cache",
    "inspect",
    "sample",
    "reproduce",
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for _name in COMMANDS:
    _command = getattr(importlib.import_module(f"lipdrift_app.commands.{_name}"), _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name, cls=GroupedCommand)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        show(f"lipdrift {version('lipdrift')}")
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
        logging.getLogger().addHandler(_NOTICES)
        logging.getLogger("lipdrift").setLevel(logging.INFO)


class _Notices(logging.Handler):
    """Prints what the libraries log, such as the start of a download."""

    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        notify(level + self.format(record))


_NOTICES = _Notices()


def main() -> None:
    """Run the command line."""
    if not sys.stdout:
        sys.exit("error: standard output is closed")
    # Imports and kernels make over 100,000 objects and hardly any garbage. The collector would walk
    # them all, several times at the start and again at the exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has every letter
    try:
        status = app(None if sys.argv[1:] else ["--help"], "lipdrift", standalone_mode=False)
    except typer.TyperException as error:
        command = " ".join(["lipdrift", *(name for name in sys.argv[1:2] if name in COMMANDS)])
        mistake = " ".join(error.format_message().split())
        notify(f"error: {mistake} (see `{command} --help`)")
        status = error.exit_code
    except LipdriftError as error:
        status = printable(f"error: {error}")
    except SystemError as error:  # numba raises this if Ctrl-C comes while a kernel returns
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        status = 130
    except BrokenPipeError:
        status = 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        status = printable(f"error: {where}{error.strerror or error}")
    finally:
        logging.getLogger().removeHandler(_NOTICES)
    try:
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        unwanted = isinstance(error, BrokenPipeError)  # as when `head` has read enough
        status = 1 if unwanted else f"error: cannot write to standard output: {error.strerror}"
    sys.exit(status)
