"""Reads the server's token file, and gives each call the permit of its token."""

import asyncio
import contextlib
import hashlib
import logging
import re
from dataclasses import dataclass
from pathlib import Path

import grpc

from lipdrift.client.addresses import is_loopback
from lipdrift.client.own_token import announcing, make_own_token
from lipdrift.errors import LipdriftError
from lipdrift.language.words import spell
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.access import session_tokens
from lipdrift_server.access.permits import Permit, Scope, needs_token
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal
from lipdrift_server.settings import ServerSettings

logger = logging.getLogger(__name__)

# An editor or a shell empties or removes a file for a moment as it saves it.
_SAVING: Seconds = 0.2


@dataclass(frozen=True)
class _Reading:
    scopes: dict[bytes, Scope]
    fault: str = ""


class Tokens:
    """The tokens that a server accepts.

    With a token file, every call needs one of its tokens. Without one, anybody may use the banks
    of `--bank`, and everything about a taught person needs the account's own token.

    Attributes:
        path: The file in use, if there is one.
    """

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self.path, self._metrics = settings.token_file, metrics
        self._is_own = bool(settings.teach and not settings.token_file)
        self._refreshing = asyncio.Lock()
        self._reading = _Reading({})
        if not (settings.token_file or settings.teach):
            return
        if not (is_loopback(settings.host) or settings.tls_certificate or settings.proxy_encrypts):
            raise LipdriftError(
                f"tokens would reach {settings.host} unencrypted: use TLS (--tls-certificate and "
                "--tls-key), or say that a proxy encrypts the connections (--proxy-encrypts)"
            )
        self.path = settings.token_file or make_own_token()
        self._reading = self._read(self.path)
        if not self._reading.scopes or self._reading.fault:
            empty = f"{self.path} holds no token: write one on each line"
            raise LipdriftError(self._reading.fault or empty)

    def announce(self, address: str) -> contextlib.AbstractContextManager[None]:
        """Have the account's clients send its own token to `address`, if that token is in use."""
        return announcing(address) if self._is_own else contextlib.nullcontext()

    async def refresh(self) -> None:
        """Read the file again. A change counts once two readings in a row agree."""
        if self.path is None:
            return
        async with self._refreshing:
            known = earlier = self._reading
            while (reading := await asyncio.to_thread(self._read, self.path)) != earlier:
                earlier = reading
                await asyncio.sleep(_SAVING)
            self._reading = reading
        if reading == known:
            return
        self._metrics.show_token_reload(failed=bool(reading.fault))
        count = len(reading.scopes)
        if reading.fault:
            logger.error("tokens not reloaded", extra={"cause": reading.fault, "tokens": count})
        else:
            level = logging.INFO if count else logging.WARNING
            logger.log(level, "tokens reloaded", extra={"tokens": count})

    def permit(self, authorization: str) -> Permit:
        """The permit of the token in a call's `authorization` header."""
        scheme, _, token = authorization.partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        scopes = self._reading.scopes
        if (digest := _digest(token)) in scopes:
            return Permit(scopes[digest], digest, len(token))
        if opened := session_tokens.read(token, scopes):
            digest, session = opened
            permit = Permit(scopes[digest], digest, session=session)
            self.renew(permit)
            return permit
        if self._is_own:
            return Permit(None)
        if self.path is None:
            return Permit(Scope())
        raise needs_token()

    def renew(self, permit: Permit) -> None:
        """Refuse an open call whose token has expired, or no longer allows what the call uses."""
        if permit.session and permit.session.has_expired():
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "this call's token has expired")
        if permit.digest:
            if permit.digest not in self._reading.scopes:
                raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "this call's token has been revoked")
            permit.renew(self._reading.scopes[permit.digest])

    def _read(self, path: Path) -> _Reading:
        reading = _read_file(path, self._reading.scopes)
        if self._is_own:  # its file holds the token alone, so that clients can read it too
            return _Reading(dict.fromkeys(reading.scopes, Scope(None, None)), reading.fault)
        return reading


def _digest(token: str) -> bytes:
    # Tokens are looked up by digest, so the time that a lookup takes says nothing about them.
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _read_file(path: Path, known: dict[bytes, Scope]) -> _Reading:
    """A faulty file grants nothing new, and still revokes the known tokens that it lacks."""
    try:
        content = path.read_bytes()
    except OSError as error:
        gone = isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError)
        return _Reading({} if gone else known, f"cannot read {path}: {error.strerror}")
    try:
        return _Reading(_parse(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        fault = f"{path} is not UTF-8 text"
    except LipdriftError as error:
        fault = f"{path}, {error}"
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    listed = {_digest(word) for line in lines for word in line.split()[:1]}
    return _Reading({digest: known[digest] for digest in listed & known.keys()}, fault)


def _parse(text: str) -> dict[bytes, Scope]:
    scopes = {}
    for number, line in enumerate(map(spell, text.splitlines()), start=1):
        if not line or line.startswith("#"):
            continue
        token, _, rest = line.partition(" ")
        if not re.fullmatch("[!-~]+", token):
            raise LipdriftError(f"line {number}: a token must be printable ASCII")
        if _digest(token) in scopes:
            raise LipdriftError(f"line {number}: this token is listed twice")
        banks, *people = re.split("(?:^|[ ,])write:", rest, maxsplit=1)
        if not people:
            scopes[_digest(token)] = Scope(_names(banks) if banks else None)
        elif _names(people[0]):
            read, write = (None if "*" in some else some for some in map(_names, (banks, *people)))
            scopes[_digest(token)] = Scope(read, write)
        else:
            raise LipdriftError(f"line {number}: `write:` needs names after it, or * for everyone")
    return scopes


def _names(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(spell, text.split(","))))
