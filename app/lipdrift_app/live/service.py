"""The gRPC service that the page listens through, in this process or elsewhere."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lipdrift.client import AsyncClient, BankInfo, ServerError
from lipdrift.errors import LipdriftError
from lipdrift_server import Server, ServerSettings

PATIENCE = 10.0  # seconds for which a silent server is not yet called lost


@dataclass(frozen=True)
class Source:
    """Where a bank comes from: a file that is served here, or a server that `connect` reaches."""

    kind: Literal["bundled", "personal", "file", "server"]
    name: str = ""
    path: Path | None = None
    connect: Callable[[], AsyncClient] | None = None


class Service:
    """A client of whichever bank is in use.

    Attributes:
        generation: Rises whenever the bank changes, so that streams know to start again.
        reachable: Whether the service answered when it was last asked.
    """

    client: AsyncClient
    source: Source
    _bank: BankInfo

    def __init__(self) -> None:
        self.generation = 0
        self.reachable = True
        self._server: Server | None = None
        self._stack = AsyncExitStack()

    async def use(self, source: Source) -> None:
        """Listen with `source`, reading its file again. On failure the present bank stays."""
        if self._server and source == self.source:
            await self._server.reload()
            self._bank = await self.client.get_bank()
            self.generation += 1
            return
        async with AsyncExitStack() as stack:
            server = None
            if source.connect:
                client = source.connect()
            else:
                settings = ServerSettings(bank=source.path, port=0, metrics_port=None, grace=1.0)
                server = await stack.enter_async_context(Server(settings))
                client = AsyncClient(server.address)
            await stack.enter_async_context(client)
            bank = await client.get_bank()
            if bank.kind != "lips":
                raise LipdriftError(
                    f"{source.name} reads {bank.kind} measurements; "
                    "the page needs a bank trained on video of whole faces"
                )
            former, self._stack = self._stack, stack.pop_all()
        self.source, self.client, self._server, self._bank = source, client, server, bank
        self.reachable = True
        self.generation += 1
        await former.aclose()

    async def check(self) -> bool:
        """Ask a remote service for its bank, and return whether anything has changed."""
        if self._server:
            return False
        before, client = self.describe(), self.client
        try:
            bank = await asyncio.wait_for(client.get_bank(), PATIENCE)
        except (ServerError, TimeoutError):
            bank = None
        if client is self.client:
            self.reachable = bank is not None
            if bank and bank.fingerprint != self._bank.fingerprint:
                self._bank = bank
                self.generation += 1
        return self.describe() != before

    def describe(self) -> dict[str, Any]:
        """What the page shows of the bank."""
        return {
            "source": self.source.kind,
            "name": self.source.name,
            "words": list(self._bank.words),
            "threshold": self._bank.threshold,
            "handsFreeThreshold": self._bank.hands_free_threshold,
            "reachable": self.reachable,
        }

    async def close(self) -> None:
        """Close the client, and stop the server if it is ours."""
        await self._stack.aclose()
