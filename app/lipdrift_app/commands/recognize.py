"""`lipdrift recognize`: read the words in files or a live source, and act on them."""

import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.options import StreamOptions
from lipdrift_app.options.bank_choice import open_with_person
from lipdrift_app.options.data import (
    ColumnsOption,
    DecimalOption,
    FpsOption,
    MouthOnlyOption,
    column_names,
)
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.listening import ActionFlags, BankOption, StreamFlags
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.results import OutputFlags
from lipdrift_app.output.terminal import notify

if TYPE_CHECKING:
    from lipdrift.teaching import Contents, Settings
    from lipdrift_app.options.bank_choice import Person
    from lipdrift_app.recognition.listener import Listener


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
    mouth_only: MouthOnlyOption = False,
    fps: FpsOption = None,
    columns: ColumnsOption = None,
    decimal: DecimalOption = None,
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
    from lipdrift.inputs.live.names import is_live
    from lipdrift.inputs.sources import display_name
    from lipdrift.teaching.diary import DiaryWriter
    from lipdrift_app.recognition.session import Reading, Session
    from lipdrift_app.recognition.setup import PersonWatch, Setup

    options = replace(
        stream.options(),
        single=single,
        wake=acting.wake,
        wake_window=acting.wake_window,
        always_on=tuple(acting.always_on or ()),
    )
    if sentences and not options.grammar:
        raise LipdriftError("--sentences are those of a grammar, so give --grammar FILE too")
    if home and (bank or remote.server):
        raise LipdriftError("--home names a bank, so drop it, or drop --bank and --server")
    output = printing.open([display_name(source) for source in inputs])
    reading = Reading(mouth_only, fps, column_names(columns), decimal)
    session, actions = Session(output, reading, sentences=sentences), None

    def set_up(listener: "Listener", contents: "Contents | None") -> Setup:
        words, own = listener.bank.words, options
        if contents:
            settings = contents.settings
            if no_wake or single:
                settings = replace(settings, wake="")
            if stream.sentence_timeout:
                settings = replace(settings, sentence_timeout=stream.sentence_timeout)
            own = _with_settings(options, settings, words)
        if own.wake_window != StreamOptions.wake_window and not own.wake:
            raise LipdriftError("--wake-window follows a wake phrase, so give --wake WORD too")
        calls = own.always_on + (actions.always_on(words) if actions else ())
        listener.check(own := replace(own, always_on=tuple(dict.fromkeys(calls))))
        return Setup(listener, own, contents.spoken if contents else {})

    # The actions end first, since their outcomes go in the diary.
    with ExitStack() as stack, ExitStack() as actions_stack:
        # A service manager's signal must leave time to write the labels, as Ctrl-C does.
        usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        stack.callback(signal.signal, signal.SIGTERM, usual)
        if acting.actions:
            obeying = session.acting(acting.actions, dry_run=acting.dry_run)
            actions = actions_stack.enter_context(obeying)
        needs_wake = bool(actions) and not (options.wake or no_wake or single)

        def connect() -> "tuple[Listener, Person | None]":
            return stack.enter_context(open_with_person(bank, remote, home, needs_wake=needs_wake))

        can_wait = any(map(is_live, inputs))
        listener, person = session.wait_for("server", connect) if can_wait else connect()
        session.begin(setup := set_up(listener, person.contents if person else None))
        if person:
            session.person = PersonWatch(person, setup, set_up)
            session.diary = stack.enter_context(DiaryWriter(person.teaching, listener.bank.kind))
        actions_stack.callback(output.close)
        for source in inputs:
            session.read(source)
    if session.failed:
        raise typer.Exit(1)


def _with_settings(
    options: StreamOptions, settings: "Settings", words: tuple[str, ...]
) -> StreamOptions:
    """The options with a person's own settings. A wake phrase that was given outranks theirs."""
    if settings.wake and not options.wake:
        if settings.wake not in words:
            raise LipdriftError(
                f"your wake phrase {settings.wake!r} is not taught: teach it, or give --no-wake"
            )
        notify(f"Words count after your wake phrase {settings.wake!r}, unless you give --no-wake.")
    return replace(
        options,
        wake=options.wake or settings.wake,
        always_on=options.always_on + tuple(word for word in settings.always_on if word in words),
        sentence_timeout=settings.sentence_timeout,
    )
