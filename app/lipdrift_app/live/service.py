"""The gRPC service that the page listens through, in this process or elsewhere."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import grpc

from lipdrift.arrays import Seconds
from lipdrift.client import AsyncClient, BankInfo, Security, ServerError
from lipdrift.errors import LipdriftError
from lipdrift_app.live.messages import Message
from lipdrift_server import Server, ServerSettings

logger = logging.getLogger(__name__)

PATIENCE: Seconds = 5.0
"""For how long a silent server is not yet called lost. Someone is waiting at the page."""


@dataclass(frozen=True)
class Source:
    """Where a bank comes from: a file that is served here, or the server at `name`."""

    kind: Literal["bundled", "personal", "file", "server"]
    name: str = ""
    path: Path | None = None
    bank_name: str = ""
    security: Security = field(default_factory=Security)


class OutageError(LipdriftError):
    """The server is down or hung, so the same request may succeed later."""

    def __init__(self, source: Source) -> None:
        where = f"the server at {source.name}" if source.kind == "server" else "the recogniser"
        super().__init__(f"{where} does not answer")


def is_outage(error: BaseException) -> bool:
    """Whether a call failed for want of an answer, and not by a refusal."""
    silent = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
    return isinstance(error, TimeoutError) or (
        isinstance(error, ServerError) and error.code in silent
    )


def ignore_hint(_: object) -> None:
    """The page makes its own diagnosis, from the pictures that a server does not get."""


class Service:
    """A client of whichever bank is in use.

    Args:
        changed: Called whenever `describe` may say something new.

    Attributes:
        bank: What the service last said of its bank, or None if it has yet to answer.
        generation: Rises whenever the bank changes, so that streams know to start again.
        lost: Set while the service does not answer, or refuses.
    """

    client: AsyncClient

    def __init__(self, changed: Callable[[], None]) -> None:
        self.source = Source("bundled")
        self.bank: BankInfo | None = None
        self.generation = 0
        self.lost = asyncio.Event()
        self._changed = changed
        self._refusal = ""
        self._server: Server | None = None
        self._stack = AsyncExitStack()

    async def use(self, source: Source) -> None:
        """Listen with `source`, reading its file again. On failure the present bank stays.

        A server that does not answer is no failure: `check` finds it when it does.
        """
        if source == self.source and (self._server or source.kind == "server"):
            if self._server:
                await self._server.reload()
            self._note(await self._ask(self.client, source))
            return
        async with AsyncExitStack() as stack:
            server = None
            if source.kind != "server":
                settings = ServerSettings(bank=source.path, port=0, metrics_port=None, grace=1.0)
                server = await stack.enter_async_context(Server(settings))
            address = server.address if server else source.name
            client = AsyncClient(address, bank=source.bank_name, security=source.security)
            await stack.enter_async_context(client)
            bank = await self._ask(client, source)
            former, self._stack = self._stack, stack.pop_all()
        self.source, self.client, self._server, self.bank = source, client, server, None
        self._note(bank)
        await former.aclose()

    async def check(self) -> None:
        """Ask the service for its bank."""
        client, refusal = self.client, ""
        try:
            bank = await self._ask(client, self.source)
        except LipdriftError as error:
            bank, refusal = None, str(error)
        except asyncio.CancelledError:
            # `use` has closed the client, which gRPC reports as if this task were cancelled.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return
        if client is self.client:
            self._note(bank, refusal)

    @property
    def is_silent(self) -> bool:
        """Whether it is lost for want of an answer, and not by a refusal."""
        return self.lost.is_set() and not self._refusal

    def give_up(self) -> OutageError:
        """Count the service as lost until it next answers, and give the error that says so."""
        self._note(None, self._refusal)
        return OutageError(self.source)

    def describe(self) -> Message:
        """What the page shows of the bank."""
        bank = self.bank
        return {
            "source": self.source.kind,
            "name": self.source.name,
            "bankName": self.source.bank_name,
            "words": list(bank.words) if bank else [],
            "threshold": bank and bank.threshold,
            "handsFreeThreshold": bank and bank.hands_free_threshold,
            "fingerprint": bank and bank.fingerprint,
            "reachable": not self.lost.is_set(),
            "trouble": self._refusal,
        }

    async def close(self) -> None:
        """Close the client, and stop the server if it is ours."""
        await self._stack.aclose()

    async def _ask(self, client: AsyncClient, source: Source) -> BankInfo | None:
        try:
            async with asyncio.timeout(PATIENCE if source.kind == "server" else None):
                bank = await client.get_bank()
        except (ServerError, TimeoutError) as error:
            if not is_outage(error):
                raise
            if not self.lost.is_set():
                logger.warning("%s; waiting for it", str(error) or OutageError(source))
            return None
        if bank.kind != "lips":
            raise LipdriftError(
                f"{source.name} reads {bank.kind} measurements; "
                "the page needs a bank trained on video of whole faces"
            )
        return bank

    def _note(self, bank: BankInfo | None, refusal: str = "") -> None:
        self._refusal = refusal
        if bank is None:
            self.lost.set()
        else:
            self.lost.clear()
            if bank != self.bank:
                self.bank = bank
                self.generation += 1
        self._changed()
