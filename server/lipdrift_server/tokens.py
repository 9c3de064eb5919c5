"""Bearer tokens: the banks that each may use, and the people for whom it may teach."""

import asyncio
import hashlib
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import grpc

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.words import spell
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal

logger = logging.getLogger(__name__)

# An editor or a shell empties or removes a file for a moment as it saves it.
_SAVING: Seconds = 0.2


@dataclass(frozen=True)
class Scope:
    """The names that a token may read and write. None stands for every name."""

    read: frozenset[str] | None = None
    write: frozenset[str] | None = frozenset()


class Permit:
    """What one call may do. It remembers what it allowed, so that a narrower scope can end it."""

    def __init__(self, digest: bytes, scope: Scope) -> None:
        self.digest, self._scope = digest, scope
        self._read: set[str] = set()
        self._written: set[str] = set()

    def check(self, bank: str) -> None:
        """Refuse a bank that is not permitted, whether or not it exists."""
        if not (self._scope.read is None or bank in self._scope.read or self.may_write(bank)):
            message = f"this token may not use the bank {bank!r}"
            raise Refusal(grpc.StatusCode.PERMISSION_DENIED, message)
        self._read.add(bank)

    def may_write(self, person: str) -> bool:
        """Whether the call may see and change a person's words and takes."""
        return self._scope.write is None or person in self._scope.write

    def check_write(self, person: str) -> None:
        """Refuse a person for whom the call may not teach, whether or not they exist."""
        if not self.may_write(person):
            message = (
                f"this token may not teach for {person!r}: "
                "its line in the server's token file needs `write:` and that name"
            )
            raise Refusal(grpc.StatusCode.PERMISSION_DENIED, message)
        self._written.add(person)

    def renew(self, scope: Scope | None) -> None:
        """Take the token's present scope, and refuse if it does not cover what was allowed."""
        if scope is None:
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "this call's token has been revoked")
        self._scope = scope
        for bank in self._read:
            self.check(bank)
        for person in self._written:
            self.check_write(person)


@dataclass(frozen=True)
class _Reading:
    scopes: dict[bytes, Scope]
    fault: str = ""


class Tokens:
    """The tokens in a file. Without a file, every caller may do everything."""

    def __init__(self, path: Path | None, metrics: Metrics) -> None:
        self._path, self._metrics = path, metrics
        self._reading = _read(path, {}) if path else _Reading({b"": Scope(None, None)})
        self._refreshing = asyncio.Lock()
        if not self._reading.scopes or self._reading.fault:
            empty = f"{path} holds no token: write one on each line"
            raise LipdriftError(self._reading.fault or empty)

    async def refresh(self) -> bool:
        """Read the file again, and say whether anything has changed."""
        if self._path is None:
            return False
        async with self._refreshing:
            known = earlier = self._reading
            while (reading := await asyncio.to_thread(_read, self._path, known.scopes)) != earlier:
                earlier = reading
                await asyncio.sleep(_SAVING)
            self._reading = reading
        if reading == known:
            return False
        self._metrics.show_token_reload(failed=bool(reading.fault))
        count = len(reading.scopes)
        if reading.fault:
            logger.error("tokens not reloaded", extra={"cause": reading.fault, "tokens": count})
        else:
            level = logging.INFO if count else logging.WARNING
            logger.log(level, "tokens reloaded", extra={"tokens": count})
        return True

    def permit(self, headers: Iterable[tuple[str, str | bytes]]) -> Permit:
        """The permit of the token in a call's headers."""
        digest = b""
        if self._path:
            scheme, _, token = str(dict(headers).get("authorization", "")).partition(" ")
            digest = _digest(token.strip()) if scheme.lower() == "bearer" else b""
        if digest not in self._reading.scopes:
            message = "this server needs a valid bearer token: name its file with --token-file"
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, message)
        return Permit(digest, self._reading.scopes[digest])

    def renew(self, permit: Permit) -> None:
        """Hold an open call to the file as it is now."""
        permit.renew(self._reading.scopes.get(permit.digest))


def _digest(token: str) -> bytes:
    # Tokens are looked up by digest, so the time that a lookup takes says nothing about them.
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _read(path: Path, known: dict[bytes, Scope]) -> _Reading:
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
