"""The options that every command with `--server` shares."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift_app.options.ignored import warn_ignored

if TYPE_CHECKING:
    from lipdrift.client import Security


def _variable(option: str) -> str:
    """The environment variable that also sets an option."""
    return "LIPDRIFT_" + option.removeprefix("--").replace("-", "_").upper()


def _option(flag: str, description: str, metavar: str | None = None) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        flag, envvar=_variable(flag), help=description, metavar=metavar, rich_help_panel="Server"
    )
    return option


@dataclass(frozen=True)
class SecurityFlags:
    """The options that say how to reach a server safely."""

    tls: Annotated[bool, _option("--tls", "Use TLS, trusting the public authorities.")] = False
    ca: Annotated[Path | None, _option("--ca", "Use TLS, trusting these PEM certificates.")] = None
    certificate: Annotated[
        Path | None, _option("--certificate", "This client's PEM certificate, for mutual TLS.")
    ] = None
    key: Annotated[Path | None, _option("--key", "The private key of --certificate.")] = None
    token_file: Annotated[Path | None, _option("--token-file", "A file with a bearer token.")] = (
        None
    )
    proxy_encrypts: Annotated[
        bool, _option("--proxy-encrypts", "Send the token without TLS: a tunnel or proxy encrypts.")
    ] = False

    def security(self) -> "Security":
        """What a client needs of these options."""
        # gRPC's core would otherwise log each failed handshake above the one-line error.
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")

        from lipdrift.client import Security

        return Security(
            self.ca, self.certificate, self.key, self.token_file, self.tls, self.proxy_encrypts
        )

    def warn_unused(self) -> None:
        """Warn that there is no server. What the environment sets may be for other commands."""
        names = (field.name for field in fields(SecurityFlags))
        given = {name: getattr(self, name) for name in names if _variable(name) not in os.environ}
        warn_ignored("no --server is given", **given)


@dataclass(frozen=True)
class _ServerName:
    server: Annotated[str | None, _option("--server", "Recognise on this server.", "HOST:PORT")] = (
        None
    )
    bank_name: Annotated[str, _option("--bank-name", "A bank in the server's folder.", "NAME")] = ""


@dataclass(frozen=True)
class ServerFlags(SecurityFlags, _ServerName):  # `--help` lists the last base's options first
    """The option group that names a server and says how to reach it."""

    def __post_init__(self) -> None:
        if not self.server:
            self.warn_unused()
