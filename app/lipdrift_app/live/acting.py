"""What a final result sets off: a call on every page, an action, or the offer of a refresh."""

import asyncio
import secrets
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from lipdrift.events import Result
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching.coaching import RefreshWatch, refresh_offer
from lipdrift_app.actions import ActionReport, Dispatcher, read_actions
from lipdrift_app.live.pages import Message, OpenPages
from lipdrift_app.options.listening import ActionFlags
from lipdrift_app.output.terminal import notify, warn

_ID_BITS = 53  # the most that JavaScript's numbers keep exactly
_RESULTS_KEPT = 200  # more than the longest video holds
_REPORTS_KEPT = 20  # enough for the card's own, and for every command that still waits


class Acting:
    """Acts for all pages, so that calls, cool-downs and outcomes outlast a reload.

    Make it inside the event loop.

    Args:
        reported: Called in the event loop with each report of an action.

    Attributes:
        dispatcher: Obeys the actions file, if there is one. No page can change that file.
        calls: The messages of the calls that nobody has cleared.
    """

    def __init__(
        self, flags: ActionFlags, pages: OpenPages, reported: Callable[[ActionReport], None]
    ) -> None:
        self._flags, self._pages, self._reported = flags, pages, reported
        self.dispatcher: Dispatcher | None = None
        if flags.actions:
            loop = asyncio.get_running_loop()
            self.dispatcher = Dispatcher(
                read_actions(flags.actions),
                lambda report: loop.call_soon_threadsafe(self._note_report, report),
                dry_run=flags.dry_run,
            )
        self.calls: list[Message] = []
        self._unacted: dict[int, Result] = {}
        self._reports: list[ActionReport] = []  # the newest first
        self._unusable: list[str] = []
        self._words: tuple[str, ...] = ()
        self._call_words: tuple[str, ...] = ()
        self._refresh_watch = RefreshWatch()

    def use(
        self, words: tuple[str, ...], options: StreamOptions, spoken: Mapping[str, str]
    ) -> None:
        """Follow the bank and settings. An action that lacks a word waits until it is taught."""
        self._words, self._call_words = words, options.always_on
        if self.dispatcher and words:
            faults = self.dispatcher.use(words, options, spoken)
            for fault in faults:
                if fault not in self._unusable:
                    warn(f"{self._flags.actions}: {fault}")
            self._unusable = faults

    def register(self, result: Result) -> int:
        """Give a final result its id, which is random so that no restart repeats one."""
        number = secrets.randbits(_ID_BITS)
        self._unacted[number] = result
        if len(self._unacted) > _RESULTS_KEPT:
            del self._unacted[next(iter(self._unacted))]
        return number

    def hear(self, number: int, ended: Seconds) -> None:
        """Act on a result as the recogniser decided it. `ended` is by `time.monotonic`."""
        if result := self._unacted.get(number):
            self._act(number, result, ended)
            if self._refresh_watch.hear(result):
                self._pages.send({"type": "refresh_offer", "text": refresh_offer(len(self._words))})

    def tap(self, number: int, word: str) -> None:
        """Act on the word that the user has chosen from a result's alternatives."""
        result = self._unacted.get(number)
        if result and any(close.word == word for close in result.alternatives):
            chosen = replace(result, word=word, confidence=1.0, asked=False)
            self._act(number, chosen, time.monotonic())

    def clear_calls(self, numbers: Collection[object]) -> None:
        """Take these calls off every page."""
        self.calls = [call for call in self.calls if call["id"] not in numbers]
        self._pages.send({"type": "calls_cleared", "ids": numbers})

    def forget(self) -> None:
        """Drop all that names a word, because the store has been erased."""
        self.calls, self._unacted, self._reports = [], {}, []

    def describe(self) -> Message | None:
        """What the page shows of the actions file, and of what it has done."""
        if not self._flags.actions:
            return None
        return {
            "file": self._flags.actions.name,
            "dryRun": self._flags.dry_run,
            "unusable": self._unusable,
            "reports": self._reports,
        }

    def _act(self, number: int, result: Result, ended: Seconds) -> None:
        if result.word is not None:
            del self._unacted[number]
        if result.word in self._call_words:
            said_at = time.time() - (time.monotonic() - ended)
            self.calls.append({"type": "call", "id": number, "word": result.word, "time": said_at})
            self._pages.send(self.calls[-1])
        if self.dispatcher:
            self.dispatcher.hear(result, ended, number)

    def _note_report(self, report: ActionReport) -> None:
        notify(report)
        subject = report.command, report.number
        others = [other for other in self._reports if (other.command, other.number) != subject]
        self._reports = [report, *others][:_REPORTS_KEPT]
        self._reported(report)
