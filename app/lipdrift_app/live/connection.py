"""One open page: its frames and requests come in over a WebSocket, and events go back.

A binary message is a frame, and each is answered by a `tracked`. The page sends no more while a few
are unanswered, which is how frames are dropped when this side falls behind. A text message is a
JSON request: `_obey` lists those about listening, and `store_requests` the others.
"""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from aiohttp import WSMsgType, web

from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import Frame
from lipdrift.teaching import NewTake, Origin
from lipdrift.teaching.coaching import RefreshWatch, refresh_offer
from lipdrift.teaching.limits import LEAD_IN
from lipdrift_app.live.camera import Camera, RecentFrames, TrackedFrame
from lipdrift_app.live.descriptions import describe_lips
from lipdrift_app.live.messages import Message, Send
from lipdrift_app.live.recorder import Recorder
from lipdrift_app.live.shared import SharedState
from lipdrift_app.live.store_requests import start_request
from lipdrift_app.live.streams import Event, PageStreams, Preferences

BACKGROUND_SECONDS = {"rest": 4.0, "talk": 8.0}  # talk varies more than rest, so it needs more


@dataclass(frozen=True)
class _Prompt:
    """The take that a lesson waits for."""

    word: str
    origin: Origin
    recorder: Recorder


class Connection:
    """Routes one page's frames to its streams, or to a lesson's recorder."""

    def __init__(self, shared: SharedState, socket: web.WebSocketResponse) -> None:
        self._shared, self._socket = shared, socket
        self._outbox: asyncio.Queue[Message] = asyncio.Queue()
        self._send: Send = self._outbox.put_nowait
        self._camera, self._history = Camera(), RecentFrames()
        self._streams = PageStreams(shared, self._history, self._report)
        self._refresh_watch = RefreshWatch()
        self._prompt: _Prompt | None = None
        self._new_sitting = False

    async def run(self) -> None:
        """Serve the page until it goes."""
        shared, writer = self._shared, asyncio.create_task(self._write())
        shared.pages.add(self._send)
        try:
            for message in (shared.describe(), *shared.calls.values()):
                self._send(message)
            with ThreadPoolExecutor(1, "camera") as thread:
                await self._read(thread)
        finally:
            shared.pages.discard(self._send)
            self._stop()
            self._hold_actions(False)
            shared.note_lesson(self, under_way=False)
            shared.store.close_diary(self)
            writer.cancel()
            await asyncio.gather(writer, return_exceptions=True)

    async def _read(self, thread: ThreadPoolExecutor) -> None:
        loop, track = asyncio.get_running_loop(), self._camera.track
        async for message in self._socket:
            tracked = None
            try:
                if message.type is WSMsgType.TEXT:
                    self._obey(json.loads(message.data))
                elif message.type is WSMsgType.BINARY:
                    tracked = await loop.run_in_executor(thread, track, message.data)
                    if tracked:
                        self._see(tracked.frame)
            except (ValueError, OSError, RecursionError) as error:
                self._send({"type": "error", "text": str(error)})
            if message.type is WSMsgType.BINARY:
                self._send({"type": "tracked"} | self._describe_frame(tracked))

    async def _write(self) -> None:
        while True:
            await self._socket.send_json(await self._outbox.get())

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
                self._new_sitting = False  # the page asks again if its lesson goes on
                self._streams.listen(Preferences(threshold, connected, hands_free))
            case {"type": "pause"}:
                self._stop()
                self._new_sitting = False
            case {"type": "record", "word": str(word)}:
                self._ask_for(_Prompt(word, "prompt", Recorder(self._history)))
            case {"type": "record", "background": "rest" | "talk" as origin}:
                recorder = Recorder(self._history, BACKGROUND_SECONDS[origin])
                self._ask_for(_Prompt(BACKGROUND, origin, recorder))
            case {"type": "lesson", "underWay": bool(under_way)}:
                shared.note_lesson(self, under_way=under_way)
            case {"type": "new_sitting"}:
                self._new_sitting = True
            case {"type": "press"}:
                (self._prompt.recorder if self._prompt else self._streams).press()
            case {"type": "release"}:
                if self._prompt:
                    self._prompt.recorder.release()
                elif not self._streams.release():
                    self._send({"type": "too_short"})
            case {"type": "act", "id": int(number), "word": str() | None as tapped}:
                self._act_later(number, tapped)
            case {"type": "cancel", "id": int(number)}:
                if shared.acting:
                    shared.acting.dispatcher.cancel(number)
            case {"type": "correcting", "correcting": bool(correcting)}:
                self._hold_actions(correcting)
            case {"type": "clear_calls", "ids": list(ids)}:
                shared.calls = {key: call for key, call in shared.calls.items() if key not in ids}
                shared.send_to_all({"type": "calls_cleared", "ids": ids})
            case {"type": "new_face"}:
                self._camera.forget_face()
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
        self._shared.store.diary(self).saw(frame)
        self._streams.push(frame)
        if not (prompt := self._prompt):
            return
        try:
            if take := prompt.recorder.push(frame):
                self._shared.run(self._keep(prompt, take, self._new_sitting), self._send)
                self._prompt, self._new_sitting = None, False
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

    async def _keep(self, prompt: _Prompt, take: NewTake, new_sitting: bool) -> None:
        """Save a lesson's take. After a word's first, say whether it had better be reworded."""
        store, word, origin, advice = self._shared.store, prompt.word, prompt.origin, ""
        try:
            change = await store.change(
                lambda teaching: teaching.add_takes(word, [take], origin, new_sitting=new_sitting)
            )
        except (LipdriftError, OSError) as error:
            self._send({"type": "unsaved", "text": str(error)})
            return
        if any(each.text == word and len(each.takes) == 1 for each in store.contents.words):
            with suppress(LipdriftError):  # the take is kept, and the lesson must go on
                advice = (await store.call(lambda teaching: teaching.review_word(word))).advice
        kept = {"take": change.takes[0], "word": word, "origin": origin, "advice": advice}
        self._send({"type": "take", "trace": describe_lips(take), **kept})

    def _report(self, event: Event) -> None:
        shared, history = self._shared, self._history
        if isinstance(event, LipdriftError):
            self._send({"type": "error", "text": str(event)})
        elif isinstance(event, Activity):
            self._send({"type": "activity", "kind": event.kind})
            shared.act(self, event, history.captured(event.time))
        else:
            frames = history.since(event.start - LEAD_IN) if event.final else []
            message = shared.results.present(event, frames, self._streams.last_end)
            self._send(message)
            if event.final and self._send in shared.pages:
                shared.store.diary(self).heard(event)
                self._act(message["id"], event, history.captured(event.end))

    def _act_later(self, number: int, tapped: str | None) -> None:
        """Act on a result of a video as it plays, or on a close word that was tapped."""
        kept = self._shared.results.by_id.get(number)
        if kept is None or kept.acted:
            return
        if tapped is None:
            self._act(number, kept.result, time.monotonic())
        elif any(close.word == tapped for close in kept.result.alternatives):
            # A tap says nothing of how well the bank hears, so the refresh watch is not told.
            kept.acted = True
            chosen = replace(kept.result, word=tapped, confidence=1.0, asked=False)
            self._shared.act(self, chosen, time.monotonic(), number)

    def _act(self, number: int, result: Result, at: float) -> None:
        shared = self._shared
        shared.results.by_id[number].acted = result.word is not None
        shared.act(self, result, at, number)
        if self._refresh_watch.hear(result):
            self._send({"type": "refresh_offer", "text": refresh_offer(len(shared.bank.words))})

    def _hold_actions(self, correcting: bool) -> None:
        if acting := self._shared.acting:
            if correcting:
                acting.dispatcher.hold(self, "a correction was being made", spares_calls=True)
            else:
                acting.dispatcher.release(self)
