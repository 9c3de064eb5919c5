"""What the commands that listen share: a stream's options, and a bank here or on a server."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Kind, Measurements, check_readable
from lipdrift.options import StreamOptions
from lipdrift_app import connection
from lipdrift_app.text_files import read_text

if TYPE_CHECKING:
    from lipdrift.bank import Bank
    from lipdrift.client import Security
    from lipdrift.recognizer import Listener

_ACTIONS = "Actions"

BankOption = Annotated[
    Path | None,
    typer.Option(
        "--bank",
        help="A file, or digits for the bundled bank. Default: yours, if there is one.",
    ),
]
GrammarOption = Annotated[
    Path | None, typer.Option(help="A file of sentence patterns, such as (light|fan) (on|off).")
]
WordOption = Annotated[
    list[str] | None, typer.Option("--word", help="Listen for this word alone. May be repeated.")
]
PriorOption = Annotated[
    list[str] | None,
    typer.Option(metavar="WORD=WEIGHT", help="How likely a word is, where the others have 1."),
]
ThresholdOption = Annotated[
    float | None, typer.Option(min=0, max=1, help="The least confidence that counts as a match.")
]
ConnectedOption = Annotated[
    bool, typer.Option("--connected", help="Commands may run together, with no pause between.")
]


@dataclass(frozen=True)
class StreamFlags:
    """The option group that says what a stream listens for."""

    grammar: GrammarOption = None
    word: WordOption = None
    prior: PriorOption = None
    threshold: ThresholdOption = None
    connected: ConnectedOption = False
    sentence_timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The longest rest within a sentence. Default: 5."),
    ] = None

    def __post_init__(self) -> None:
        if self.sentence_timeout is not None and not 0 < self.sentence_timeout < math.inf:
            raise LipdriftError("--sentence-timeout must be a number of seconds above 0")

    def options(self) -> StreamOptions:
        """The options of a hands-free stream."""
        return StreamOptions(
            threshold=self.threshold,
            vocabulary=tuple(self.word or ()),
            grammar=read_text(self.grammar, "the grammar") if self.grammar else "",
            priors=dict(map(_prior, self.prior or ())),
            connected=self.connected,
            sentence_timeout=self.sentence_timeout or StreamOptions.sentence_timeout,
        )


@dataclass(frozen=True)
class ServerFlags:
    """The option group that names a server and says how to reach it."""

    server: connection.ServerOption = None
    bank_name: connection.BankNameOption = ""
    tls: connection.TlsOption = False
    ca: connection.CaOption = None
    certificate: connection.CertificateOption = None
    key: connection.KeyOption = None
    token_file: connection.TokenFileOption = None
    proxy_encrypts: connection.ProxyEncryptsOption = False

    def security(self) -> "Security":
        """What a client needs of these options."""
        return connection.security(
            self.tls, self.ca, self.certificate, self.key, self.token_file, self.proxy_encrypts
        )


@dataclass(frozen=True)
class ActionFlags:
    """The option group that makes words act."""

    actions: Annotated[
        Path | None,
        typer.Option(help="A TOML file that says what words do.", rich_help_panel=_ACTIONS),
    ] = None
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Only say what would be done.", rich_help_panel=_ACTIONS),
    ] = False
    wake: Annotated[
        str,
        typer.Option(
            metavar="WORD", help="Count words only just after this one.", rich_help_panel=_ACTIONS
        ),
    ] = ""
    wake_window: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="For how long.", rich_help_panel=_ACTIONS),
    ] = StreamOptions.wake_window
    always_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD",
            help="No wake phrase or grammar silences this word. May be repeated.",
            rich_help_panel=_ACTIONS,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.dry_run and not self.actions:
            raise LipdriftError("--dry-run shows what --actions FILE would do, so give that too")
        if not 0 < self.wake_window < math.inf:
            raise LipdriftError("--wake-window must be above 0 seconds")


class OpenBank(NamedTuple):
    """A bank that streams can be run on, in this process or on a server.

    Attributes:
        pauses: Whether it is known to expect a pause around each command.
        unhinted: Listens as `listen` does, for a caller that gives its own reasons for silence.
    """

    words: tuple[str, ...]
    kind: Kind
    width: int
    rate: float
    columns: tuple[str, ...]
    listen: "Listener"
    unhinted: "Listener"
    pauses: bool = False

    def check(self, options: StreamOptions) -> None:
        """Refuse options that do not suit the bank, before any input is measured."""
        from lipdrift.decoding.decisions import read_options

        read_options(self.words, options)

    def read(self, path: Path, *, mouth_only: bool, fps: float) -> Measurements:
        """Measure a recording as the bank needs it, or refuse it."""
        from lipdrift.inputs.sources import naming, read_measurements

        recording = read_measurements(path, mouth_only=mouth_only or self.kind == "mouth", fps=fps)
        with naming(path):
            recording = recording.in_order_of(self.columns)
            check_readable(recording.kind, recording.width, self.kind, self.width)
        return recording


def local_bank(bank: "Bank") -> OpenBank:
    """A bank in this process."""
    from lipdrift.recognizer import listener

    listen, pauses = listener(bank), bank.pauses is not None
    return OpenBank(
        bank.words, bank.kind, bank.width, bank.rate, bank.columns, listen, listen, pauses
    )


@contextmanager
def open_bank(bank: Path | None, remote: ServerFlags) -> Iterator[OpenBank]:
    """Load the bank, or connect to the server."""
    if bank and remote.server:
        raise LipdriftError("give --bank or --server, not both; LIPDRIFT_SERVER also sets --server")
    if remote.bank_name and not remote.server:
        raise LipdriftError("--bank-name picks one of a server's banks; for a file, give --bank")
    if remote.server:
        security = remote.security()

        from lipdrift.client import Client

        with Client(remote.server, bank=remote.bank_name, security=security) as client:
            info = client.get_bank()
            listeners = client.stream, partial(client.stream, on_hint=lambda _: None)
            yield OpenBank(info.words, info.kind, info.width, info.rate, info.columns, *listeners)
    else:
        from lipdrift.bank.file import load_bank

        yield local_bank(load_bank(bank))


def _prior(setting: str) -> tuple[str, float]:
    try:
        word, weight = setting.rsplit("=", 1)
        return word, float(weight)
    except ValueError:
        raise LipdriftError(f"--prior takes WORD=WEIGHT, such as stop=3, not {setting!r}") from None
