"""`lipdrift recognize`: read the words in files or a live source, and act on them."""

import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app import listening
from lipdrift_app.data import FpsOption, MouthOnlyOption
from lipdrift_app.output import OutputFlags


def recognize(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Videos, frame folders or matrices; or camera:N, a URL, a pipe, or - for stdin.",
        ),
    ],
    bank: listening.BankOption = None,
    single: Annotated[
        bool, typer.Option("--single", help="Each input holds exactly one word.")
    ] = False,
    *,
    stream: listening.StreamFlags,
    mouth_only: MouthOnlyOption = False,
    fps: FpsOption = 30.0,
    sentences: Annotated[
        bool, typer.Option("--sentences", help="Give the grammar's whole sentences, not words.")
    ] = False,
    printing: OutputFlags,
    acting: listening.ActionFlags,
    remote: listening.ServerFlags,
) -> None:
    """Read lips, and print each result as soon as it is final."""
    from lipdrift.inputs.sources import display_name
    from lipdrift_app.recognition import Recognition

    options = replace(
        stream.options(), single=single, wake=acting.wake, wake_window=acting.wake_window
    )
    if sentences and not options.grammar:
        raise LipdriftError("--sentences are those of a grammar, so give --grammar FILE too")
    with ExitStack() as stack:
        # A service manager's signal must leave time to write the labels, as Ctrl-C does.
        usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        stack.callback(signal.signal, signal.SIGTERM, usual)
        opened = stack.enter_context(listening.open_bank(bank, remote))
        opened.check(options)
        output = printing.open([display_name(source) for source in inputs])
        recognition = Recognition(opened, options, output, mouth_only, fps, sentences)
        if acting.actions:
            stack.enter_context(recognition.acting(acting.actions, dry_run=acting.dry_run))
        stack.callback(output.close)
        for source in inputs:
            recognition.read(source)
    if recognition.failed:
        raise typer.Exit(1)
