"""One page's streams: a hands-free one, which gives way to push-to-talk while a key is held."""

import asyncio
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from lipdrift.errors import LipdriftError
from lipdrift.events import ANSWER_WITHIN, Activity, Result
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching.limits import LEAD_IN, LEAD_OUT
from lipdrift_app.live import limits
from lipdrift_app.live.camera import RecentFrames
from lipdrift_app.live.cutting import movements
from lipdrift_app.live.shared import SharedState
from lipdrift_app.recognition.listener import LiveStream, OutageError

_RETRY_AFTER: Seconds = 2.0  # before a stream that failed is opened again
_STILL_MOVING: Seconds = 0.1  # movement that ends this near a press is the word, begun early

Event: TypeAlias = Result | Activity | LipdriftError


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
    """Streams a page's frames to the bank in use, and reports the events in the event loop.

    Attributes:
        last_end: Where the latest final result ended.
    """

    def __init__(
        self, shared: SharedState, history: RecentFrames, report: Callable[[Event], None]
    ) -> None:
        self.last_end = -math.inf
        self._shared, self._history, self._report = shared, history, report
        self._preferences: Preferences | None = None
        self._in_lesson = False
        self._stream: LiveStream | None = None
        self._purpose: _Purpose | None = None
        self._opened = self._deaf_until = -math.inf
        self._pressed: Seconds | None = None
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
        self._deaf_until = min(self._deaf_until, self._history.now + LEAD_OUT)

    def press(self) -> None:
        """One word begins. A press is as deliberate as a wake phrase, so it needs none."""
        now = self._history.now
        if not self._preferences or self._pressed is not None or not math.isfinite(now):
            return
        self._abandon()
        self._pressed = now
        question = self._question if now - self.last_end <= ANSWER_WITHIN else ""
        options = replace(self._options(self._preferences), single=True, wake="", question=question)
        self._open(_Purpose(self._shared.bank.fingerprint, options), self._rest_before(now))
        self._report(Activity("speech_begin", now))

    def release(self) -> bool:
        """The word has ended. Return whether a result will come: a mere tap gives none."""
        pressed, now = self._pressed, self._history.now
        if pressed is None:
            self._deaf_until = min(self._deaf_until, now + LEAD_OUT)
            return True
        is_word = now - pressed >= limits.SHORTEST_WORD
        if is_word and self._stream:
            self._stream.close()
            self._stream = None
        self._abandon()
        # The lips are still closing, which a new hands-free stream would take for speech.
        self._pressed, self._deaf_until = None, now + LEAD_OUT
        self._report(Activity("speech_end", now))
        return is_word

    def push(self, frame: Frame) -> None:
        """Send the history's latest frame."""
        if self._pressed is None:
            self._follow_purpose(frame.time)
        elif frame.time - self._pressed > limits.TAKE_SECONDS:
            self.release()
            self._deaf_until = math.inf  # until the page lets go too: one press is one word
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
        return self._history.since(max(press - LEAD_IN, self.last_end, *earlier))

    def _open(self, purpose: _Purpose, frames: Iterable[Frame]) -> None:
        if not (listener := self._shared.bank.listener):
            return
        loop = asyncio.get_running_loop()

        def report(event: Event) -> None:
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
                self._report(Activity("speech_end", self._history.now))  # which it will never say
        self._stream = self._purpose = None

    def _receive(self, purpose: _Purpose, event: Event) -> None:
        if isinstance(event, LipdriftError):
            # A lost server or a changed bank is noticed, and told, by the shared state.
            bank = self._shared.bank
            is_current = bank.listener and purpose.fingerprint == bank.fingerprint
            if is_current and not isinstance(event, OutageError):
                self._report(event)
            return
        if purpose.calls_only and not _is_about(event, purpose.options.always_on):
            return
        self._report(event)
        if isinstance(event, Result) and event.final:
            self.last_end = event.end
            self._question = event.alternatives[0].word if event.asked else ""


def _is_about(event: Result | Activity, words: tuple[str, ...]) -> bool:
    """Whether one of these words was accepted or asked about."""
    if isinstance(event, Activity) or not event.final or event.outcome == "refuse":
        return False
    return event.alternatives[0].word in words
