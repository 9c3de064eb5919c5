"""Keeping every bank in step with its takes, whether or not anybody asks.

A store says when its bank is due. This module only decides when to ask it.
"""

import asyncio
import itertools
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from functools import partial

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import Contents, Report
from lipdrift.teaching.errors import MissingError, StateError
from lipdrift_server.teaching.metrics import TeachingMetrics
from lipdrift_server.teaching.people import People
from lipdrift_server.teaching.workers import Workers
from lipdrift_training.store import Store, operations

logger = logging.getLogger(__name__)

_SWEEP: Seconds = 60.0  # between checks for banks that a crashed replica left untrained
_FULL_SWEEP = 60  # each 60th check opens every store, which deletes old entries from its diary
_TICK: Seconds = 0.25  # between looks for a due person; short beside the wait for changes to pause


class Trainer:
    """Trains on request, soon after a change, and whatever it finds stale.

    Args:
        changed: Told a person's name when their bank may have changed.
    """

    def __init__(
        self,
        people: People,
        workers: Workers,
        metrics: TeachingMetrics,
        changed: Callable[[str], Awaitable[None]],
    ) -> None:
        self._people, self._workers, self._metrics = people, workers, metrics
        self._changed = changed
        self._due: dict[str, Seconds] = {}
        self._seen: dict[str, int] = {}  # the last sweep's stamps, to skip unchanged people
        self._has_compiled = False

    def soon(self, name: str) -> None:
        """Train a person once their changes have paused."""
        self._due[name] = time.monotonic() + operations.SETTLING

    async def now(self, name: str) -> Report | None:
        """Train a person's bank if it is stale, and have it served."""
        contents = await self._read(name)
        report = contents.report
        try:
            if contents.stale:
                self._workers.check_room()  # here, so that a full queue is not a failed training
                report = await self._train(name)
        finally:
            await self._changed(name)
        return report

    async def compile_ahead(self) -> None:
        """Have a worker compile training's kernels while the server's first lesson goes on."""
        if not self._has_compiled and self._workers.is_free:
            self._has_compiled = True
            await self._workers.run(_begin_compiling)

    async def follow_changes(self) -> None:
        """Train the banks that are due, whenever a worker is free. It never returns."""
        while True:
            due = [name for name, when in self._due.items() if when <= time.monotonic()]
            if not (due and self._workers.is_free):
                await asyncio.sleep(_TICK)
                continue
            del self._due[due[0]]
            try:
                contents = await self._read(due[0])
                if contents.due:
                    await self.now(due[0])
                elif contents.stale and not contents.failure:  # its changes have yet to pause
                    self.soon(due[0])
            except (MissingError, StateError):
                continue  # only a change can mend these
            except Exception as error:
                self._seen.pop(due[0], None)
                if not isinstance(error, LipdriftError):
                    logger.exception("training failed", extra={"person": due[0]})

    async def sweep(self) -> None:
        """Find the people whom a kill, or another program, has left stale. It never returns."""
        for number in itertools.count():
            if number % _FULL_SWEEP == 0:
                self._seen = {}
            try:
                await asyncio.to_thread(self._people.clean_up)
                stamps = await asyncio.to_thread(self._people.stamps)
            except LipdriftError as error:
                logger.error("people not listed", extra={"cause": str(error)})
            else:
                self._metrics.people.set(len(stamps))
                for name, _ in stamps.items() - self._seen.items():
                    self._due.setdefault(name, 0.0)
                self._seen = stamps
            await asyncio.sleep(_SWEEP)

    async def _read(self, name: str) -> Contents:
        return await asyncio.to_thread(self._people.use, name, Store.read)

    async def _train(self, name: str) -> Report | None:
        began = time.monotonic()
        try:
            report = await self._workers.run(partial(self._people.use, name, Store.train))
        except MissingError:
            raise
        except Exception as error:
            self._metrics.trainings.labels("failed").inc()
            logger.error("bank not trained", extra={"person": name, "cause": str(error)})
            raise
        seconds = time.monotonic() - began
        self._metrics.trainings.labels("trained").inc()
        self._metrics.training_seconds.observe(seconds)
        logger.info("bank trained", extra={"person": name, "seconds": round(seconds, 3)})
        return report


def _begin_compiling() -> None:
    """On a thread, so that the lesson's videos and reviews need not wait for the worker."""
    from lipdrift_training.training import warm_up

    threading.Thread(target=warm_up, name="compiling", daemon=True).start()
