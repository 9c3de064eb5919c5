"""`lipdrift live`."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.listening import ActionFlags, ConnectedOption, ServerFlags
from lipdrift_app.teaching import Place
from lipdrift_app.terminal import warn

if TYPE_CHECKING:
    from lipdrift_app.live.access import Access

_PANEL = "Another device"


@dataclass(frozen=True)
class DeviceFlags:
    """The option group that serves the page to another device."""

    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Serve over HTTPS on this address, or on all with 0.0.0.0, to paired devices.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    tls_certificate: Annotated[
        Path | None,
        typer.Option(
            help="The page's PEM certificate. Default: one is made.", rich_help_panel=_PANEL
        ),
    ] = None
    tls_key: Annotated[
        Path | None, typer.Option(help="That certificate's private key.", rich_help_panel=_PANEL)
    ] = None
    new_pairing: Annotated[
        bool,
        typer.Option(
            "--new-pairing", help="Shut out the devices paired so far.", rich_help_panel=_PANEL
        ),
    ] = False

    def __post_init__(self) -> None:
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise LipdriftError("give both --tls-certificate and --tls-key, or neither")
        if self.host is None and (self.tls_certificate or self.new_pairing):
            raise LipdriftError("a certificate and pairing are for another device: give --host too")

    def access(self, home: Path) -> "Access":
        """Where to serve the page, and to whom."""
        from lipdrift_app.live.access import Access
        from lipdrift_app.live.pairing import paired_access

        if self.host is None:
            return Access()
        return paired_access(
            self.host, home / ".pairing", self.tls_certificate, self.tls_key, renew=self.new_pairing
        )


def live(
    bank: Annotated[
        Path | None,
        typer.Option(help="Listen with this bank. Default: your own, or the bundled digits."),
    ] = None,
    home: Annotated[
        Path | None,
        typer.Option(
            envvar="LIPDRIFT_HOME",
            help="The folder of your takes and bank. Default: the system's place for user data.",
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The page's port. 0 picks a free one.")
    ] = 8741,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    connected: ConnectedOption = False,
    *,
    acting: ActionFlags,
    device: DeviceFlags,
    remote: ServerFlags,
) -> None:
    """Open the webcam page, which reads your lips and learns your words."""
    if bank and remote.server:
        raise LipdriftError("--bank and --server both name a bank: give one of them")
    if bank and bank.is_dir():
        raise LipdriftError(f"{bank} is a folder: name a bank file, or give the folder as --home")
    if not 0 < acting.wake_window < float("inf"):
        raise LipdriftError("--wake-window must be above 0 seconds")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")

    import asyncio

    from lipdrift_app.live.process import run
    from lipdrift_app.live.service import Source
    from lipdrift_app.live.studio import Setup

    named = None
    if bank:
        named = Source("file", bank.name, bank)
    elif remote.server:
        named = Source("server", remote.server, None, remote.bank_name, remote.security())
    home = Place(home).folder
    if remote.bank_name and not remote.server:
        warn(f"--bank-name needs --server, so this teaches into {home}: see --home")
    setup = Setup(
        home, named, acting.wake, acting.wake_window, connected, acting.actions, acting.dry_run
    )
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(run(setup, device.access(home), port, open_browser=browser))
