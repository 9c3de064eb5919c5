"""Processes that train and measure without delaying the streams.

While many streams are open, a worker gets only idle CPU time. At other times it only has a low
priority, because any busy program on the machine could stall an idle-time worker. A priority cannot
be raised again without privileges, so such a worker is replaced once the streams have gone.
"""

import asyncio
import contextlib
import logging
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

import grpc

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.refusal import Refusal, over_limit
from lipdrift_server.settings import ServerSettings
from lipdrift_server.teaching.metrics import TeachingMetrics

logger = logging.getLogger(__name__)

T = TypeVar("T")

MANY_STREAMS = 8  # fewer use so little of a core that the scheduler favours them anyway
_NICENESS = 5  # a quarter of a core that another program wants too
_POLL: Seconds = 0.1  # between counts of the streams during a job; a few frames' time


class Workers:
    """Runs jobs in order of arrival. A job is a function that can be sent to a process.

    Each process starts with its first job.

    Args:
        streams: Counts the server's open streams.
    """

    def __init__(
        self, settings: ServerSettings, metrics: TeachingMetrics, streams: Callable[[], int]
    ) -> None:
        self._streams = streams
        self._all = [_Worker() for _ in range(settings.teach_workers)]
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()
        for worker in self._all:
            self._idle.put_nowait(worker)
        self._threads = ThreadPoolExecutor(len(self._all), thread_name_prefix="worker")
        self._most_waiting, self._waiting, self._metrics = settings.teach_queue, 0, metrics
        metrics.queue.set_function(lambda: self._waiting)

    @property
    def is_free(self) -> bool:
        """Whether a job would start at once."""
        return not self._waiting and not self._idle.empty()

    def check_room(self) -> None:
        """Refuse, if the queue is full."""
        if self._waiting >= self._most_waiting:
            self._metrics.refusals.labels("queue").inc()
            what = "too many trainings and videos are waiting, so try again soon"
            raise over_limit(what, self._most_waiting, "teach-queue")

    async def run(self, job: Callable[[], T]) -> T:
        """Return a job's result. Cancelling takes it from the queue, but does not stop it."""
        self.check_room()
        self._waiting += 1
        try:
            worker = await self._idle.get()
        finally:
            self._waiting -= 1

        def release(done: asyncio.Future[T]) -> None:
            self._idle.put_nowait(worker)
            if not done.cancelled():
                done.exception()  # nobody may be waiting for it

        loop = asyncio.get_running_loop()
        running = loop.run_in_executor(self._threads, worker.run, job, self._streams)
        running.add_done_callback(release)
        return await asyncio.shield(running)

    async def close(self) -> None:
        """Kill the processes. A store is whole wherever its writer stops."""
        for worker in self._all:
            worker.close()
        await asyncio.to_thread(self._threads.shutdown)
        for worker in self._all:
            await asyncio.to_thread(worker.reap)


class _Worker:
    """One process, which is replaced if it dies."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None
        self._closed = self._has_idle_priority = False

    def run(self, job: Callable[[], T], streams: Callable[[], int]) -> T:
        if self._running and (
            not self._running[0].is_alive() or (self._has_idle_priority and not streams())
        ):
            self.reap()
        process, connection = self._running = self._running or _start()
        if self._closed:
            process.kill()
        try:
            connection.send(job)
            while not self._has_idle_priority:
                if streams() >= MANY_STREAMS:
                    _use_idle_time(process.pid or -1)
                    self._has_idle_priority = True
                elif connection.poll(_POLL):
                    break
            result: T | Exception = connection.recv()
        except (EOFError, OSError):
            code = self.reap()
            if not self._closed:
                logger.error("worker died", extra={"exit_code": code})
            message = "the server's worker stopped before it had finished: try again"
            raise Refusal(grpc.StatusCode.UNAVAILABLE, message) from None
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._closed = True
        if running := self._running:
            running[0].kill()

    def reap(self) -> int | None:
        """End the process, and return its exit code."""
        if not self._running:
            return None
        (process, connection), self._running = self._running, None
        self._has_idle_priority = False
        connection.close()
        process.kill()
        process.join()
        return process.exitcode


def _start() -> tuple[BaseProcess, Any]:
    context = multiprocessing.get_context("spawn")  # gRPC's threads do not survive a fork
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # the server may be nicer still
            os.setpriority(os.PRIO_PROCESS, process.pid or -1, _NICENESS)
    return process, ours


def _use_idle_time(pid: int) -> None:
    with contextlib.suppress(OSError):  # it may have died, and a sandbox may refuse
        if sys.platform == "linux":
            for thread in Path(f"/proc/{pid}/task").iterdir():
                os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))
        elif sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, pid, 19)


def _work(connection: Connection) -> None:
    """Do jobs until the server goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which drains first
    logging.captureWarnings(True)
    # The server's log is JSON, and holds nothing of people's takes.
    logging.getLogger().addHandler(logging.NullHandler())
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send(_outcome(connection.recv()))


def _outcome(job: Callable[[], object]) -> object:
    try:
        return job()
    except LipdriftError as error:
        return error
    except Exception:
        return RuntimeError(f"in a worker: {traceback.format_exc()}")
