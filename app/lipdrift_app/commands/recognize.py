"""`lipdrift recognize`: read the words in files or a live source, and act on them."""

import signal
import sys
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.options.bank_choice import open_listener
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.listening import ActionFlags, BankOption, StreamFlags
from lipdrift_app.options.reading import ReadingFlags
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.results import OutputFlags


def recognize(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Videos, frame folders or matrices; or camera:N, /dev/v4l/by-id/..., a URL, "
            "a pipe, - for stdin, or env:NAME for the source in that variable.",
        ),
    ],
    bank: BankOption = None,
    home: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder of your own bank, if not the usual one."),
    ] = None,
    single: Annotated[
        bool, typer.Option("--single", help="Each input holds exactly one word.")
    ] = False,
    *,
    stream: Annotated[StreamFlags, GROUP],
    reading: Annotated[ReadingFlags, GROUP],
    sentences: Annotated[
        bool, typer.Option("--sentences", help="Give the grammar's whole sentences, not words.")
    ] = False,
    printing: Annotated[OutputFlags, GROUP],
    acting: Annotated[ActionFlags, GROUP],
    no_wake: Annotated[
        bool,
        typer.Option(
            "--no-wake", help="Ignore the wake phrase in your settings.", rich_help_panel="Actions"
        ),
    ] = False,
    remote: Annotated[ServerFlags, GROUP],
) -> None:
    """Read lips, and print each result as soon as it is final."""
    from lipdrift.inputs.live.names import display_name, is_live
    from lipdrift.teaching import Contents
    from lipdrift.teaching.diary import DiaryWriter
    from lipdrift_app.recognition.live_input import wait_for
    from lipdrift_app.recognition.person import PersonWatch, open_store
    from lipdrift_app.recognition.run import RecognitionRun
    from lipdrift_app.recognition.setup import make_setup

    options = replace(
        stream.options(single=single, has_actions=bool(acting.actions)),
        wake=acting.wake,
        wake_window=acting.wake_window,
        always_on=tuple(acting.always_on or ()),
    )
    if sentences and not options.grammar:
        raise LipdriftError("--sentences are those of a grammar, so give --grammar FILE too")
    if home and (bank or remote.server):
        raise LipdriftError("--home names a bank, so drop it, or drop --bank and --server")
    output = printing.open([display_name(source) for source in inputs])
    run = RecognitionRun(output, reading, acting, sentences=sentences)
    dispatcher, own_wake = run.dispatcher, not (options.wake or no_wake or single)
    set_up = partial(
        make_setup,
        given=options,
        own_wake=own_wake,
        sentence_timeout=stream.sentence_timeout,
        actions=dispatcher.file if dispatcher else None,
    )

    # The labels are written first. The actions end before the diary, which takes their outcomes.
    with ExitStack() as stack, dispatcher or nullcontext(), closing(output):
        # A service manager's signal must leave time to write the labels, as Ctrl-C does.
        usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        stack.callback(signal.signal, signal.SIGTERM, usual)
        listener = wait_for(
            "server",
            lambda: stack.enter_context(open_listener(bank, remote, home)),
            dispatcher if any(map(is_live, inputs)) else None,
        )
        needs_wake = own_wake and bool(dispatcher)
        if store := stack.enter_context(open_store(listener, remote, needs_wake=needs_wake)):
            run.person = PersonWatch(store, listener, set_up)
            run.diary = stack.enter_context(DiaryWriter(store, listener.bank.kind))
        run.begin(run.person.latest if run.person else set_up(listener, Contents()))
        for source in inputs:
            run.read(source)
    if run.failed:
        raise typer.Exit(1)
