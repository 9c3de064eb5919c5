"""`lipdrift live`."""

import contextlib
import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app import connection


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
    server: connection.ServerOption = None,
    bank_name: connection.BankNameOption = "",
    tls: connection.TlsOption = False,
    ca: connection.CaOption = None,
    certificate: connection.CertificateOption = None,
    key: connection.KeyOption = None,
    token_file: connection.TokenFileOption = None,
) -> None:
    """Open the webcam page, which reads your lips and learns your words."""
    if bank and server:
        raise LipdriftError("--bank and --server both name a bank: give one of them")
    if bank and bank.is_dir():
        raise LipdriftError(f"{bank} is a folder: name a bank file, or give the folder as --home")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")

    import asyncio

    import platformdirs

    from lipdrift.client import AsyncClient
    from lipdrift_app.live.folder import TakeFolder
    from lipdrift_app.live.process import run
    from lipdrift_app.live.service import Source

    named = None
    if bank:
        named = Source("file", bank.name, bank)
    elif server:
        security = connection.security(tls, ca, certificate, key, token_file)
        client = partial(AsyncClient, server, bank=bank_name, security=security)
        named = Source("server", server, connect=client)
    folder = TakeFolder((home or platformdirs.user_data_path("lipdrift")).absolute())
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(run(folder, named, port, open_browser=browser))
