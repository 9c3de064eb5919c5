"""The arguments that the commands of `lipdrift words` share, such as where the words are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.server_access import SecurityFlags

if TYPE_CHECKING:
    from lipdrift.client.teacher import TeacherClient
    from lipdrift.teaching import Teaching
    from lipdrift_training.store import Store


@dataclass(frozen=True)
class _LocationName:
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


@dataclass(frozen=True)
class Location(SecurityFlags, _LocationName):  # `--help` lists the last base's options first
    """A folder, or a person on a server."""

    def __str__(self) -> str:
        return f"“{self.person}” on {self.server}" if self.is_remote else str(self.folder)

    @property
    def folder(self) -> Path:
        """The folder that serves where no server does."""
        from lipdrift.teaching import default_home

        return (self.home or default_home()).absolute()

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
            self.warn_unused()
            yield self.store()
            return
        if not self.person:
            raise LipdriftError("say whose words on the server, with --person NAME")
        with self.client() as client:
            yield client

    def store(self) -> "Store":
        """The store in the folder."""
        from lipdrift_training.store import Store

        return Store(self.folder)

    def client(self) -> "TeacherClient":
        """A connection to the server."""
        security = self.security()
        from lipdrift.client.teacher import TeacherClient

        return TeacherClient(self.server or "", self.person, security=security)


Where = Annotated[Location, GROUP]
Word = Annotated[str, typer.Argument(metavar="WORD", help="Quote a phrase.")]
