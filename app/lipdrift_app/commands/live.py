"""`lipdrift live`."""

import contextlib
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.listening import ActionFlags, BankOption, ConnectedOption
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.terminal import warn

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
            "--new-pairing", help="Shut out the browsers paired so far.", rich_help_panel=_PANEL
        ),
    ] = False

    def __post_init__(self) -> None:
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise LipdriftError("give both --tls-certificate and --tls-key, or neither")
        if self.host is None and self.tls_certificate:
            raise LipdriftError("a certificate is for another device: give --host too")

    def access(self, home: Path) -> "Access":
        """Where to serve the page, and to whom."""
        from lipdrift_app.live.pairing import paired_access

        return paired_access(
            self.host, home / ".pairing", self.tls_certificate, self.tls_key, renew=self.new_pairing
        )


def live(
    bank: BankOption = None,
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
    acting: Annotated[ActionFlags, GROUP],
    device: Annotated[DeviceFlags, GROUP],
    remote: Annotated[ServerFlags, GROUP],
) -> None:
    """Open the webcam page, which reads your lips and learns your words."""
    if bank and remote.server:
        raise LipdriftError("--bank and --server both name a bank: give one of them")
    if bank and bank.is_dir():
        raise LipdriftError(f"{bank} is a folder: name a bank file, or give the folder as --home")

    import asyncio

    from lipdrift.teaching import default_home
    from lipdrift_app.live.options import LiveOptions
    from lipdrift_app.live.process import run

    home = (home or default_home()).absolute()
    if remote.bank_name and not remote.server:
        warn(f"--bank-name needs --server, so this teaches into {home}: see --home")
    options = LiveOptions(
        home, bank, remote.server or "", remote.bank_name, remote.security(), connected, acting
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as on Ctrl-C
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(run(options, device.access(home), port, open_browser=browser))
