"""The page's teaching store, here or on a server, and keeping the service's bank in step."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import grpc

from lipdrift.arrays import Seconds
from lipdrift.client import ServerError
from lipdrift.client.teacher import TeacherClient
from lipdrift.errors import LipdriftError
from lipdrift.teaching import Contents, Report, Teaching
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_app.live.contents import describe_contents
from lipdrift_app.live.messages import Message
from lipdrift_app.live.service import PATIENCE, OutageError, Service, Source, is_outage
from lipdrift_training.store import Store

logger = logging.getLogger(__name__)

T = TypeVar("T")

LESSON_BREAK: Seconds = 10.0
"""Training would cost a lesson its frames, so it waits until nothing is asked for this long."""

_BUNDLED = Source("bundled")
_WHY_NOT_ON_THE_SERVER = {
    grpc.StatusCode.UNIMPLEMENTED: "The server does not teach.",
    grpc.StatusCode.PERMISSION_DENIED: "Your token may not teach on the server.",
}
_NO_PERSON = "To teach on a server, name a person with --bank-name."


class Teacher:
    """Makes changes in the order in which they are asked for, and trains after them.

    Args:
        home: The folder of takes, unless `named` is a server that teaches.
        named: The bank or server that the user asked for. Unless it teaches, it serves until they
            next train.
        changed: Called whenever `describe` may say something new.

    Attributes:
        contents: What the store held when it was last read.
        failure: Why the last training failed, or "".
    """

    def __init__(
        self, home: Path, named: Source | None, service: Service, changed: Callable[[], None]
    ) -> None:
        self.contents = Contents()
        self.failure = ""
        self._home, self._named, self._service, self._changed = home, named, service, changed
        self._personal = Source("personal", BANK_FILE, home / BANK_FILE)
        self._remote: TeacherClient | None = None
        self._why_here = ""
        if named and named.kind == "server" and named.bank_name:
            self._remote = TeacherClient(named.name, named.bank_name, security=named.security)
        elif named and named.kind == "server":
            self._why_here = _NO_PERSON
        self._store: Teaching = self._remote or Store(home)
        self._remote_teaches = False
        self._trouble = "it has not been read yet"
        self._changing, self._learning, self._switching = (asyncio.Lock() for _ in range(3))
        self._trainings = 0
        self._has_trained = self._has_recorded = False
        self._lesson_until = 0.0
        self._chosen_for: tuple[Report | None, str] | None = None

    async def start(self) -> None:
        """Open the named bank, or else the personal one, or else the bundled one."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._read(), PATIENCE if self._remote else None)
        if self._trouble and not self._remote:
            raise LipdriftError(self._trouble)
        if self.contents.stale and not self._named:
            await self._learn()
        await self._use_bank()

    def close(self) -> None:
        """End any call to the server."""
        if self._remote:
            self._remote.close()

    async def look(self, question: Callable[[Teaching], T]) -> T:
        """Ask the store something."""
        try:
            return await asyncio.to_thread(question, self._store)
        except ServerError as error:
            if self._named and is_outage(error):
                raise OutageError(self._named) from error
            raise

    async def change(self, operation: Callable[[Teaching], T]) -> T:
        """Change the store, even during training. The pages hear of it before the caller does."""
        if self._store is self._remote and self._service.is_silent:
            raise OutageError(self._service.source)  # at once, and not at the call's deadline
        async with self._changing:
            try:
                return await self.look(operation)
            finally:
                await self._read()

    def expect_take(self) -> None:
        """Note that a lesson is under way."""
        self._lesson_until = time.monotonic() + LESSON_BREAK
        self._has_recorded = True

    async def train(self) -> None:
        """Bring the bank up to the takes, and listen with it from now on."""
        self._trainings += 1
        self._changed()
        try:
            await self._learn()
            self._has_trained = self._has_trained or not self.failure
            await self._use_bank()
        finally:
            self._trainings -= 1
            self._changed()

    async def erase(self) -> None:
        """Forget everything that was taught."""
        async with self._learning:
            await self.change(lambda store: store.erase())
        await self._use_bank()

    async def check(self) -> None:
        """Follow what other programs have changed, and learn what a lesson left unlearned."""
        async with self._changing:
            await self._read()
        if self._trouble or self._trainings:
            return
        if self.contents.stale and not self.failure and time.monotonic() > self._lesson_until:
            await self._learn()
        # A server that comes back without the person's bank says so only when it is next asked.
        lacks_bank = (
            self._remote_teaches and not self.contents.report and self._service.lost.is_set()
        )
        if lacks_bank or self._chosen_for != (self.contents.report, self._trouble):
            await self._use_bank()

    def describe(self) -> Message:
        """What the page shows of the store."""
        contents, service = self.contents, self._service
        on_server = self._store is self._remote
        latest_sitting = max((take.sitting for take in contents.takes), default=0)
        return describe_contents(contents) | {
            "folder": None if on_server else str(self._home),
            "server": self._named.name if self._named and on_server else None,
            "whyHere": self._why_here,
            "available": not (self._trouble or (on_server and service.is_silent)),
            "trouble": self._trouble,
            "training": self._trainings > 0 or self._learning.locked(),
            "failure": self.failure,
            "inUse": bool(contents.report)
            and service.source.kind == ("server" if on_server else "personal"),
            "refresh": bool(contents.report)
            and (not self._has_recorded or contents.sitting > latest_sitting),
        }

    async def _read(self) -> None:
        try:
            contents = await self.look(lambda store: store.read())
        except (LipdriftError, OSError) as error:
            why = isinstance(error, ServerError) and _WHY_NOT_ON_THE_SERVER.get(error.code)
            if why and not self._remote_teaches:
                self._store, self._why_here = Store(self._home), why
                return await self._read()
            self._trouble = str(error)
        else:
            if contents != self.contents:
                self.failure = ""
            self.contents, self._trouble = contents, ""
            self._remote_teaches = self._store is self._remote
        return self._changed()

    async def _learn(self) -> None:
        """The page must work whatever has become of the takes, so that they can be mended there."""
        async with self._learning:
            self._changed()
            try:
                await self.look(lambda store: store.train())
                failure = ""
            except (LipdriftError, OSError) as error:
                logger.warning("training failed: %s", error)
                failure = str(error)
            async with self._changing:
                await self._read()
            self.failure = failure
        self._changed()

    async def _use_bank(self) -> None:
        async with self._switching:
            self._chosen_for = self.contents.report, self._trouble
            is_own = not self._remote_teaches and (self._has_trained or not self._named)
            if is_own and self.contents.report:
                try:
                    return await self._service.use(self._personal)
                except LipdriftError as error:
                    logger.warning("your bank cannot be used: %s", error)
                    self.failure = self.failure or str(error)
            try:
                return await self._service.use(self._named or _BUNDLED)
            except ServerError as error:
                if not (self._remote_teaches and error.code == grpc.StatusCode.NOT_FOUND):
                    raise
            return await self._service.use(_BUNDLED)  # the person has taught nothing yet
