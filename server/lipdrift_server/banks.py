"""The banks that a server holds: loaded on demand, reloaded on change, kept within a bound.

A stream leases one version of a bank and keeps it to its end, whatever happens to the file.
"""

import asyncio
import contextlib
import logging
import unicodedata
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import grpc

from lipdrift.bank import Bank
from lipdrift.bank.file import load_bank
from lipdrift.errors import LipdriftError
from lipdrift.recognizer import warm_up
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit

logger = logging.getLogger(__name__)

DEFAULT = "default"
"""The name of the bank that a stream gets if it names none, and of a server's only bank."""

_Stamp: TypeAlias = tuple[int, int, int]


def bank_name(asked: str) -> str:
    """The one spelling of a bank's name."""
    return unicodedata.normalize("NFC", asked) or DEFAULT


@dataclass(eq=False)
class _Version:
    bank: Bank
    stamp: _Stamp | None  # of the file when it was last read, even if that failed


class Banks:
    """One bank file, or a folder of them.

    Args:
        path: The file or folder; None for the bundled bank.
        max_bytes: The most that a folder's banks may hold, counting old versions still leased.
    """

    def __init__(self, path: Path | None, max_bytes: int, metrics: Metrics) -> None:
        self._path, self._max_bytes, self._metrics = path, max_bytes, metrics
        self._folder = path if path and path.is_dir() else None
        self._current: OrderedDict[str, _Version] = OrderedDict()  # least recently used first
        self._leases: Counter[_Version] = Counter()
        self._loading = asyncio.Lock()

    async def open(self) -> None:
        """Load the kernels and the default bank, which a folder need not have."""
        if self._folder and _stamp(self._file(DEFAULT)) is None:
            await asyncio.to_thread(_load, None)
        else:
            await self._read(DEFAULT)

    @contextlib.asynccontextmanager
    async def lease(self, name: str) -> AsyncIterator[Bank]:
        """Hold the present version of a bank."""
        version = self._current.get(name) or await self._read_on_demand(name)
        self._current.move_to_end(name)
        self._leases[version] += 1
        try:
            yield version.bank
        finally:
            self._leases[version] -= 1
            if not self._leases[version]:
                del self._leases[version]
                if self._current.get(name) is not version:
                    self._publish()

    async def refresh(self, *, force: bool) -> None:
        """Read again the banks whose files changed, or with `force` all that are loaded."""
        files = {name: self._file(name) for name in self._current}
        stamps = await asyncio.to_thread(lambda: {name: _stamp(files[name]) for name in files})
        for name, stamp in stamps.items():
            async with self._loading:
                version = self._current.get(name)
                if version is None or (stamp == version.stamp and not force):
                    continue
                if self._folder and stamp is None:
                    logger.info("bank removed", extra={"bank": name})
                    del self._current[name]
                    self._publish()
                    continue
                version.stamp = stamp
                with contextlib.suppress(LipdriftError):
                    await self._read(name)

    def _file(self, name: str) -> Path | None:
        return self._folder / f"{name}.bank" if self._folder else self._path

    async def _read_on_demand(self, name: str) -> _Version:
        file = self._file(name)
        is_plain_name = file is not None and file.name == f"{name}.bank"
        if not (self._folder and is_plain_name and _stamp(file)):
            remedy = "name one" if name == DEFAULT else "check the name"
            if not self._folder:
                remedy = "it holds a single bank, so name none"
            message = f"this server has no bank named {name!r}: {remedy}"
            raise Refusal(grpc.StatusCode.NOT_FOUND, message)
        async with self._loading:
            try:
                return self._current.get(name) or await self._read(name)
            except Refusal:
                raise
            except LipdriftError as error:
                # The cause names the server's paths, so it goes to the log alone.
                message = f"the bank {name!r} cannot be read: see the server's log"
                raise Refusal(grpc.StatusCode.DATA_LOSS, message) from error

    async def _read(self, name: str) -> _Version:
        try:
            version = await asyncio.to_thread(_load, self._file(name))
            if self._folder:
                self._make_room(name, version.bank.nbytes)
        except LipdriftError as error:
            self._metrics.bank_loads.labels("failed").inc()
            if self._current or self._folder:
                logger.error("bank not loaded", extra={"bank": name, "cause": str(error)})
            raise
        self._current[name] = version
        self._metrics.bank_loads.labels("loaded").inc()
        self._publish()
        logger.info("bank loaded", extra={"bank": name, "fingerprint": version.bank.fingerprint})
        return version

    def _make_room(self, name: str, needed: int) -> None:
        """Drop unused banks until `name` fits, or drop none and refuse."""
        room = self._max_bytes - sum(version.bank.nbytes for version in self._leases) - needed
        if room < 0:
            what = f"no room for the bank {name!r} beside those in use"
            raise over_limit(what, self._max_bytes, "max-bank-bytes")
        for other, version in reversed(list(self._current.items())):
            if other != name and version not in self._leases:
                room -= version.bank.nbytes
                if room < 0:
                    del self._current[other]

    def _publish(self) -> None:
        held = {*self._current.values(), *self._leases}
        default = self._current.get(DEFAULT)
        self._metrics.show_banks([each.bank for each in held], default.bank if default else None)


def _stamp(file: Path | None) -> _Stamp | None:
    """What changes when a file is written or replaced, or a link on its path is swapped."""
    try:
        status = file.stat() if file else None
    except (OSError, ValueError):
        return None
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)


def _load(file: Path | None) -> _Version:
    stamp = _stamp(file)  # taken first, so that a write during the read is seen next time
    bank = load_bank(file)
    warm_up(bank)
    return _Version(bank, stamp)
