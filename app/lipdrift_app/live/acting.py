"""Obeying an actions file with what the pages hear. Nothing that a page sends can change it."""

import asyncio
import math
import time
from dataclasses import asdict, replace
from pathlib import Path

from lipdrift.arrays import Seconds
from lipdrift.events import Activity, Result
from lipdrift.options import StreamOptions
from lipdrift_app.actions import Dispatcher, Report, read_actions
from lipdrift_app.following import Follower
from lipdrift_app.live.messages import Message, Send
from lipdrift_app.terminal import notify

_TURN: Seconds = 3.0
"""Two tabs on one camera hear the same word, which must act once. So the page that heard the last
word is the only one that counts for this long, which is more than one tab lags another."""


class Acting:
    """One listener for all pages, so that a cool-down outlasts a reload and a change of settings.

    Make it inside the event loop.
    """

    def __init__(self, path: Path, send_to_all: Send, *, dry_run: bool) -> None:
        self._name, self._dry_run, self._send_to_all = path.name, dry_run, send_to_all
        self._loop = asyncio.get_running_loop()
        self._dispatcher = Dispatcher(read_actions(path), self._report, dry_run=dry_run)
        self._words: tuple[str, ...] = ()
        self._followers: dict[str, Follower] = {}
        self._unusable: dict[str, None] = {}
        self._speaker: object = None
        self._last_word = -math.inf

    def use_words(self, words: tuple[str, ...]) -> None:
        """Check the file against a bank. An action that it lacks a word for waits to be taught."""
        if words != self._words:
            self._words, self._followers, self._unusable = words, {}, {}
            self._follower("")

    def hear(self, page: object, event: Result | Activity, wake: str, now: Seconds) -> None:
        """Pass on an event of a page whose own clock reads `now`."""
        clock = time.monotonic()
        if page is not self._speaker and clock < self._last_word + _TURN:
            return
        if isinstance(event, Result):
            if event.final and event.word is not None:
                self._speaker, self._last_word = page, clock
            event = replace(event, start=event.start + clock - now, end=event.end + clock - now)
        self._follower(wake)(event)

    def describe(self) -> Message:
        """What the page shows of the file."""
        return {"file": self._name, "dryRun": self._dry_run, "unusable": list(self._unusable)}

    async def close(self) -> None:
        """Wait for the actions that are due."""
        for follower in self._followers.values():
            follower.finish()
        await asyncio.to_thread(self._dispatcher.__exit__, None)

    def _follower(self, wake: str) -> Follower:
        if wake not in self._followers:
            options = StreamOptions(wake=wake)
            self._followers[wake] = self._dispatcher.listen(self._words, options, strict=False)
        return self._followers[wake]

    def _report(self, report: Report) -> None:
        if report.status != "unusable":
            notify(report)
            self._loop.call_soon_threadsafe(self._send_to_all, {"type": "action", **asdict(report)})
        elif report.detail not in self._unusable:
            notify(f"warning: {self._name}: {report.detail}")
            self._unusable[report.detail] = None
