"""Where `lipdrift words` finds a person's takes, and how it prints them."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app import connection
from lipdrift_app.terminal import counted, print_table, show, warn

if TYPE_CHECKING:
    from lipdrift.client.teacher import TeacherClient
    from lipdrift.teaching import Change, Contents, KeptTake, Report, Teaching


@dataclass(frozen=True)
class Place:
    """A folder, or a person on a server."""

    home: Annotated[
        Path | None,
        typer.Option(
            envvar="LIPDRIFT_HOME",
            metavar="DIR",
            help="The folder of the takes and bank. Default: that of the webcam page.",
        ),
    ] = None
    server: Annotated[
        str | None,
        typer.Option(
            envvar="LIPDRIFT_SERVER",
            metavar="HOST:PORT",
            help="A server that was started with --teach.",
            rich_help_panel="Server",
        ),
    ] = None
    person: Annotated[
        str,
        typer.Option(
            "--person",
            "--bank-name",
            envvar="LIPDRIFT_BANK_NAME",
            metavar="NAME",
            help="Whose words on that server.",
            rich_help_panel="Server",
        ),
    ] = ""
    tls: connection.TlsOption = False
    ca: connection.CaOption = None
    certificate: connection.CertificateOption = None
    key: connection.KeyOption = None
    token_file: connection.TokenFileOption = None

    def __str__(self) -> str:
        return f"“{self.person}” on {self.server}" if self.is_remote else str(self.folder)

    @property
    def folder(self) -> Path:
        """The folder that serves where no server does."""
        import platformdirs

        return (self.home or platformdirs.user_data_path("lipdrift")).absolute()

    @property
    def is_remote(self) -> bool:
        """Whether the server is meant. An option outranks a variable of the environment."""
        if self.home and self.server:
            ambient_home = self.home == Path(os.environ.get("LIPDRIFT_HOME") or os.devnull)
            if ambient_home == (self.server == os.environ.get("LIPDRIFT_SERVER")):
                raise LipdriftError("--home and --server both say where the words are: give one")
            return ambient_home
        if not self.server and self.person not in ("", os.environ.get("LIPDRIFT_BANK_NAME")):
            raise LipdriftError("--person needs --server. A folder holds one person: see --home")
        return bool(self.server)

    @contextmanager
    def opened(self) -> Iterator["Teaching"]:
        """The person's store."""
        if not self.is_remote:
            from lipdrift_training.store import Store

            yield Store(self.folder)
            return
        if not self.person:
            raise LipdriftError("say whose words on the server, with --person NAME")
        with self.client() as client:
            yield client

    def client(self) -> "TeacherClient":
        """A connection to the server."""
        security = connection.security(
            self.tls, self.ca, self.certificate, self.key, self.token_file
        )
        from lipdrift.client.teacher import TeacherClient

        return TeacherClient(self.server or "", self.person, security=security)


def change_and_train(
    teaching: "Teaching", make: Callable[[], "Change"], verb: str = "Done", *, as_json: bool
) -> None:
    """Make a change, name it, and bring the bank up to date."""
    change, report = make(), None
    if not as_json:
        show(f"{verb}: {change.description}.")
    try:
        report = teaching.train()
    except LipdriftError as error:
        raise LipdriftError(f"the change is kept, but the bank is not trained: {error}") from error
    finally:
        if as_json:
            show(json.dumps({"change": asdict(change), "report": report and asdict(report)}))
    if not as_json:
        _print_report(report)


def print_contents(place: Place, *, takes: bool, as_json: bool) -> None:
    """List a person's words, once the bank has caught up with them, or else a server's people."""
    if place.is_remote and not place.person:
        with place.client() as client:
            people = client.people()
        show(json.dumps({"people": people}) if as_json else "\n".join(people) or "Nobody yet.")
        return
    with place.opened() as teaching:
        contents = teaching.read()
        if contents.stale:
            try:
                teaching.train()
            except LipdriftError as error:
                warn(f"the bank is behind the takes: {error}")
            contents = teaching.read()
    if as_json:
        show(json.dumps(asdict(contents)))
    elif contents.created:
        _print_words(contents, takes)
    else:
        show(f"Nothing has been taught in {place}.")


def _print_words(contents: "Contents", takes: bool) -> None:
    rows = [(word.text, len(word.takes)) for word in contents.words]
    others = ("(rest and talk)", contents.background), ("(in the bin)", contents.bin)
    print_table(("Word", "Takes"), rows + [(name, len(kept)) for name, kept in others if kept])
    for word, text in contents.spoken.items():
        show(f"“{word}” says “{text}”.")
    for heading, listed in (("Takes", contents.takes), ("In the bin", contents.bin)):
        if takes and listed:
            show("\n".join([f"\n{heading}:", *map(_describe, listed)]))
    show()
    _print_report(contents.report)
    for verb, change in (("undo", contents.undo), ("redo", contents.redo)):
        if change:
            show(f"Next to {verb}: {change.description}.")


def _describe(take: "KeptTake") -> str:
    facts = take.origin, take.sitting and f"sitting {take.sitting}", take.recorded
    return "  ".join(str(fact) for fact in (take.id, take.word, *facts) if fact)


def _print_report(report: "Report | None") -> None:
    if report is None:
        show("There is no bank.")
        return
    for line in report.unreadable:
        warn(f"left out {line}")
    for first, second, share in report.look_alikes:
        warn(f"{first!r} and {second!r} look alike on the lips: {share:.0%} were confused")
    show(
        f"The bank knows {counted(len(report.words), 'word')} from {counted(report.takes, 'take')}."
    )
    if report.accuracy is not None:
        show(f"Cross-validated accuracy: {report.accuracy:.1%}. {report.caveat}".rstrip())
