"""One open page: its frames and requests come in over a WebSocket, and events go back.

A binary message is a frame, and each is answered by a `sight`. The page sends no more while a few
are unanswered, which is how frames are dropped when this side falls behind. A text message is a
JSON request; `_obey` lists them.
"""

import asyncio
import json
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from aiohttp import WSMsgType, web

from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.measurements import Frame
from lipdrift.words import BACKGROUND
from lipdrift_app.live.camera import Camera, History
from lipdrift_app.live.contents import Origin
from lipdrift_app.live.listener import Listener
from lipdrift_app.live.recorder import Recorder
from lipdrift_app.live.studio import Message, Studio
from lipdrift_app.live.takes import trace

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
        self._origin: Origin = "prompt"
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
            except (ValueError, OSError) as error:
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
        try:
            take = self._recorder.push(frame)
        except LipdriftError as error:
            self._send({"type": "retake", "text": str(error)})
            return
        if take:
            try:
                path = self._studio.teacher.keep(take, self._origin, new_sitting=self._new_sitting)
            except (LipdriftError, OSError) as error:
                self._send({"type": "unsaved", "text": str(error)})
                return
            self._new_sitting = False
            self._send({"type": "take", "path": path, "trace": trace(take)})

    def _report(self, event: Result | Activity | LipdriftError) -> None:
        if isinstance(event, Result):
            self._send(self._studio.present(event, self._history, self._last_end))
            if event.final:
                self._last_end = event.end
        elif isinstance(event, Activity):
            self._send({"type": "activity", "kind": event.kind})
        else:
            self._send({"type": "error", "text": str(event)})

    def _obey(self, request: Any) -> None:
        match request:
            case {
                "type": "listen",
                "threshold": float() | int() | None as least,
                "handsFree": free,
            }:
                self._recorder.cancel()
                self._listener.listen(least, bool(free))
            case {"type": "pause"}:
                self._recorder.cancel()
                self._listener.pause()
            case {"type": "record", "word": str(word)}:
                self._listener.pause()
                self._origin = "prompt"
                self._recorder.prompt(word)
            case {"type": "record", "background": "rest" | "talk" as origin}:
                self._listener.pause()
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
            case _:
                self._studio.run(self._change(request), self._send)

    async def _change(self, request: Any) -> None:
        teacher = self._studio.teacher
        folder = teacher.folder
        match request:
            case {"type": "plan", "words": list(words)} if all(isinstance(w, str) for w in words):
                await teacher.edit(partial(folder.plan, words))
            case {"type": "discard", "path": str(path)}:
                await teacher.edit(partial(folder.discard_take, path))
            case {"type": "spoken", "word": str(word), "text": str(text)}:
                await teacher.edit(partial(folder.set_spoken, word, text))
            case {"type": "rename", "word": str(word), "text": str(text)}:
                await teacher.retrain(partial(folder.rename, word, text))
            case {"type": "delete", "word": str(word)}:
                await teacher.retrain(partial(folder.delete, word))
            case {"type": "undo"}:
                await teacher.retrain(folder.undo)
            case {"type": "train"}:
                await teacher.retrain()
            case {"type": "correct", "id": int(number), "word": str() | None as said}:
                await self._studio.correct(number, said)
            case {"type": "erase"}:
                await self._studio.erase()
            case _:
                raise LipdriftError("that request is not understood; reload the page")
