"""Running actions on other threads, so that none can stall listening."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

from lipdrift.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.sentences import Sentence
from lipdrift_app.actions.file import Action, Actions
from lipdrift_app.actions.placeholders import Substitution
from lipdrift_app.actions.reports import Report, Status
from lipdrift_app.actions.rules import Cooldowns, Rules
from lipdrift_app.following import Follower

_HEAD_START: Seconds = 1.0
"""The next action waits this long at most for the one before. So "on" and "off" arrive in the
order in which they were said, yet a dead device does not hold up the others."""


class Dispatcher:
    """Does what a file's actions say. Leaving its context waits for those that are due.

    Args:
        report: Is told what became of each command, from any thread.
        dry_run: Report what would be done, and do nothing.
    """

    def __init__(
        self, file: Actions, report: Callable[[Report], None], *, dry_run: bool = False
    ) -> None:
        self._file, self._report, self._dry_run = file, report, dry_run
        self._starter = ThreadPoolExecutor(1)
        # A thread for each action: one that speaks must not talk over itself.
        self._workers = {id(action): ThreadPoolExecutor(1) for action in file.actions}
        self._latest: dict[int, Future[None]] = {}
        self._cooling: dict[int, Seconds] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            self._closed = True
        for executor in (self._starter, *self._workers.values()):
            executor.shutdown(cancel_futures=kind in (KeyboardInterrupt, SystemExit))

    def listen(
        self,
        words: Sequence[str],
        options: StreamOptions,
        *,
        strict: bool = True,
        live: bool = True,
        start: Seconds | None = None,
    ) -> Follower:
        """What to call with each event of a new stream. See `Rules`, `Follower` and `Cooldowns`."""
        cooldowns = Cooldowns(self._cooling, start)
        rules = Rules(self._file, words, options, self._act, self._report, cooldowns, strict)
        return Follower(rules.push, rules.pause, live=live)

    def _act(self, action: Action, sentence: Sentence) -> None:
        with self._lock:
            if self._dry_run:
                self._perform(action, sentence, time.monotonic())
            elif not self._closed:
                self._starter.submit(self._start, action, sentence, time.monotonic())

    def _start(self, action: Action, sentence: Sentence, due: Seconds) -> None:
        key = id(action)
        busy = key in self._latest and not self._latest[key].done()
        self._latest[key] = self._workers[key].submit(self._perform, action, sentence, due)
        wait([self._latest[key]], 0 if busy else _HEAD_START)

    def _perform(self, action: Action, sentence: Sentence, due: Seconds) -> None:
        status: Status = "failed"
        what = action.description
        try:
            what = action.effect.describe(Substitution(sentence))
            if self._dry_run:
                status, detail = "dry_run", f"would {what}"
            elif time.monotonic() - due > action.timeout + _HEAD_START:
                detail = f"did not {what}: earlier commands kept it waiting too long"
            else:
                outcome = action.effect.perform(
                    Substitution(sentence, secrets=True), action.timeout
                )
                status, detail = "done", f"{what}{outcome and ': '}{outcome}"
        except TimeoutError:
            detail = f"failed to {what}: it was stopped after its timeout of {action.timeout:g} s"
        except Exception as error:  # on this thread it would otherwise pass unseen
            detail = f"failed to {what}: {getattr(error, 'strerror', None) or error}"
        self._report(Report(status, sentence.text, sentence.confidence, detail))
