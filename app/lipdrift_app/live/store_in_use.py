"""The person's teaching store, in the home folder or on a server, as the event loop uses it."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import grpc

from lipdrift.client import ServerError
from lipdrift.client.teacher import TeacherClient
from lipdrift.errors import LipdriftError
from lipdrift.teaching import Contents, Teaching
from lipdrift.teaching.diary import DiaryWriter
from lipdrift_app.live.options import LiveOptions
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
        changed: Called after each reading.

    Attributes:
        contents: What the store held when it was last read.
        trouble: Why it could not be read, or "".
        has_been_read: Until it has, the person's wake phrase is not known.
        why_here: Why the takes are in the home folder although there is a server, or "".
    """

    def __init__(self, options: LiveOptions, changed: Callable[[], None]) -> None:
        self.contents = Contents()
        self.trouble, self.has_been_read = "it has not been read yet", False
        self.why_here = _NO_PERSON if options.server and not options.bank_name else ""
        self._options, self._changed = options, changed
        self._store: Teaching = Store(options.home)
        if options.server and options.bank_name:
            self._store = TeacherClient(
                options.server, options.bank_name, security=options.security
            )
        self.diary = DiaryWriter(self._store)
        self._changing, self._reading = asyncio.Lock(), asyncio.Lock()

    @property
    def is_remote(self) -> bool:
        """Whether a server holds the takes."""
        return isinstance(self._store, TeacherClient)

    async def call(self, operation: Callable[[Teaching], T]) -> T:
        """Ask the store something."""
        try:
            return await asyncio.to_thread(operation, self._store)
        except ServerError as error:
            if error.code in _NO_ANSWER:
                raise self._options.outage() from error
            raise

    async def change(self, operation: Callable[[Teaching], T]) -> T:
        """Change the store, in the order of the calls. The pages hear of it before the caller."""
        async with self._changing:
            try:
                return await self.call(operation)
            finally:
                await self.read()

    async def read(self) -> None:
        """Bring `contents` up to date."""
        async with self._reading:
            try:
                self.contents = await self._read_or_fall_back()
                self.trouble, self.has_been_read = "", True
            except (LipdriftError, OSError) as error:
                self.trouble = str(error)
        self._changed()

    async def close(self) -> None:
        """Finish the diary, and end any call to the server."""
        await asyncio.to_thread(self.diary.close)
        if isinstance(self._store, TeacherClient):
            self._store.close()

    async def _read_or_fall_back(self) -> Contents:
        """If the server's first answer is that it will not teach, use the home folder instead."""
        try:
            return await self.call(lambda store: store.read())
        except ServerError as error:
            if self.has_been_read or error.code not in _WHY_NOT_ON_THE_SERVER:
                raise
            self.why_here = _WHY_NOT_ON_THE_SERVER[error.code]
        await self.close()
        self._store = Store(self._options.home)
        self.diary = DiaryWriter(self._store)
        return await self.call(lambda store: store.read())
