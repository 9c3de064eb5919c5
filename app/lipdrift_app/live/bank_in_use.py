"""Choosing the bank that the pages listen with, in this process or on a server."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import grpc

from lipdrift.bank import Bank
from lipdrift.bank.file import load_bank
from lipdrift.client import BankInfo, ServerError
from lipdrift.errors import LipdriftError
from lipdrift.language.words import Vocabulary
from lipdrift.recognizer import warm_up
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_app.live.options import LiveOptions
from lipdrift_app.live.pages import Message
from lipdrift_app.live.store_in_use import StoreInUse
from lipdrift_app.options.bank_choice import BUNDLED
from lipdrift_app.output.terminal import warn
from lipdrift_app.recognition.listener import Listener, LocalListener, OutageError, ServerListener

Source: TypeAlias = Literal["bundled", "personal", "file", "server"]


class BankInUse:
    """Follows the person's own bank, or the one that the options name, or else the bundled one.

    Attributes:
        listener: None while the server does not answer, or refuses.
        words: The bank's. They are remembered while its server is away.
        prefers_own: Whether a bank in the home folder outranks one that the options name.
        own_fault: Why the bank in the home folder cannot be used, or "".
        lost: Set while the server does not answer, or refuses.
        refusal: Why the server refuses, or "".
    """

    def __init__(self, options: LiveOptions, store: StoreInUse) -> None:
        self.source: Source = "bundled"
        self.listener: Listener | None = None
        self.words: tuple[str, ...] = ()
        self.prefers_own = not (options.bank or options.server)
        self.fingerprint = self.own_fault = self.refusal = ""
        self.lost = asyncio.Event()
        self._options, self._store = options, store
        self._threshold: float | None = None
        self._sentence_threshold: float | None = None
        self._file_version: object = None
        self._server: ServerListener | None = None
        if options.server:
            self._server = ServerListener(options.server, options.bank_name, options.security)
        self._choosing = asyncio.Lock()

    async def choose(self) -> None:
        """Listen with the latest version of the bank that should be in use now."""
        store, named = self._store, self._options.bank
        async with self._choosing:
            if self.prefers_own and store.contents.report and not store.is_remote:
                try:
                    await self._use_file("personal", self._options.home / BANK_FILE)
                    self.own_fault = ""
                    return
                except LipdriftError as error:
                    self.own_fault = str(error)
            else:
                self.own_fault = ""
            if self._server:
                await self._use_server(self._server)
            elif named and (named != BUNDLED or named.is_file()):
                await self._use_file("file", named)
            else:
                await self._use_file("bundled", None)

    def find(self, text: str) -> str | None:
        """The bank's own spelling of a word, if it has that word."""
        with suppress(LipdriftError):  # it could be either of two
            return Vocabulary(self.words).find(text)
        return None

    def describe(self) -> Message:
        """What the page shows of the bank."""
        options = self._options
        return {
            "source": self.source,
            "name": options.bank.name if options.bank else options.server,
            "bankName": options.bank_name,
            "words": self.words,
            "threshold": self._threshold,
            "sentenceThreshold": self._sentence_threshold,
            "fingerprint": self.fingerprint,
            "reachable": self.listener is not None,
            "refusal": self.refusal,
        }

    def close(self) -> None:
        """End any connection to a server."""
        if self._server:
            self._server.close()

    async def _use_server(self, server: ServerListener) -> None:
        try:
            await asyncio.to_thread(server.refresh)
            _check_kind(server.bank, self._options.server)
            self._adopt("server", server)
        except LipdriftError as error:
            if await self._is_untaught(error):
                await self._use_file("bundled", None)
            else:
                self.source, self.listener = "server", None
                self.refusal = "" if isinstance(error, OutageError) else str(error)
                self.lost.set()

    async def _is_untaught(self, error: LipdriftError) -> bool:
        """Whether the error only means that the person has taught the server nothing yet."""
        if not (isinstance(error, ServerError) and error.code == grpc.StatusCode.NOT_FOUND):
            return False
        if not self._store.has_been_read:
            await self._store.read()  # which shows whether the server teaches
        return self._store.is_remote

    async def _use_file(self, source: Source, path: Path | None) -> None:
        version, is_in_use = _version_of(path), self.listener and source == self.source
        if is_in_use and version == self._file_version:
            return
        try:
            self._adopt(source, await asyncio.to_thread(_load, path))
        except LipdriftError as error:
            if not (is_in_use and source == "file"):
                raise
            warn(f"{error}; going on with the bank as it was")
        self._file_version = version

    def _adopt(self, source: Source, listener: Listener) -> None:
        bank = listener.bank
        self.source, self.listener, self.refusal = source, listener, ""
        self.words, self.fingerprint, self._threshold = bank.words, bank.fingerprint, bank.threshold
        self._sentence_threshold = bank.sentence_threshold if isinstance(bank, Bank) else None
        self.lost.clear()


def _version_of(path: Path | None) -> object:
    """A value that changes when the file is replaced, rewritten or deleted."""
    with suppress(OSError):
        status = path.stat() if path else None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)
    return None


def _load(path: Path | None) -> LocalListener:
    bank = load_bank(path)
    _check_kind(bank, path)
    warm_up(bank)  # or the first word would wait for its kernels
    return LocalListener(bank)


def _check_kind(bank: Bank | BankInfo, name: object) -> None:
    if bank.kind != "lips":
        raise LipdriftError(
            f"{name} reads {bank.kind} measurements; "
            "the page needs a bank trained on video of whole faces"
        )
