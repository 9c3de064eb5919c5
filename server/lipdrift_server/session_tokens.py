"""Short-lived tokens for one person, which a backend obtains for a browser or a phone.

Such a token is sealed with the token of the server's file that asked for it. So every replica can
check it without shared state, and it dies when that token is revoked.
"""

import base64
import hashlib
import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken

from lipdrift.numeric.arrays import Seconds

DEFAULT_LIFETIME: Seconds = 900.0
LONGEST_LIFETIME: Seconds = 86_400.0
SHORTEST_ISSUER = 32
"""Characters. Whoever holds a sealed token could find a short issuer by trying every one."""


class Session(NamedTuple):
    """What a short-lived token allows, until `expires` in seconds since 1970."""

    person: str
    teach: bool
    expires: float

    def has_expired(self) -> bool:
        """Whether its time is over."""
        return time.time() >= self.expires


def seal(session: Session, issuer: bytes) -> str:
    """The token for a session, given the digest of the token that vouches for it."""
    return f"{_name(issuer)}.{_cipher(issuer).encrypt(json.dumps(session).encode()).decode()}"


def read(token: str, issuers: Iterable[bytes]) -> tuple[bytes, Session] | None:
    """A token's issuer and session, or None if none of `issuers` sealed it."""
    name, _, sealed = token.partition(".")
    if not sealed or not sealed.isascii():
        return None
    for issuer in issuers:
        if _name(issuer) == name:
            try:
                return issuer, Session(*json.loads(_cipher(issuer).decrypt(sealed)))
            except InvalidToken:
                return None
    return None


def _name(issuer: bytes) -> str:
    return hashlib.sha256(issuer).hexdigest()[:16]


def _cipher(issuer: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(issuer))
