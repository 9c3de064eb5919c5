"""The banks that a server holds: loaded on demand, reloaded on change, kept within a bound.

A stream leases one version of a bank and keeps it to its end, whatever happens to the file. Only
the erasure of the bank's person ends it sooner.
"""

import asyncio
import contextlib
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from lipdrift.bank import Bank
from lipdrift.bank.file import load_bank
from lipdrift.errors import LipdriftError
from lipdrift.recognizer import warm_up
from lipdrift_server.access.permits import needs_token
from lipdrift_server.bank_files import DEFAULT, BankFiles, BankLocation
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Version:
    name: str
    bank: Bank
    location: BankLocation  # when the file was last read, even if that failed
    wanted_bytes: int = 0  # the size of the newer file's bank, if there was no room for it
    holders: list[Callable[[Refusal], None]] = field(default_factory=list)  # each ends one call


class Banks:
    """The banks in memory.

    Args:
        max_bytes: The most that they may hold, including old versions that are still leased. If
            `--bank` names a single file, that bank is not counted.

    Attributes:
        nbytes: What they hold now.
    """

    def __init__(self, files: BankFiles, max_bytes: int, metrics: Metrics) -> None:
        self.nbytes = 0
        self._files, self._max_bytes, self._metrics = files, max_bytes, metrics
        self._current: OrderedDict[str, _Version] = OrderedDict()  # least recently used first
        self._leased: set[_Version] = set()
        self._described: BankLocation | None = None  # the default bank that the metrics describe
        self._loading = asyncio.Lock()

    async def open(self) -> None:
        """Load the kernels and the default bank, which a folder need not have."""
        if location := await asyncio.to_thread(self._files.locate, DEFAULT):
            await self._read(DEFAULT, location)
        else:
            await asyncio.to_thread(_load, None)

    @contextlib.asynccontextmanager
    async def lease(
        self, name: str, end: Callable[[Refusal], None], *, people: bool = True
    ) -> AsyncIterator[Bank]:
        """Hold the present version of a bank. `end` is called if its person is erased.

        Without `people`, a person's bank and an unknown name are refused alike, so that the caller
        cannot learn who exists.
        """
        if not people and not await asyncio.to_thread(self._files.locate_public, name):
            raise needs_token()
        known = self._current.get(name)
        # Another replica may have trained or erased this person a moment ago.
        if known and known.location.person and await self._is_outdated(known):
            await self.follow(name)
        version = self._current.get(name) or await self._read_on_demand(name)
        if not people and version.location.person:  # a file in --bank has only just taken the name
            raise needs_token()
        self._current.move_to_end(name)
        self._leased.add(version)
        version.holders.append(end)
        try:
            yield version.bank
        finally:
            version.holders.remove(end)
            if not version.holders:
                self._leased.remove(version)
                if self._current.get(name) is not version:
                    self._publish()

    async def refresh(self, *, force: bool) -> None:
        """Read again the banks whose files changed, or with `force` all that are loaded."""
        held = [*self._current.values(), *self._leased]
        outdated = await asyncio.to_thread(lambda: [v for v in held if force or self._differs(v)])
        waiting = [version for version in held if version.wanted_bytes]
        for name in dict.fromkeys(version.name for version in outdated + waiting):
            await self.follow(name, force=force)
        if DEFAULT not in self._current:
            await self._describe_unloaded_default()

    async def follow(self, name: str, *, force: bool = False) -> None:
        """Bring one name up to date with its file, and end its streams if its person was erased."""
        async with self._loading:
            if name not in self._current and all(each.name != name for each in self._leased):
                return
            location = await asyncio.to_thread(self._files.locate, name)
            person = await asyncio.to_thread(self._files.identity, name)
            for leased in self._leased:
                if leased.name == name and leased.location.person not in (None, person):
                    for end in leased.holders:
                        end(Refusal(grpc.StatusCode.NOT_FOUND, f"{name!r} has been erased"))
            if (version := self._current.get(name)) is None:
                return
            if location is None or location.person != version.location.person:
                logger.info("bank removed", extra={"bank": name})
                del self._current[name]
                self._publish()
            elif force or location != version.location or 0 < version.wanted_bytes <= self._room():
                version.location, version.wanted_bytes = location, 0
                with contextlib.suppress(LipdriftError):
                    await self._read(name, location)

    def _differs(self, version: _Version) -> bool:
        if self._current.get(version.name) is version:
            return self._files.locate(version.name) != version.location
        return version.location.person not in (None, self._files.identity(version.name))

    async def _is_outdated(self, version: _Version) -> bool:
        return await asyncio.to_thread(self._differs, version)

    async def _read_on_demand(self, name: str) -> _Version:
        # An unknown name is refused without waiting for another bank to load.
        if await asyncio.to_thread(self._files.locate, name):
            async with self._loading:
                if version := self._current.get(name):
                    return version
                try:
                    if location := await asyncio.to_thread(self._files.locate, name):
                        return await self._read(name, location)
                except Refusal:
                    raise
                except LipdriftError as error:
                    # The cause names the server's paths, so it goes to the log alone.
                    message = f"the bank {name!r} cannot be read: see the server's log"
                    raise Refusal(grpc.StatusCode.DATA_LOSS, message) from error
        raise await asyncio.to_thread(self._files.explain_absence, name)

    async def _read(self, name: str, location: BankLocation) -> _Version:
        """Load a bank. Its `location` was found first, so a write meanwhile is noticed later."""
        permanent = self._files.is_permanent(name)
        try:
            bank = await asyncio.to_thread(_load, location.file)
            if not permanent:
                self._make_room(name, bank.nbytes)
        except LipdriftError as error:
            self._metrics.bank_loads.labels("failed").inc()
            if self._current or not permanent:
                logger.error("bank not loaded", extra={"bank": name, "cause": str(error)})
            raise
        version = self._current[name] = _Version(name, bank, location)
        self._metrics.bank_loads.labels("loaded").inc()
        if name == DEFAULT:
            self._describe(location, bank)
        self._publish()
        logger.info("bank loaded", extra={"bank": name, "fingerprint": bank.fingerprint})
        return version

    def _room(self) -> int:
        """The bytes that would be free if every unused bank were dropped."""
        counted = (each for each in self._leased if not self._files.is_permanent(each.name))
        return self._max_bytes - sum(version.bank.nbytes for version in counted)

    def _make_room(self, name: str, needed: int) -> None:
        """Drop unused banks until `name` fits, or drop none and refuse."""
        room = self._room() - needed
        if room < 0:
            if older := self._current.get(name):
                older.wanted_bytes = needed
            what = f"no room for the bank {name!r} beside those in use"
            raise over_limit(what, self._max_bytes, "max-bank-bytes")
        for other, version in reversed(list(self._current.items())):
            if not (other == name or version.holders or self._files.is_permanent(other)):
                room -= version.bank.nbytes
                if room < 0:
                    del self._current[other]

    async def _describe_unloaded_default(self) -> None:
        """Keep `lipdrift_bank_info` true while the default bank is not in memory."""
        async with self._loading:
            location = await asyncio.to_thread(self._files.locate, DEFAULT)
            if location != self._described and DEFAULT not in self._current:
                bank = None
                with contextlib.suppress(LipdriftError):
                    if location:
                        bank = await asyncio.to_thread(load_bank, location.file)
                self._describe(location, bank)

    def _describe(self, location: BankLocation | None, default: Bank | None) -> None:
        self._described = location
        self._metrics.show_default_bank(default)

    def _publish(self) -> None:
        held = {*self._current.values(), *self._leased}
        self.nbytes = sum(version.bank.nbytes for version in held)
        self._metrics.banks_loaded.set(len(held))
        self._metrics.bank_bytes.set(self.nbytes)


def _load(file: Path | None) -> Bank:
    bank = load_bank(file)
    warm_up(bank)
    return bank
