"""The person's teaching store, in the home folder or on a server, as the event loop uses it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import grpc

from lipdrift.client import ServerError
from lipdrift.client.teacher import TeacherClient
from lipdrift.errors import LipdriftError
from lipdrift.teaching import Contents, Teaching
from lipdrift.teaching.diary import DiaryWriter
from lipdrift_app.live.bank_in_use import BankSource
from lipdrift_app.live.descriptions import describe_contents
from lipdrift_app.live.messages import Message
from lipdrift_training.store import Store

T = TypeVar("T")

_NO_ANSWER = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
_WHY_NOT_ON_THE_SERVER = {
    grpc.StatusCode.UNIMPLEMENTED: "The server does not teach.",
    grpc.StatusCode.PERMISSION_DENIED: "Your token may not teach on the server.",
    grpc.StatusCode.UNAUTHENTICATED: "Teaching on the server needs a token.",
}
_NO_PERSON = "To teach on a server, name a person with --bank-name."


class StoreInUse:
    """Calls the store on other threads, and keeps a copy of its contents.

    Args:
        home: The folder of takes, unless `named` is a server that teaches this person.
        changed: Called whenever `describe` may say something new.

    Attributes:
        contents: What the store held when it was last read.
        trouble: Why it could not be read, or "".
        has_been_read: Until it has, the person's wake phrase is not known.
    """

    def __init__(self, home: Path, named: BankSource | None, changed: Callable[[], None]) -> None:
        self.contents = Contents()
        self.trouble, self.has_been_read = "it has not been read yet", False
        self._home, self._changed = home, changed
        self._server = named if named and named.kind == "server" else None
        self._client: TeacherClient | None = None
        self._why_here = _NO_PERSON if self._server else ""
        if self._server and self._server.bank_name:
            server, self._why_here = self._server, ""
            self._client = TeacherClient(server.name, server.bank_name, security=server.security)
        self._store: Teaching = self._client or Store(home)
        self._diaries: dict[object, DiaryWriter] = {}
        self._changing, self._reading = asyncio.Lock(), asyncio.Lock()

    @property
    def is_remote(self) -> bool:
        """Whether a server holds the takes."""
        return self._store is self._client

    async def call(self, operation: Callable[[Teaching], T]) -> T:
        """Ask the store something."""
        try:
            return await asyncio.to_thread(operation, self._store)
        except ServerError as error:
            if self._server and error.code in _NO_ANSWER:
                raise self._server.outage() from error
            raise

    async def change(self, operation: Callable[[Teaching], T]) -> T:
        """Change the store, in the order of the calls. The pages hear of it before the caller."""
        async with self._changing:
            try:
                return await self.call(operation)
            finally:
                await self.read()

    async def read(self) -> None:
        """Bring `contents` up to date. If the server turns out not to teach, use the folder."""
        async with self._reading:
            try:
                self.contents = await self.call(lambda store: store.read())
                self.trouble, self.has_been_read = "", True
            except (LipdriftError, OSError) as error:
                self.trouble = str(error)
                why = isinstance(error, ServerError) and _WHY_NOT_ON_THE_SERVER.get(error.code)
                if why and not self.has_been_read:
                    self._store, self._why_here = Store(self._home), why
                    self._close_diaries()
                    self.contents = await self.call(lambda store: store.read())
                    self.trouble, self.has_been_read = "", True
        self._changed()

    def diary(self, owner: object) -> DiaryWriter:
        """The writer for one page's frames, or for the actions."""
        if owner not in self._diaries:
            self._diaries[owner] = DiaryWriter(self._store)
        return self._diaries[owner]

    def close_diary(self, owner: object) -> None:
        """End an owner's writer, which goes on until it has written what waits."""
        if writer := self._diaries.pop(owner, None):
            asyncio.get_running_loop().run_in_executor(None, writer.close)

    def describe(self) -> Message:
        """What the page shows of the store."""
        return describe_contents(self.contents) | {
            "folder": None if self.is_remote else str(self._home),
            "server": self._server.name if self._server and self.is_remote else None,
            "whyHere": self._why_here,
            "trouble": self.trouble,
        }

    async def close(self) -> None:
        """Finish the diary, and end any call to the server."""
        for writer in self._diaries.values():
            await asyncio.to_thread(writer.close)
        if self._client:
            self._client.close()

    def _close_diaries(self) -> None:
        for owner in list(self._diaries):
            self.close_diary(owner)
