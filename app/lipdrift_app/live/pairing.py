"""The page's secret, and the certificate with which the page is served to another device.

Both are kept, so that a browser stays paired and goes on trusting the page across restarts.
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

from lipdrift.client.security import read_secret
from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, private_folder, write_atomically
from lipdrift_app.live.access import Access

_SECRET_BYTES = 24
_LIFE = timedelta(days=820)  # Apple's systems refuse a certificate of over 825 days
_RENEWAL = timedelta(days=90)  # before the end, so that it does not expire while being served
_PEM = serialization.Encoding.PEM
_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)


def paired_access(
    host: str | None,
    folder: Path,
    certificate: Path | None = None,
    key: Path | None = None,
    *,
    renew: bool = False,
) -> Access:
    """Serve to those who hold the secret that is kept in `folder`.

    Args:
        host: Where to serve over HTTPS. None serves on loopback, which needs no certificate.
        certificate: The user's PEM chain. Without one, a certificate is made.
        renew: Make a new secret, which shuts out every device that was paired.
    """
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        private_folder(folder)
    except OSError as error:
        raise LipdriftError(f"cannot make {folder}: {error.strerror}") from error
    secret, camera_file = _secret(folder / "secret", renew), folder / "camera"
    if renew:
        camera_file.unlink(missing_ok=True)
    if host is None:
        return Access(secret, camera_file)
    names, fingerprint, authority = _names_of(host), "", b""
    if certificate:
        certified = _certified_names(_load(certificate)[0])
        # The link should use a name for which the browser will not warn.
        names = [*(name for name in names if name in certified), *certified, *names]
    else:
        certificate = key = folder / "certificate.pem"
        if not _is_good_for(certificate, names[0]):
            write_atomically(certificate, _generate(names), private=True)
        own, signer = _load(certificate)
        fingerprint = own.fingerprint(hashes.SHA256()).hex(":").upper()
        authority = signer.public_bytes(serialization.Encoding.DER)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        tls.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise LipdriftError(
            f"cannot serve with {certificate}: {key} must be its private key, in PEM with no "
            f"passphrase ({error.strerror})"
        ) from error
    return Access(
        secret, camera_file, host, tuple(dict.fromkeys(names)), tls, fingerprint, authority
    )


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
        write_atomically(path, secrets.token_urlsafe(_SECRET_BYTES).encode(), private=True)
    make_private(path)
    return read_secret(path).strip().decode("ascii", "ignore")


def _load(path: Path) -> list[x509.Certificate]:
    content = read_secret(path)
    try:
        return x509.load_pem_x509_certificates(content)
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
        certificate, _ = _load(path)
    except (LipdriftError, ValueError):  # it is missing or damaged, or comes without its authority
        return False
    lasts = certificate.not_valid_after_utc > datetime.now(UTC) + _RENEWAL
    return lasts and name in _certified_names(certificate)


def _generate(names: list[str]) -> bytes:
    """A private key, its certificate, and the authority that signed that, in one PEM file.

    A browser forgets a warning that was clicked away: Chrome does after a week. What lasts is an
    installed certificate, and Android installs only those of authorities. This authority's key is
    never saved, so it can vouch for nothing else.
    """
    key, signing_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    begins = datetime.now(UTC) - timedelta(days=1)  # the tablet's clock may be behind
    issuer = _common_name(f"lipdrift {secrets.token_hex(4)}")

    def certify(
        subject: x509.Name, owner: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType
    ) -> bytes:
        public, serial = owner.public_key(), x509.random_serial_number()
        builder = x509.CertificateBuilder(issuer, subject, public, serial, begins, begins + _LIFE)
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signing_key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return builder.sign(signing_key, hashes.SHA256()).public_bytes(_PEM)

    own = certify(
        _common_name("lipdrift live"),
        key,
        x509.SubjectAlternativeName(map(_general_name, names)),
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
    )
    authority = certify(issuer, signing_key, x509.BasicConstraints(True, 0), _SIGNS_CERTIFICATES)
    unencrypted = serialization.NoEncryption()
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, unencrypted) + own + authority


def _common_name(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
