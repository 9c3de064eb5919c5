"""The secret and the certificate with which the page is served to another device.

Both are kept, so that a tablet stays paired, and its browser stays satisfied, across restarts.
"""

import ipaddress
import secrets
import socket
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from yarl import URL

from lipdrift.atomic import write_atomically
from lipdrift.client.security import read_secret
from lipdrift.errors import LipdriftError
from lipdrift_app.live.access import Access

_SECRET_BYTES = 24
_LIFE = timedelta(days=820)  # Apple's systems refuse a certificate of over 825 days
_RENEWAL = timedelta(days=90)  # before the end, so that it does not expire while being served


def paired_access(
    host: str, folder: Path, certificate: Path | None, key: Path | None, *, renew: bool = False
) -> Access:
    """Serve on `host` over HTTPS, to those who hold the secret that is kept in `folder`.

    Args:
        certificate: The user's PEM chain. Without one, a self-signed certificate is made.
        renew: Make a new secret, which shuts out every device that was paired.
    """
    names, fingerprint = _names_of(host), ""
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise LipdriftError(f"cannot make {folder}: {error.strerror}") from error
    if certificate:
        certified = _certified_names(_load(certificate))
        # The link should use a name for which the browser will not warn.
        names = [*(name for name in names if name in certified), *certified, *names]
    else:
        certificate = key = folder / "certificate.pem"
        if not _is_good_for(certificate, names[0]):
            _write_private(certificate, _self_signed(names))
        fingerprint = _load(certificate).fingerprint(hashes.SHA256()).hex(":").upper()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        tls.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise LipdriftError(
            f"cannot serve with {certificate}: {key} must be its private key, in PEM with no "
            f"passphrase ({error.strerror})"
        ) from error
    secret = _secret(folder / "secret", renew)
    return Access(host, tuple(dict.fromkeys(names)), tls, secret, fingerprint)


def _names_of(host: str) -> list[str]:
    """What other devices may call `host`. For 0.0.0.0 or ::, that is each of its addresses."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        with suppress(ValueError):
            if name := URL.build(host=host).raw_host:
                return [name]
        raise LipdriftError(
            f"--host takes this machine's address or name, without a port, not {host!r}"
        ) from None
    if not address.is_unspecified:
        return [str(address)]
    found = [
        ipaddress.ip_address(each.ip if isinstance(each.ip, str) else each.ip[0])
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
    ]
    usable = [each for each in found if each.version == address.version and not each.is_link_local]
    # Home routers give out 192.168.*, and containers and VPNs mostly the other private ranges.
    usable.sort(key=lambda each: (each.is_loopback, not str(each).startswith("192.168.")))
    machine = socket.gethostname().lower().removesuffix(".local")
    own = [machine, f"{machine}.local"] if machine.isascii() else []
    return [*map(str, usable), "localhost", *own]


def _secret(path: Path, renew: bool) -> str:
    if renew or not path.exists() or len(read_secret(path).strip()) < _SECRET_BYTES:
        _write_private(path, secrets.token_urlsafe(_SECRET_BYTES).encode())
    return read_secret(path).strip().decode("ascii", "ignore")


def _write_private(path: Path, content: bytes) -> None:
    write_atomically(path, content)
    path.chmod(0o600)


def _load(path: Path) -> x509.Certificate:
    content = read_secret(path)
    try:
        return x509.load_pem_x509_certificates(content)[0]
    except ValueError as error:
        raise LipdriftError(f"{path} holds no PEM certificate") from error


def _certified_names(certificate: x509.Certificate) -> list[str]:
    try:
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return []
    listed = [*names.get_values_for_type(x509.DNSName), *names.get_values_for_type(x509.IPAddress)]
    return [str(name).lower() for name in listed if "*" not in str(name)]


def _is_good_for(path: Path, name: str) -> bool:
    try:
        certificate = _load(path)
    except LipdriftError:
        return False
    lasts = certificate.not_valid_after_utc > datetime.now(UTC) + _RENEWAL
    return lasts and name in _certified_names(certificate)


def _self_signed(names: list[str]) -> bytes:
    """A private key and its certificate, in one PEM file so that they are replaced together."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "lipdrift live")])
    begins = datetime.now(UTC) - timedelta(days=1)  # the tablet's clock may be behind
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(begins)
        .not_valid_after(begins + _LIFE)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
