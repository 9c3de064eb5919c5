"""Obeying an actions file with what the pages hear. Nothing that a page sends can change it."""

import asyncio
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from lipdrift.events import Activity, Result
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift_app.actions import ActionReport, Dispatcher, read_actions
from lipdrift_app.live.messages import Message
from lipdrift_app.output.terminal import notify, warn

_TURN: Seconds = 3.0
"""Two tabs on one camera hear the same word, which must act once. So the page that heard the last
word is the only one that counts for this long, which is more than one tab lags another."""

_REPORTS_KEPT = 20  # enough for the card's own, and for every command that still waits


class Acting:
    """One dispatcher for all pages, so that cool-downs and outcomes outlast a reload.

    Make it inside the event loop.

    Args:
        reported: Called in the event loop with each report.
    """

    def __init__(
        self, path: Path, reported: Callable[[ActionReport], None], *, dry_run: bool
    ) -> None:
        self._name, self._dry_run, self._reported = path.name, dry_run, reported
        loop = asyncio.get_running_loop()
        self.dispatcher = Dispatcher(
            read_actions(path),
            lambda report: loop.call_soon_threadsafe(self._note, report),
            dry_run=dry_run,
        )
        self._reports: list[ActionReport] = []  # the newest first
        self._unusable: list[str] = []
        self._speaker: object = None
        self._last_word = -math.inf

    def use(
        self, words: tuple[str, ...], options: StreamOptions, spoken: Mapping[str, str]
    ) -> None:
        """Check the file against a bank. An action that it lacks a word for waits to be taught."""
        faults = self.dispatcher.use(words, options, spoken)
        for fault in faults:
            if fault not in self._unusable:
                warn(f"{self._name}: {fault}")
        self._unusable = faults

    def hear(self, page: object, event: Result | Activity, at: Seconds, result_id: int) -> None:
        """Pass on a page's event, which happened `at` that time by `time.monotonic`."""
        if page is not self._speaker and at < self._last_word + _TURN:
            return
        if isinstance(event, Result) and event.word is not None:
            self._speaker, self._last_word = page, at
        self.dispatcher.hear(event, at, result_id)

    def forget(self) -> None:
        """Drop the reports, which name words that have been erased."""
        self._reports = []

    def describe(self) -> Message:
        """What the page shows of the file, and of what it has done."""
        return {
            "file": self._name,
            "dryRun": self._dry_run,
            "unusable": self._unusable,
            "reports": [asdict(report) for report in self._reports],
        }

    def _note(self, report: ActionReport) -> None:
        notify(report)
        subject = report.command, report.number
        others = [other for other in self._reports if (other.command, other.number) != subject]
        self._reports = [report, *others][:_REPORTS_KEPT]
        self._reported(report)
