"""Short-lived tokens for one person, which a backend obtains for a browser or a phone.

Its *issuer* is the token of the server's file that asked for it. The issuer's digest encrypts it.
So every replica can check it without shared state, and revoking the issuer ends it.
"""

import base64
import hashlib
import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken

from lipdrift.numeric.arrays import Seconds

DEFAULT_LIFETIME: Seconds = 900.0  # recognizer.proto promises both
LONGEST_LIFETIME: Seconds = 86_400.0
SHORTEST_ISSUER = 32
"""Characters. The holder of a short-lived token could guess a shorter issuer by brute force."""


class SessionToken(NamedTuple):
    """What a short-lived token allows, until `expires` in seconds since 1970."""

    person: str
    teach: bool
    expires: float

    def has_expired(self) -> bool:
        """Whether its time is over."""
        return time.time() >= self.expires


def seal(session: SessionToken, issuer: bytes) -> str:
    """The token for a session, given the digest of its issuer."""
    return f"{_name(issuer)}.{_cipher(issuer).encrypt(json.dumps(session).encode()).decode()}"


def read(token: str, issuers: Iterable[bytes]) -> tuple[bytes, SessionToken] | None:
    """A token's issuer and session, or None if none of `issuers` sealed it."""
    name, _, sealed = token.partition(".")
    if not sealed or not sealed.isascii():
        return None
    for issuer in issuers:
        if _name(issuer) == name:
            try:
                return issuer, SessionToken(*json.loads(_cipher(issuer).decrypt(sealed)))
            except InvalidToken:
                return None
    return None


def _name(issuer: bytes) -> str:
    return hashlib.sha256(issuer).hexdigest()[:16]


def _cipher(issuer: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(issuer))
