"""One page's streams: a hands-free one, which gives way to push-to-talk while a key is held."""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from lipdrift.errors import LipdriftError
from lipdrift.events import ANSWER_WITHIN, Activity, Result
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching.limits import LEAD_IN, LEAD_OUT
from lipdrift_app.live import limits
from lipdrift_app.live.camera import RecentFrames
from lipdrift_app.live.cutting import movements
from lipdrift_app.live.descriptions import describe_result, pack_take
from lipdrift_app.live.pages import Page
from lipdrift_app.live.shared import SharedState
from lipdrift_app.recognition.listener import LiveStream, OutageError

_RETRY_AFTER: Seconds = 2.0  # before a stream that failed is opened again
_STILL_MOVING: Seconds = 0.1  # movement that ends this near a press is the word, begun early


@dataclass(frozen=True)
class Preferences:
    """How one page wants to be listened to."""

    threshold: float | None
    connected: bool
    hands_free: bool


@dataclass(frozen=True)
class _Purpose:
    """What a stream was opened for. When that changes, it is replaced."""

    fingerprint: str
    options: StreamOptions
    calls_only: bool = False


class PageStreams:
    """Streams a page's frames to the bank in use, and passes the events on in the event loop."""

    def __init__(self, shared: SharedState, page: Page, history: RecentFrames) -> None:
        self._shared, self._page, self._history = shared, page, history
        self._preferences: Preferences | None = None
        self._in_lesson = False
        self._stream: LiveStream | None = None
        self._purpose: _Purpose | None = None
        self._opened = self._deaf_until = -math.inf
        self._pressed: Seconds | None = None
        self._last_end = -math.inf  # of the latest final result
        self._question = ""  # the word that the latest final asked about

    def listen(self, preferences: Preferences) -> None:
        """Start listening, or go on with new preferences."""
        self.pause()
        self._preferences = preferences

    def listen_during_lesson(self) -> None:
        """Hear nothing but calls. One that is in progress outlasts a change of prompt."""
        if not self._in_lesson:
            self.pause()
            self._in_lesson = True

    def pause(self) -> None:
        """Stop listening, and abandon any word in progress."""
        self._abandon()
        self._preferences = self._pressed = None
        self._in_lesson = False

    def press(self) -> None:
        """One word begins. A press is as deliberate as a wake phrase, so it needs none."""
        now = self._history.now
        if not self._preferences or self._pressed is not None or not math.isfinite(now):
            return
        self._abandon()
        self._pressed = now
        question = self._question if now - self._last_end <= ANSWER_WITHIN else ""
        options = replace(self._options(self._preferences), single=True, wake="", question=question)
        self._open(_Purpose(self._shared.bank.fingerprint, options), self._rest_before(now))
        self._report_activity(Activity("speech_begin", now))

    def release(self) -> None:
        """The word has ended. A mere tap gives no result."""
        if self._pressed is None:
            return
        now = self._history.now
        if self._stream and now - self._pressed >= limits.SHORTEST_WORD:
            self._stream.close()
            self._stream = None
        self._abandon()
        # The lips are still closing, which a new hands-free stream would take for speech.
        self._pressed, self._deaf_until = None, now + LEAD_OUT
        self._report_activity(Activity("speech_end", now))

    def push(self, frame: Frame) -> None:
        """Send the history's latest frame."""
        if self._pressed is None:
            self._follow_purpose(frame.time)
        if self._stream:
            self._stream.put(frame)

    def _follow_purpose(self, now: Seconds) -> None:
        purpose = self._hands_free_purpose() if now > self._deaf_until else None
        has_failed = self._stream and self._stream.done and now - self._opened > _RETRY_AFTER
        if has_failed or purpose != self._purpose:
            self._abandon()
        if purpose and not self._stream:
            self._open(purpose, [])

    def _hands_free_purpose(self) -> _Purpose | None:
        shared, preferences = self._shared, self._preferences
        if not (shared.bank.listener and (preferences or self._in_lesson)):
            return None
        options = self._options(preferences) if preferences else shared.listening
        # If the wake phrase is unknown or cannot be heard, commands would be left unguarded.
        is_guarded = shared.store.has_been_read and options.wake in ("", *shared.bank.words)
        if preferences and preferences.hands_free and is_guarded:
            return _Purpose(shared.bank.fingerprint, options)
        if options.always_on:
            return _Purpose(shared.bank.fingerprint, replace(options, wake=""), calls_only=True)
        return None

    def _options(self, preferences: Preferences) -> StreamOptions:
        threshold, connected = preferences.threshold, preferences.connected
        return replace(self._shared.listening, threshold=threshold, connected=connected)

    def _rest_before(self, press: Seconds) -> list[Frame]:
        """The frames that settle the front end. No earlier word may be among them."""
        ends = [end for _, end in movements(self._history.since(press - 3 * LEAD_IN))]
        earlier = [end for end in ends if end < press - _STILL_MOVING]
        return self._history.since(max(press - LEAD_IN, self._last_end, *earlier))

    def _open(self, purpose: _Purpose, frames: Iterable[Frame]) -> None:
        if not (listener := self._shared.bank.listener):
            return
        loop = asyncio.get_running_loop()

        def report(event: Result | Activity | LipdriftError) -> None:
            with suppress(RuntimeError):  # the program is ending, and its loop has closed
                loop.call_soon_threadsafe(self._receive, purpose, event)

        self._stream = LiveStream(listener, purpose.options, report)
        self._purpose, self._opened = purpose, self._history.now
        for frame in frames:
            self._stream.put(frame)

    def _abandon(self) -> None:
        if self._stream:
            self._stream.cancel()
            if self._purpose and not self._purpose.options.single:
                # A cancelled stream reports nothing, and the page must not wait for its word.
                self._report_activity(Activity("speech_end", self._history.now))
        self._stream = self._purpose = None

    def _receive(self, purpose: _Purpose, event: Result | Activity | LipdriftError) -> None:
        if isinstance(event, LipdriftError):
            # The shared state tells the page of a lost server or a changed bank.
            bank = self._shared.bank
            is_current = bank.listener and purpose.fingerprint == bank.fingerprint
            if is_current and not isinstance(event, OutageError):
                self._page.send({"type": "error", "text": str(event)})
        elif purpose.calls_only and not _is_about(event, purpose.options.always_on):
            return
        elif isinstance(event, Activity):
            self._report_activity(event)
        elif event.final:
            self._report_final(event, pressed=purpose.options.single)
        elif purpose is self._purpose:
            self._page.send(describe_result(event) | {"pressed": purpose.options.single})

    def _report_activity(self, activity: Activity) -> None:
        self._page.send({"type": "activity", "kind": activity.kind})
        if dispatcher := self._shared.acting.dispatcher:
            dispatcher.hear(activity, self._history.captured(activity.time))

    def _report_final(self, result: Result, *, pressed: bool) -> None:
        shared = self._shared
        if self._page is not shared.pages.reader:  # it has just closed, or given up the camera
            return
        number = shared.acting.register(result)
        take = pack_take(result, self._history.since(result.start - LEAD_IN), self._last_end)
        self._page.send(describe_result(result) | {"id": number, "take": take, "pressed": pressed})
        self._last_end = result.end
        self._question = result.alternatives[0].word if result.asked else ""
        shared.store.diary.heard(result)
        shared.acting.hear(number, self._history.captured(result.end))


def _is_about(event: Result | Activity, words: tuple[str, ...]) -> bool:
    """Whether one of these words was accepted or asked about."""
    if isinstance(event, Activity) or not event.final or event.outcome == "refuse":
        return False
    return event.alternatives[0].word in words
