"""Connects a stream's results to a file's actions, for `recognize` and the page alike."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Self

from lipdrift.events import Activity, Result
from lipdrift.language.sentences import Sentence, SpeechWatch
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift_app.actions.commands import ActionReport, Command, TimedResult
from lipdrift_app.actions.file import Actions
from lipdrift_app.actions.presence import Presence, Subject
from lipdrift_app.actions.rules import Rules
from lipdrift_app.actions.runner import Runner

_TICK: Seconds = 0.1  # how often the clock is read: too short a delay to notice


class Dispatcher:
    """Does what a file's actions say. Any thread may call it, and only closing blocks.

    Leaving its context waits for every action that is due or being retried, also after an error.
    Only Ctrl-C or a request to exit gives them up.

    Args:
        report: Is told what became of each command, from any thread.
        dry_run: Report what would be done, and do nothing.
    """

    def __init__(
        self, file: Actions, report: Callable[[ActionReport], object], *, dry_run: bool = False
    ) -> None:
        self.file, self._report = file, report
        self._runner = Runner(file.actions, report, dry_run=dry_run)
        self._presence, self._speech = Presence(file.actions, self._runner.submit), SpeechWatch()
        self._rules: Rules | None = None
        self._settings: object = None
        self._spoken: Mapping[str, str] = {}
        self._holders: set[object] = set()
        self._hold_reason, self._released = "", -math.inf
        self._live = True
        self._ids = itertools.count(1)
        self._lock, self._closed = threading.RLock(), threading.Event()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None or issubclass(kind, Exception):
                self.end_input()
                self._runner.wait()
        finally:
            self.close()

    def close(self) -> None:
        """Give up the actions that wait or are being retried, and let the running ones end."""
        with self._lock:
            self._closed.set()
            self._rules = None
        self._runner.cancel()
        self._runner.wait()

    def use(
        self, words: Sequence[str], options: StreamOptions, spoken: Mapping[str, str] | None = None
    ) -> list[str]:
        """Listen for a bank's words, and return what in the file does not suit them.

        A change cancels what waits to be finished or confirmed. Cool-downs go on.
        `spoken` gives the texts of `{spoken}`, for the words that have one.
        """
        used = options.wake, options.always_on, options.grammar, options.sentence_timeout
        with self._lock:
            self._spoken = spoken or {}
            if self._rules is None or (tuple(words), used) != self._settings:
                self.cancel(why="the words or settings changed")
                self._rules = Rules(self.file, words, options, self._runner, self._report)
                self._settings = tuple(words), used
            return self._rules.faults

    def hear(
        self, event: Result | Activity, at: Seconds, id: int = 0, *, live: bool = True
    ) -> None:
        """Add an event of the stream.

        Args:
            at: When the result ended or the activity happened, by `time.monotonic`.
            id: What reports call this result. By default, results are numbered from 1.
            live: False for a recording, whose `at` is a time within the recordings so far.
        """
        with self._lock:
            self._live = live
            if isinstance(event, Activity):
                self._speech.note(replace(event, time=at))
            elif event.final and self._rules:
                spoken = self._spoken.get(event.word or "") or event.word or ""
                timed = replace(event, start=at - (event.end - event.start), end=at)
                heard = TimedResult(
                    **vars(timed), id=id or next(self._ids), spoken=spoken, live=live
                )
                was_held = self._holders or (live and at < self._released)
                if not was_held or heard.word in self._rules.always_on:
                    self._rules.push(heard)
                elif heard.word is not None:
                    command = Command.of(Sentence((heard,)))
                    self._report(command.report("held", f"not done, as {self._hold_reason}"))

    def end_input(self, *, camera_is_lost: bool = False) -> None:
        """The stream has ended. No sentence or confirmation spans two inputs.

        With `camera_is_lost`, the events of a lost camera and face act at once.
        """
        with self._lock:
            self._speech = SpeechWatch()
            if self._rules:
                self._rules.close()
                self._rules.cancel("it was not confirmed")
            self._presence.stop_watching(lost=("camera", "face") if camera_is_lost else ())

    def cancel(self, id: int | None = None, why: str = "it was cancelled") -> None:
        """Stop whatever one result has yet to do.

        With no `id`, drop every sentence that waits to be finished or confirmed.
        """
        with self._lock:
            if self._rules:
                self._rules.cancel(why, id)
            if id is not None:
                self._runner.cancel(id)

    def hold(self, holder: object, why: str) -> None:
        """Let only always-on words act until `holder` releases. `why` follows "not done, as"."""
        with self._lock:
            if holder not in self._holders:
                self.cancel(why=why)
            self._holders.add(holder)
            self._hold_reason = why

    def release(self, holder: object) -> None:
        """End a hold, if there is one. What was said during it never acts."""
        with self._lock:
            if holder in self._holders:
                self._holders.remove(holder)
                self._released = time.monotonic()

    def notice(self, subject: Subject, present: bool) -> None:
        """Say whether the face, the camera or the server is there. Only a change counts."""
        with self._lock:
            if not self._closed.is_set():
                self._presence.notice(subject, present)

    def _keep_time(self) -> None:
        while not self._closed.wait(_TICK):
            with self._lock:
                self._presence.advance()
                if self._rules and self._live:
                    self._rules.advance(self._speech.settled(time.monotonic()))
