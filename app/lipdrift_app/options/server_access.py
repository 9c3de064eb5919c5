"""The options that every command with `--server` shares."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lipdrift.client import Security


def _option(flag: str, description: str, metavar: str | None = None) -> typer.models.OptionInfo:
    variable = "LIPDRIFT_" + flag.removeprefix("--").replace("-", "_").upper()
    option: typer.models.OptionInfo = typer.Option(
        flag, envvar=variable, help=description, metavar=metavar, rich_help_panel="Server"
    )
    return option


ServerOption = Annotated[str | None, _option("--server", "Recognise on this server.", "HOST:PORT")]
BankNameOption = Annotated[str, _option("--bank-name", "A bank in the server's folder.", "NAME")]
TlsOption = Annotated[bool, _option("--tls", "Use TLS, trusting the public authorities.")]
CaOption = Annotated[Path | None, _option("--ca", "Use TLS, trusting these PEM certificates.")]
CertificateOption = Annotated[
    Path | None, _option("--certificate", "This client's PEM certificate, for mutual TLS.")
]
KeyOption = Annotated[Path | None, _option("--key", "The private key of --certificate.")]
TokenFileOption = Annotated[Path | None, _option("--token-file", "A file with a bearer token.")]
ProxyEncryptsOption = Annotated[
    bool, _option("--proxy-encrypts", "Send the token without TLS: a tunnel or proxy encrypts.")
]


def security(
    tls: bool,
    ca: Path | None,
    certificate: Path | None,
    key: Path | None,
    token_file: Path | None,
    proxy_encrypts: bool = False,
) -> "Security":
    """What a client needs of those options."""
    # gRPC's core would otherwise log each failed handshake above the one-line error.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")

    from lipdrift.client import Security

    return Security(ca, certificate, key, token_file, tls, proxy_encrypts)
