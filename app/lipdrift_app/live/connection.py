"""One open page: its frames and requests come in over a WebSocket, and events go back.

A binary message is a frame, and each is answered by a `tracked`. The page sends no more while a few
are unanswered, which is how frames are dropped when this side falls behind. A text message is a
JSON request: `_obey` lists those about the camera, and `store_requests` the others.
"""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import WSMsgType, web

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import Frame
from lipdrift.teaching import NewTake, Origin
from lipdrift_app.live.camera import Camera, RecentFrames, TrackedFrame
from lipdrift_app.live.descriptions import describe_lips
from lipdrift_app.live.pages import Message, Page
from lipdrift_app.live.recorder import Recorder
from lipdrift_app.live.shared import SharedState
from lipdrift_app.live.store_requests import start_request
from lipdrift_app.live.streams import PageStreams, Preferences

BACKGROUND_SECONDS = {"rest": 4.0, "talk": 8.0}  # talk varies more than rest, so it needs more


@dataclass(frozen=True)
class _Prompt:
    """The take that a lesson waits for."""

    word: str
    origin: Origin
    new_sitting: bool
    recorder: Recorder


class PageConnection:
    """Routes one page's frames to its streams, or to a lesson's recorder."""

    def __init__(self, shared: SharedState, socket: web.WebSocketResponse, browser: str) -> None:
        self._shared, self._socket = shared, socket
        self._outbox: asyncio.Queue[Message] = asyncio.Queue()
        self._send = self._outbox.put_nowait
        self._page = Page(browser, self._send)
        self._camera, self._history = Camera(), RecentFrames()
        self._streams = PageStreams(shared, self._page, self._history)
        self._prompt: _Prompt | None = None

    async def run(self) -> None:
        """Serve the page until it goes."""
        shared, writer = self._shared, asyncio.create_task(self._write())
        shared.pages.add(self._page)
        try:
            shared.announce()
            for call in shared.acting.calls:
                self._send(call)
            with ThreadPoolExecutor(1, "camera") as thread:
                await self._read(thread)
        finally:
            shared.pages.remove(self._page)
            shared.announce()
            self._stop()
            self._hold_actions(False)
            writer.cancel()
            await asyncio.gather(writer, return_exceptions=True)

    async def _read(self, thread: ThreadPoolExecutor) -> None:
        loop, track = asyncio.get_running_loop(), self._camera.track
        async for message in self._socket:
            tracked = None
            try:
                if message.type is WSMsgType.TEXT:
                    self._obey(json.loads(message.data))
                elif message.type is WSMsgType.BINARY and self._page is self._shared.pages.reader:
                    tracked = await loop.run_in_executor(thread, track, message.data)
                    if tracked:
                        self._see(tracked.frame)
            except (ValueError, OSError, RecursionError) as error:
                self._send({"type": "error", "text": str(error)})
            if message.type is WSMsgType.BINARY:
                self._send({"type": "tracked"} | self._describe_frame(tracked))

    async def _write(self) -> None:
        while True:
            await self._socket.send_str(json.dumps(await self._outbox.get(), default=vars))

    def _obey(self, request: Any) -> None:
        shared = self._shared
        match request:
            case {
                "type": "listen",
                "threshold": float() | int() | None as threshold,
                "connected": bool(connected),
                "handsFree": bool(hands_free),
            }:
                self._stop()
                self._streams.listen(Preferences(threshold, connected, hands_free))
            case {"type": "pause"}:
                self._stop()
            case {"type": "record", "word": str(word), "newSitting": bool(new)}:
                self._ask_for(_Prompt(word, "prompt", new, Recorder(self._history)))
            case {"type": "record", "background": "rest" | "talk" as kind, "newSitting": bool(new)}:
                recorder = Recorder(self._history, BACKGROUND_SECONDS[kind])
                self._ask_for(_Prompt(BACKGROUND, kind, new, recorder))
            case {"type": "press"}:
                (self._prompt.recorder if self._prompt else self._streams).press()
            case {"type": "release"}:
                (self._prompt.recorder if self._prompt else self._streams).release()
            case {"type": "new_face"}:
                self._camera.forget_face()
            case {"type": "use_camera", "onlyIfFree": bool(only_if_free)}:
                if not (only_if_free and shared.pages.reader):
                    shared.pages.choose(self._page)
                    shared.announce()
            case {"type": "hidden", "hidden": bool(hidden)}:
                self._page.hidden = hidden
                if not hidden:
                    self._page.shown_at = time.monotonic()
                shared.announce()
            case {"type": "lesson", "underWay": bool(under_way)}:
                self._page.in_lesson = under_way
                if under_way:
                    shared.prepare_to_train()
            case {"type": "correcting", "correcting": bool(correcting)}:
                self._hold_actions(correcting)
            case {"type": "played", "id": int(number)}:
                shared.acting.hear(number, time.monotonic())
            case {"type": "tapped", "id": int(number), "word": str(word)}:
                shared.acting.tap(number, word)
            case {"type": "cancel", "id": int(number)}:
                if shared.acting.dispatcher:
                    shared.acting.dispatcher.cancel(number)
            case {"type": "clear_calls", "ids": list(numbers)}:
                shared.acting.clear_calls(numbers)
            case {"type": "ping"}:
                self._send({"type": "pong"})
            case _:
                start_request(shared, request, self._send)

    def _stop(self) -> None:
        self._streams.pause()
        self._prompt = None

    def _ask_for(self, prompt: _Prompt) -> None:
        shared = self._shared
        if shared.bank.find(prompt.word) in shared.listening.always_on:
            self._streams.pause()  # or a take of the call would set it off
        else:
            self._streams.listen_during_lesson()
        self._prompt = prompt

    def _see(self, frame: Frame) -> None:
        self._history.append(frame)
        self._shared.saw(frame)
        self._streams.push(frame)
        try:
            if self._prompt and (take := self._prompt.recorder.push(frame)):
                self._shared.run(self._keep(self._prompt, take), self._send)
                self._prompt = None
        except LipdriftError as error:
            self._send({"type": "retake", "text": str(error)})

    def _describe_frame(self, tracked: TrackedFrame | None) -> Message:
        if tracked is None:
            return {}
        recorder = self._prompt and self._prompt.recorder
        return {
            "time": tracked.frame.time,
            "contour": None if tracked.contour is None else tracked.contour.round(4).tolist(),
            "hint": tracked.hint and tracked.hint.message,
            "otherFace": bool(tracked.hint and tracked.hint.code == "other_face"),
            "recording": bool(recorder and recorder.active),
            "secondsLeft": recorder and recorder.seconds_left,
        }

    async def _keep(self, prompt: _Prompt, take: NewTake) -> None:
        """Save a lesson's take. After a word's first, say whether it had better be reworded."""
        store, word, origin, advice = self._shared.store, prompt.word, prompt.origin, ""
        try:
            change = await store.change(
                lambda each: each.add_takes(word, [take], origin, new_sitting=prompt.new_sitting)
            )
        except (LipdriftError, OSError) as error:
            self._send({"type": "unsaved", "text": str(error)})
            return
        if any(each.text == word and len(each.takes) == 1 for each in store.contents.words):
            with suppress(LipdriftError):  # the take is kept, and the lesson must go on
                advice = (await store.call(lambda teaching: teaching.review_word(word))).advice
        kept = {"take": change.takes[0], "word": word, "origin": origin, "advice": advice}
        self._send({"type": "take", "trace": describe_lips(take), **kept})

    def _hold_actions(self, correcting: bool) -> None:
        if dispatcher := self._shared.acting.dispatcher:
            if correcting:
                dispatcher.hold(self, "a correction was being made")
            else:
                dispatcher.release(self)
