"""How a client and a server prove who they are."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

import grpc

from lipdrift.client.addresses import is_local
from lipdrift.client.own_token import own_token_for
from lipdrift.errors import LipdriftError

_USABLE_KEYS = ("P-256", "P-384", "RSA")
_KEY_NAMES = {  # by curve or by object identifier
    "secp256r1": "P-256",
    "secp384r1": "P-384",
    "secp521r1": "P-521",
    "1.2.840.113549.1.1.1": "RSA",
    "1.2.840.113549.1.1.10": "RSA-PSS",
    "1.3.101.112": "Ed25519",
    "1.3.101.113": "Ed448",
}


@dataclass(frozen=True)
class Security:
    """The files with which a client connects. Naming `ca` or `certificate` turns TLS on.

    Attributes:
        ca: PEM certificates of the authorities that vouch for the server.
        certificate: The client's own PEM certificate, for mutual TLS.
        key: That certificate's private key.
        token_file: Holds a bearer token. It is read for each call, so it can be replaced.
            Without one, a teaching server of the same account gets the token that it made.
        tls: Use TLS even without `ca`, and trust the public authorities.
        proxy_encrypts: Something else encrypts the connection, such as a tunnel or a service mesh.
            Without this or TLS, a token is sent only to this machine.
    """

    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    token_file: Path | None = None
    tls: bool = False
    proxy_encrypts: bool = False

    def __post_init__(self) -> None:
        if (self.certificate is None) != (self.key is None):
            raise LipdriftError("mutual TLS needs both a certificate and its key")


def credentials(security: Security, address: str) -> grpc.ChannelCredentials | None:
    """The channel's credentials, or None for a plain channel, which must not expose a token."""
    files = (security.ca, security.key, security.certificate)
    if not security.tls and not any(files):
        if security.token_file and not (security.proxy_encrypts or is_local(address)):
            raise LipdriftError(
                f"the token would travel to {address} unencrypted: use TLS (--tls or --ca), "
                "or say that a tunnel or proxy encrypts the connection (--proxy-encrypts)"
            )
        return None
    if security.certificate:
        check_certificate(security.certificate)
    return grpc.ssl_channel_credentials(*(read_secret(path) if path else None for path in files))


def check_certificate(path: Path) -> None:
    """Refuse a certificate with which gRPC would fail every handshake (grpc/grpc#24252).

    Only its own key matters: an authority's may be Ed25519 or P-521.
    """
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        certificate = x509.load_pem_x509_certificate(read_secret(path))
        key = certificate.public_key()
    except LipdriftError:
        raise
    except (ValueError, UnsupportedAlgorithm) as error:
        raise LipdriftError(f"cannot use {path} as a PEM certificate") from error
    if isinstance(key, ec.EllipticCurvePublicKey):
        kind = key.curve.name
    else:
        kind = certificate.public_key_algorithm_oid.dotted_string
    if (kind := _KEY_NAMES.get(kind, kind)) not in _USABLE_KEYS:
        raise LipdriftError(
            f"{path} has a key of the kind {kind}, which gRPC cannot use: "
            "make the certificate with a P-256, P-384 or RSA key"
        )


def metadata(security: Security, address: str) -> tuple[tuple[str, str], ...]:
    """The headers that each call to `address` carries."""
    file = security.token_file or own_token_for(address)
    return (("authorization", f"Bearer {read_token(file)}"),) if file else ()


def read_token(path: Path) -> str:
    """The one token in a file."""
    token = read_secret(path).removeprefix(codecs.BOM_UTF8).strip()
    if not re.fullmatch(rb"[!-~]+", token):
        raise LipdriftError(f"{path} must hold one token, in ASCII without spaces")
    return token.decode()


def read_secret(path: Path) -> bytes:
    """The content of a certificate, key or token file."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise LipdriftError(f"cannot read {path}: {error.strerror}") from error
