"""What all open pages share: the store, the service, the latest results and the actions."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.words import spell
from lipdrift_app.live import limits
from lipdrift_app.live.acting import Acting
from lipdrift_app.live.messages import Message, Send
from lipdrift_app.live.results import Results
from lipdrift_app.live.service import Service, Source
from lipdrift_app.live.teacher import Teacher

logger = logging.getLogger(__name__)

CHECK_EVERY: Seconds = 2.0  # as often as a server looks at its files


@dataclass(frozen=True)
class Setup:
    """What `lipdrift live` was asked to do.

    Attributes:
        home: The folder of takes.
        named: The bank or server to listen with, if not the user's own.
        wake: The wake phrase with which a page begins.
        connected: Whether a page begins by letting commands run together.
        actions: The actions file.
    """

    home: Path
    named: Source | None = None
    wake: str = ""
    wake_window: Seconds = 5.0
    connected: bool = False
    actions: Path | None = None
    dry_run: bool = False


class Studio:
    """The state behind the page. As a context manager, it runs the service."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.pages: set[Send] = set()
        self.results = Results()
        self.acting: Acting | None = None
        if setup.actions:
            self.acting = Acting(setup.actions, self._send, dry_run=setup.dry_run)
        self.service = Service(self._announce)
        self.teacher = Teacher(setup.home, setup.named, self.service, self._announce)
        self._announced: Message = {}
        self._identity = ""
        self._jobs: set[asyncio.Task[None]] = set()
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            if self.acting:
                stack.push_async_callback(self.acting.close)
            stack.push_async_callback(self.service.close)
            stack.callback(self.teacher.close)
            stack.push_async_callback(self._end_jobs)
            await self.teacher.start()
            self._running = stack.pop_all()
        for check in (self.service.check, self.teacher.check):
            self.run(_repeat(check), self._send)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    def describe(self) -> Message:
        """Everything that a page draws itself from."""
        return {
            "type": "state",
            "bank": self.service.describe(),
            "teaching": self.teacher.describe(),
            "listening": {"wake": spell(self.setup.wake), "connected": self.setup.connected},
            "actions": self.acting and self.acting.describe(),
            "limits": limits.FOR_THE_PAGE,
        }

    def run(self, work: Coroutine[None, None, None], send: Send) -> None:
        """Do `work` to its end even if the page that asked has gone, and tell it of a failure."""

        async def job() -> None:
            try:
                await work
            except (LipdriftError, OSError) as error:
                send({"type": "error", "text": str(error)})
            except Exception as error:
                logger.exception("a request from the page failed")
                send({"type": "error", "text": f"that failed unexpectedly: {error!r}"})

        task = asyncio.create_task(job())
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)
        task.add_done_callback(lambda _: work.close())  # in case the job never began

    def _announce(self) -> None:
        if self.acting and self.service.bank:
            self.acting.use_words(self.service.bank.words)
        if self._identity not in ("", self.teacher.contents.created):
            self.results.heard.clear()  # everything was deleted, here or by another program
        self._identity = self.teacher.contents.created
        if (state := self.describe()) != self._announced:
            self._announced = state
            self._send(state)

    def _send(self, message: Message) -> None:
        for send in self.pages:
            send(message)

    async def _end_jobs(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)


async def _repeat(check: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(CHECK_EVERY)
        try:
            await check()
        except LipdriftError as error:
            logger.warning("%s", error)
        except Exception:
            logger.exception("a periodic check failed")
