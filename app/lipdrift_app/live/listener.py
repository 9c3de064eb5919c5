"""Streaming one page's measurements to the service."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

import grpc

from lipdrift.arrays import Seconds
from lipdrift.client import ServerError
from lipdrift.events import Activity, Result
from lipdrift.measurements import Frame
from lipdrift.options import StreamOptions
from lipdrift_app.live import limits
from lipdrift_app.live.camera import History
from lipdrift_app.live.service import Service, ignore_hint, is_outage
from lipdrift_app.live.takes import LEAD_IN, LEAD_OUT

BACKLOG = 60
"""Frames that may wait for a slow service. Beyond that the oldest are dropped."""

RETRY_AFTER: Seconds = 2.0

Report: TypeAlias = Callable[[Result | Activity | ServerError], None]


class Listener:
    """Keeps a hands-free stream open, and gives way to a push-to-talk one while a key is held."""

    def __init__(self, service: Service, history: History, report: Report) -> None:
        self._service = service
        self._history = history
        self._report = report
        self._options: StreamOptions | None = None
        self._hands_free = False
        self._stream: _Stream | None = None
        self._pressed: Seconds | None = None
        self._deaf_until = -math.inf
        self._tasks: set[asyncio.Task[None]] = set()

    def listen(self, options: StreamOptions, hands_free: bool) -> None:
        """Start listening, or go on with new settings."""
        self.pause()
        self._options, self._hands_free = options, hands_free

    def pause(self) -> None:
        """Stop listening, and abandon any word in progress."""
        self._abandon()
        self._options = self._pressed = None
        self._deaf_until = min(self._deaf_until, self._history.now + LEAD_OUT)

    def press(self) -> None:
        """One word begins. Its stream starts a little earlier, so that the front end is settled.

        A press is as deliberate as a wake phrase, so it needs none.
        """
        if self._options and self._pressed is None and self._history:
            self._abandon()
            self._pressed = self._history.now
            lead_in = self._history.since(self._pressed - LEAD_IN)
            self._open(replace(self._options, single=True, wake=""), lead_in)

    def release(self) -> None:
        """The word has ended. Closing its stream brings the result."""
        if self._pressed is not None and self._stream:
            self._stream.put(None)
            self._stream = self._pressed = None
        # The lips are still closing, which a new hands-free stream would take for speech.
        self._deaf_until = self._history.now + LEAD_OUT

    def push(self, frame: Frame) -> None:
        """Send the history's latest frame."""
        if self._service.lost.is_set():
            self._abandon()
            self._pressed = None
            return
        if self._pressed is not None and frame.time - self._pressed > limits.TAKE_SECONDS:
            self.release()
            self._deaf_until = math.inf  # until the page lets go too: one press is one word
        if self._pressed is None and self._stream and self._is_stale(self._stream, frame.time):
            self._abandon()
            self._report(Activity("speech_end", frame.time))  # which that stream will never say
        if self._stream:
            self._stream.put(frame)
        elif self._options and self._hands_free and frame.time > self._deaf_until:
            self._open(self._options, [frame])

    async def close(self) -> None:
        """End every stream."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _is_stale(self, stream: "_Stream", now: Seconds) -> bool:
        failed = stream.task.done() and now - stream.opened > RETRY_AFTER
        return failed or stream.generation != self._service.generation

    def _open(self, options: StreamOptions, frames: Iterable[Frame]) -> None:
        self._stream = _Stream(self._service, options, self._report, self._history.now)
        self._tasks.add(self._stream.task)
        self._stream.task.add_done_callback(self._tasks.discard)
        for frame in frames:
            self._stream.put(frame)

    def _abandon(self) -> None:
        if self._stream:
            self._stream.task.cancel()
            self._stream = None


class _Stream:
    """One call to the service, fed from a queue. None closes it."""

    def __init__(
        self, service: Service, options: StreamOptions, report: Report, opened: Seconds
    ) -> None:
        self.generation = service.generation
        self.opened = opened
        self._queue: asyncio.Queue[Frame | None] = asyncio.Queue(BACKLOG)
        self.task = asyncio.create_task(self._run(service, options, report))

    def put(self, frame: Frame | None) -> None:
        if self._queue.full():
            self._queue.get_nowait()
        self._queue.put_nowait(frame)

    async def _frames(self) -> AsyncIterator[Frame]:
        while (frame := await self._queue.get()) is not None:
            yield frame

    async def _run(self, service: Service, options: StreamOptions, report: Report) -> None:
        try:
            async for event in service.client.stream(self._frames(), options, on_hint=ignore_hint):
                report(event)
        except ServerError as error:
            # The service reports a lost server or bank, and a stream that sat idle is opened again.
            is_lost = is_outage(error) or error.code == grpc.StatusCode.NOT_FOUND
            if self.generation == service.generation and not is_lost:
                report(error)
