"""How a client and a server prove who they are."""

import re
from dataclasses import dataclass
from pathlib import Path

import grpc

from lipdrift.errors import LipdriftError


@dataclass(frozen=True)
class Security:
    """The files with which a client connects. Naming `ca` or `certificate` turns TLS on.

    Attributes:
        ca: PEM certificates of the authorities that vouch for the server.
        certificate: The client's own PEM certificate, for mutual TLS.
        key: That certificate's private key.
        token_file: Holds a bearer token. It is read for each call, so it can be replaced.
        tls: Use TLS even without `ca`, and trust the public authorities.
    """

    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    token_file: Path | None = None
    tls: bool = False

    def __post_init__(self) -> None:
        if (self.certificate is None) != (self.key is None):
            raise LipdriftError("mutual TLS needs both a certificate and its key")


def credentials(security: Security) -> grpc.ChannelCredentials | None:
    """The channel's credentials, or None for a plain channel."""
    files = (security.ca, security.key, security.certificate)
    if not security.tls and not any(files):
        return None
    return grpc.ssl_channel_credentials(*(read_secret(path) if path else None for path in files))


def metadata(security: Security) -> tuple[tuple[str, str], ...]:
    """The headers that each call carries."""
    if security.token_file is None:
        return ()
    token = read_secret(security.token_file).strip()
    if not re.fullmatch(rb"[!-~]+", token):
        raise LipdriftError(f"{security.token_file} must hold one token, in ASCII without spaces")
    return (("authorization", f"Bearer {token.decode()}"),)


def read_secret(path: Path) -> bytes:
    """The content of a certificate, key or token file."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise LipdriftError(f"cannot read {path}: {error.strerror}") from error
