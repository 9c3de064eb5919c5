"""What all open pages share: the folder, the service, and the latest results."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Self, TypeAlias

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.measurements import Frame
from lipdrift.words import BACKGROUND
from lipdrift_app.live import limits
from lipdrift_app.live.folder import TakeFolder
from lipdrift_app.live.service import Service, Source
from lipdrift_app.live.takes import cut_take
from lipdrift_app.live.teacher import Teacher
from lipdrift_training.takes import Take

logger = logging.getLogger(__name__)

Message: TypeAlias = dict[str, Any]
Send: TypeAlias = Callable[[Message], None]

CORRECTABLE_RESULTS = 100
CHECK_EVERY = 2.0  # seconds


class Studio:
    """The state behind the page. As a context manager, it runs the service."""

    def __init__(self, folder: TakeFolder, named: Source | None = None) -> None:
        self.service = Service()
        self.teacher = Teacher(folder, self.service, named, self._announce)
        self.pages: set[Send] = set()
        self._heard: dict[int, Take] = {}
        self._numbers = itertools.count(1)
        self._jobs: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        await self.teacher.start()
        self.run(self._watch_service(), lambda _: None)
        return self

    async def __aexit__(self, *_: object) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        await self.service.close()

    def describe(self) -> Message:
        """Everything that a page draws itself from."""
        return {
            "type": "state",
            "bank": self.service.describe(),
            "teaching": self.teacher.describe(),
            "limits": {
                "uploadBytes": limits.UPLOAD_BYTES,
                "uploadSeconds": limits.UPLOAD_SECONDS,
                "wordCharacters": limits.WORD_CHARACTERS,
                "spokenCharacters": limits.SPOKEN_CHARACTERS,
            },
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

    def present(self, result: Result, frames: Iterable[Frame], after: Seconds) -> Message:
        """A result for the page. A final's frames are remembered, under `id`, for a correction.

        `after` is the end of the final before it, which must not pass for this one's lead-in.
        """
        message = {"type": "result", **asdict(result)}
        if result.final:
            with suppress(LipdriftError):
                take = cut_take(frames, BACKGROUND, result.start, result.end, after)
                message["id"] = number = next(self._numbers)
                self._heard[number] = take
                self._heard.pop(number - CORRECTABLE_RESULTS, None)
        return message

    async def correct(self, number: int, word: str | None) -> None:
        """Learn that a result was really `word`, or with None that it was no word at all."""
        if number not in self._heard:
            raise LipdriftError("that result can no longer be learned from")
        self.teacher.keep(replace(self._heard[number], word=word or BACKGROUND), "correction")
        del self._heard[number]
        await self.teacher.retrain()

    async def erase(self) -> None:
        """Forget everything, on disk and in memory."""
        self._heard.clear()
        await self.teacher.erase()

    def _announce(self) -> None:
        if self.pages:
            state = self.describe()
            for send in self.pages:
                send(state)

    async def _watch_service(self) -> None:
        while True:
            await asyncio.sleep(CHECK_EVERY)
            if await self.service.check():
                self._announce()
