"""One open page: its frames and requests come in over a WebSocket, and events go back.

A binary message is a frame, and each is answered by a `sight`. The page sends no more while a few
are unanswered, which is how frames are dropped when this side falls behind. A text message is a
JSON request: `_obey` lists those about the frames, and `changes` the others.
"""

import asyncio
import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from aiohttp import WSMsgType, web

from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.measurements import Frame
from lipdrift.options import StreamOptions
from lipdrift.teaching import NewTake, Origin
from lipdrift.words import BACKGROUND
from lipdrift_app.live.camera import Camera, History
from lipdrift_app.live.changes import make_change
from lipdrift_app.live.listener import Listener
from lipdrift_app.live.messages import Message
from lipdrift_app.live.recorder import Recorder
from lipdrift_app.live.studio import Studio
from lipdrift_app.live.takes import trace
from lipdrift_training.takes import Take

BACKGROUND_SECONDS = {"rest": 4.0, "talk": 8.0}


class Connection:
    """Routes one page's frames to its listener and its recorder."""

    def __init__(self, studio: Studio, socket: web.WebSocketResponse) -> None:
        self._studio = studio
        self._socket = socket
        self._outbox: asyncio.Queue[Message] = asyncio.Queue()
        self._send = self._outbox.put_nowait
        self._history = History()
        self._listener = Listener(studio.service, self._history, self._report)
        self._recorder = Recorder(self._history)
        self._origin: Origin | None = None  # of the take that is asked for
        self._wake = ""
        self._new_sitting = False
        self._last_end = -math.inf

    async def run(self) -> None:
        """Serve the page until it goes."""
        writer = asyncio.create_task(self._write())
        self._studio.pages.add(self._send)
        try:
            self._send(self._studio.describe())
            with ThreadPoolExecutor(1, "camera") as thread:
                await self._read(thread)
        finally:
            self._studio.pages.discard(self._send)
            writer.cancel()
            await asyncio.gather(writer, self._listener.close(), return_exceptions=True)

    async def _read(self, thread: ThreadPoolExecutor) -> None:
        in_thread = partial(asyncio.get_running_loop().run_in_executor, thread)
        camera = await in_thread(Camera)
        async for message in self._socket:
            try:
                if message.type is WSMsgType.TEXT:
                    self._obey(json.loads(message.data))
                elif message.type is WSMsgType.BINARY:
                    await self._see(camera, thread, message.data)
            except (ValueError, OSError, RecursionError) as error:
                self._send({"type": "error", "text": str(error)})

    async def _write(self) -> None:
        while True:
            await self._socket.send_json(await self._outbox.get())

    async def _see(self, camera: Camera, thread: ThreadPoolExecutor, packet: bytes) -> None:
        answer: Message = {"type": "sight"}
        try:
            sight = await asyncio.get_running_loop().run_in_executor(thread, camera.see, packet)
            self._history.append(sight.frame)
            self._listener.push(sight.frame)
            self._record(sight.frame)
            answer |= {
                "time": sight.frame.time,
                "contour": None if sight.contour is None else sight.contour.round(4).tolist(),
                "hint": sight.hint,
                "recording": self._recorder.active,
                "secondsLeft": self._recorder.seconds_left,
            }
        finally:
            self._send(answer)

    def _record(self, frame: Frame) -> None:
        if self._origin:
            self._studio.teacher.expect_take()
        try:
            take = self._recorder.push(frame)
        except LipdriftError as error:
            self._send({"type": "retake", "text": str(error)})
            return
        if take and self._origin:
            self._studio.run(self._keep(take, self._origin, self._new_sitting), self._send)
            self._origin, self._new_sitting = None, False

    async def _keep(self, take: Take, origin: Origin, new_sitting: bool) -> None:
        takes = [NewTake(take.recording, take.start, take.end)]
        try:
            change = await self._studio.teacher.change(
                lambda store: store.add_takes(take.word, takes, origin, new_sitting=new_sitting)
            )
        except (LipdriftError, OSError) as error:
            self._send({"type": "unsaved", "text": str(error)})
            return
        kept = {"path": change.takes[0], "word": take.word, "origin": origin}
        self._send({"type": "take", "trace": trace(take), **kept})

    def _report(self, event: Result | Activity | LipdriftError) -> None:
        if isinstance(event, LipdriftError):
            self._send({"type": "error", "text": str(event)})
            return
        if isinstance(event, Activity):
            self._send({"type": "activity", "kind": event.kind})
        else:
            message = self._studio.results.present(event, self._history, self._last_end)
            self._send(message)
            if event.final:
                self._last_end = event.end
                self._studio.results.heard[message["id"]].acted = event.word is not None
        if self._studio.acting:
            self._studio.acting.hear(self, event, self._wake, self._history.now)

    def _act(self, number: int, chosen: str | None) -> None:
        """Act, once, on a result of a video as it plays, or on a close word that was tapped."""
        heard = self._studio.results.heard.get(number)
        if not (self._studio.acting and heard) or heard.acted:
            return
        result = heard.result
        if any(close.word == chosen for close in result.alternatives):
            result = replace(result, word=chosen, confidence=1.0)
        heard.acted = result.word is not None
        self._studio.acting.hear(self, result, self._wake, result.end)

    def _stop(self) -> None:
        self._recorder.cancel()
        self._listener.pause()
        self._origin = None

    def _obey(self, request: Any) -> None:
        setup = self._studio.setup
        defaults = {"wake": setup.wake, "connected": setup.connected, "word": None}
        match defaults | request if isinstance(request, dict) else request:
            case {
                "type": "listen",
                "threshold": float() | int() | None as least,
                "handsFree": free,
                "wake": str(wake),
                "connected": bool(connected),
            }:
                self._stop()
                self._wake = wake
                options = StreamOptions(interim=True, threshold=least, connected=connected)
                options = replace(options, wake=wake, wake_window=setup.wake_window)
                self._listener.listen(options, bool(free))
            case {"type": "pause"}:
                self._stop()
                self._new_sitting = False  # the page asks again if its lesson goes on
            case {"type": "record", "word": str(word)}:
                self._stop()
                self._origin = "prompt"
                self._recorder.prompt(word)
            case {"type": "record", "background": "rest" | "talk" as origin}:
                self._stop()
                self._origin = origin
                self._recorder.prompt(BACKGROUND, BACKGROUND_SECONDS[origin])
            case {"type": "new_sitting"}:
                self._new_sitting = True
            case {"type": "press"}:
                self._listener.press()
                self._recorder.press()
            case {"type": "release"}:
                self._listener.release()
                self._recorder.release()
            case {"type": "act", "id": int(number), "word": str() | None as chosen, "wake": str(w)}:
                self._wake = w
                self._act(number, chosen)
            case {"type": "ping"}:
                self._send({"type": "pong"})
            case _:
                make_change(self._studio, request, self._send)
