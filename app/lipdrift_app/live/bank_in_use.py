"""The bank that the pages listen with, in this process or on a server."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lipdrift.bank import Bank
from lipdrift.bank.file import load_bank
from lipdrift.client import BankInfo, Security
from lipdrift.errors import LipdriftError
from lipdrift.language.words import Vocabulary
from lipdrift.recognizer import warm_up
from lipdrift_app.live.messages import Message
from lipdrift_app.recognition.listener import Listener, LocalListener, OutageError, ServerListener

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BankSource:
    """Where a bank comes from: a file, or the server at `name`."""

    kind: Literal["bundled", "personal", "file", "server"]
    name: str = ""
    path: Path | None = None
    bank_name: str = ""
    security: Security = field(default_factory=Security)

    def outage(self) -> OutageError:
        """The error that says that this server is down or hung."""
        return OutageError(f"the server at {self.name} does not answer")


class BankInUse:
    """Holds the listener of one source at a time, and follows changes to its bank.

    Attributes:
        listener: None while the server does not answer, or refuses.
        words: The bank's. They are remembered while its server is away.
        lost: Set while there is no listener.
        refusal: Why the server refuses, if it does.
    """

    def __init__(self) -> None:
        self.source = BankSource("bundled")
        self.listener: Listener | None = None
        self.words: tuple[str, ...] = ()
        self.fingerprint = self.refusal = ""
        self.lost = asyncio.Event()
        self._threshold: float | None = None
        self._sentence_threshold: float | None = None
        self._file_version: object = None
        self._server: ServerListener | None = None

    async def use(self, source: BankSource) -> None:
        """Listen with the source's latest bank. If that fails, the present one stays.

        A server that does not answer is no failure: it is lost until a later call finds it.
        """
        if source.kind == "server":
            await self._use_server(source)
        else:
            await self._use_file(source)

    def lose(self, source: BankSource, refusal: str = "") -> None:
        """Stop listening, since the server has refused or does not answer."""
        if not self.lost.is_set():
            logger.warning("%s; waiting for it", refusal or source.outage())
        self.source, self.listener, self.refusal = source, None, refusal
        self.lost.set()

    def find(self, text: str) -> str | None:
        """The bank's own spelling of a word, if it has that word."""
        with suppress(LipdriftError):  # it could be either of two
            return Vocabulary(self.words).find(text)
        return None

    def describe(self) -> Message:
        """What the page shows of the bank."""
        return {
            "source": self.source.kind,
            "name": self.source.name,
            "bankName": self.source.bank_name,
            "words": self.words,
            "threshold": self._threshold,
            "sentenceThreshold": self._sentence_threshold,
            "fingerprint": self.fingerprint,
            "reachable": self.listener is not None,
            "trouble": self.refusal,
        }

    def close(self) -> None:
        """End any connection to a server."""
        if self._server:
            self._server.close()

    async def _use_server(self, source: BankSource) -> None:
        if self._server is None:
            self._server = ServerListener(source.name, source.bank_name, source.security)
        try:
            await asyncio.to_thread(self._server.refresh)
        except OutageError:
            self.lose(source)
        else:
            _check_kind(self._server.bank, source)
            self._adopt(source, self._server)

    async def _use_file(self, source: BankSource) -> None:
        version, is_in_use = _version_of(source.path), self.listener and source == self.source
        if is_in_use and version == self._file_version:
            return
        try:
            self._adopt(source, await asyncio.to_thread(_load, source))
        except LipdriftError as error:
            if not (is_in_use and source.kind == "file"):
                raise
            logger.warning("%s; going on with the bank as it was", error)
        self._file_version = version

    def _adopt(self, source: BankSource, listener: Listener) -> None:
        bank = listener.bank
        self.source, self.listener, self.refusal = source, listener, ""
        self.words, self.fingerprint, self._threshold = bank.words, bank.fingerprint, bank.threshold
        self._sentence_threshold = bank.sentence_threshold if isinstance(bank, Bank) else None
        self.lost.clear()


def _version_of(path: Path | None) -> object:
    """What changes when the file is replaced, rewritten or deleted."""
    with suppress(OSError):
        status = path.stat() if path else None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)
    return None


def _load(source: BankSource) -> LocalListener:
    bank = load_bank(source.path)
    _check_kind(bank, source)
    warm_up(bank)  # or the first word would wait for its kernels
    return LocalListener(bank)


def _check_kind(bank: Bank | BankInfo, source: BankSource) -> None:
    if bank.kind != "lips":
        raise LipdriftError(
            f"{source.name} reads {bank.kind} measurements; "
            "the page needs a bank trained on video of whole faces"
        )
