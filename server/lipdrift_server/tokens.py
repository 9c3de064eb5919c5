"""Bearer tokens, and the banks that each may use."""

import hashlib
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import grpc

from lipdrift.errors import LipdriftError
from lipdrift.words import spell
from lipdrift_server.refusal import Refusal

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Permit:
    """What a caller may use: the named banks, or all of them if it names none."""

    banks: frozenset[str] = frozenset()

    def check(self, bank: str) -> None:
        """Refuse a bank that is not permitted, whether or not it exists."""
        if self.banks and bank not in self.banks:
            message = f"this token may not use the bank {bank!r}"
            raise Refusal(grpc.StatusCode.PERMISSION_DENIED, message)


class Tokens:
    """The tokens in a file. Without a file, every caller may use every bank."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._permits = _read(path) if path else {}
        self._complaint = ""

    def refresh(self) -> None:
        """Read the file again. A bad file leaves the tokens as they were."""
        if self._path is None:
            return
        try:
            self._permits, self._complaint = _read(self._path), ""
        except LipdriftError as error:
            if str(error) != self._complaint:
                logger.error("tokens not reloaded", extra={"cause": str(error)})
            self._complaint = str(error)

    def permit(self, headers: Iterable[tuple[str, str | bytes]]) -> Permit:
        """The permit of the token in a call's headers."""
        if self._path is None:
            return Permit()
        scheme, _, token = str(dict(headers).get("authorization", "")).partition(" ")
        permit = self._permits.get(_digest(token.strip())) if scheme.lower() == "bearer" else None
        if permit is None:
            message = "this server needs a valid bearer token: name its file with --token-file"
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, message)
        return permit


def _digest(token: str) -> bytes:
    # Tokens are looked up by digest, so the time that a lookup takes says nothing about them.
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _read(path: Path) -> dict[bytes, Permit]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise LipdriftError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise LipdriftError(f"{path} is not UTF-8 text") from error
    permits = {}
    for number, line in enumerate(map(spell, lines), start=1):
        if not line or line.startswith("#"):
            continue
        token, _, names = line.partition(" ")
        if not re.fullmatch("[!-~]+", token):
            raise LipdriftError(f"{path}, line {number}: a token must be printable ASCII")
        if _digest(token) in permits:
            raise LipdriftError(f"{path}, line {number}: this token is listed twice")
        permits[_digest(token)] = Permit(frozenset(map(spell, names.split(",")) if names else ()))
    if not permits:
        raise LipdriftError(f"{path} holds no token: write one on each line")
    return permits
