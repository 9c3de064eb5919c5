"""Carries out commands once, in the order said and in time, each on a thread of its own."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift_app.actions.commands import ActionReport, Command, Status
from lipdrift_app.actions.effects import Effect, hide_secrets
from lipdrift_app.actions.file import Action
from lipdrift_app.actions.placeholders import Substitution

_HEAD_START: Seconds = 1.0
"""An action waits this long at most for the one before it to end. So "on" is usually done before
"off" begins, yet a dead device does not hold up the others."""

# The pause between tries doubles, so that a blip costs little and a dead device is not flooded.
_FIRST_PAUSE: Seconds = 0.5
_LONGEST_PAUSE: Seconds = 4.0


class _DroppedError(Exception):
    """The command must not be sent after all."""

    def __init__(self, status: Status, why: str) -> None:
        super().__init__(why)
        self.status = status


@dataclass(eq=False)
class _Job:
    """One action for one command.

    Attributes:
        destination: Jobs that share it must arrive in order.
        is_call: It must get through, so it does not give way to a later command.
        overtaken: A later command has been sent to its destination.
    """

    number: int
    action: Action
    command: Command
    destination: str
    is_call: bool
    overtaken: bool = False
    begun: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def is_outdated(self) -> bool:
        """Whether it must give way to a later command."""
        return self.overtaken and not self.is_call


class Runner:
    """Runs the actions of a file, which are numbered from 1. Only `wait` blocks.

    Args:
        report: Is told what became of each command, from any thread.
        dry_run: Report what would be done, and do nothing.
    """

    def __init__(
        self, actions: Sequence[Action], report: Callable[[ActionReport], object], *, dry_run: bool
    ) -> None:
        self._actions, self._report, self._dry_run = actions, report, dry_run
        self._jobs: list[_Job] = []  # the unfinished ones, in the order said
        self._last_acted: dict[int, Command] = {}
        self._lock = threading.Lock()

    def objection(self, number: int, command: Command) -> ActionReport | None:
        """Why an action must not act on a command now: it is stale, or within a cool-down."""
        action = self._actions[number - 1]
        if command.age > action.lifetime:
            detail = f"not done, as it was said {command.age:.0f} s ago"
            return command.report("stale", detail, number)
        last = self._last_acted.get(number)
        if last and 0 <= (since := command.time - last.time) < action.cooldown:
            detail = f"not done, as it cools down for {action.cooldown - since:.1f} s more"
            return command.report("cooling", detail, number)
        return None

    def submit(self, number: int, command: Command, *, always_on: bool = False) -> None:
        """Run an action after those that were submitted before it."""
        action = self._actions[number - 1]
        try:
            destination = action.effect.destination(Substitution(command, secrets=True))
        except LipdriftError:  # it will fail again when it is tried, and be reported then
            destination = ""
        is_call = always_on or bool(action.fallback)
        if action.when:  # "face back" always outdates "face lost", and nothing else does
            destination, is_call = f"{destination} {command.words[0]}", False
        job = _Job(number, action, command, destination, is_call)
        with self._lock:
            earlier = self._jobs.copy()
            self._jobs.append(job)
        if self._dry_run:
            self._run(job, earlier)
        else:
            threading.Thread(target=self._run, args=[job, earlier], daemon=True).start()

    def cancel(self, result: int | None = None) -> None:
        """Give up the jobs of a result, or all. What is being sent cannot be called back."""
        for job in self._jobs.copy():
            if result is None or result in job.command.results:
                job.cancelled.set()

    def wait(self) -> None:
        """Wait until every job has ended."""
        for job in self._jobs.copy():
            job.ended.wait()

    def _run(self, job: _Job, earlier: list[_Job]) -> None:
        try:
            if earlier:
                earlier[-1].begun.wait()
                earlier[-1].ended.wait(_HEAD_START)
            job.begun.set()
            for other in earlier:
                if job.action.run and other.number == job.number:  # speech must not overlap
                    other.ended.wait()
            with self._lock:
                if not (objection := self.objection(job.number, job.command)):
                    self._last_acted[job.number] = job.command
            self._report(objection or self._carry_out(job))
        finally:
            with self._lock:
                self._jobs.remove(job)
            job.ended.set()

    def _carry_out(self, job: _Job) -> ActionReport:
        """Try the action, and then any fallback. Return the last report."""
        report = self._try_until_deadline(job)
        if report.status in ("done", "dry_run"):
            return report
        with self._lock:  # what was not done starts no cool-down
            if self._last_acted.get(job.number) is job.command:
                del self._last_acted[job.number]
        if not job.action.fallback or job.cancelled.is_set() or job.is_outdated:
            return report
        self._report(report)
        return self._try(job, job.action.fallback.effect, lambda: None, "as the fallback, ")

    def _try_until_deadline(self, job: _Job) -> ActionReport:
        deadline = time.monotonic() - job.command.age + job.action.retry_for
        pause = _FIRST_PAUSE
        while True:
            report = self._try(job, job.action.effect, partial(self._sending, job))
            left = deadline - time.monotonic()
            if report.status != "failed" or left <= pause:
                return report
            if pause == _FIRST_PAUSE:
                detail = f"{report.detail}; trying again for {left:.0f} s"
                self._report(job.command.report("retrying", detail, job.number))
            if job.cancelled.wait(pause):
                return job.command.report("cancelled", "no longer tried", job.number)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _try(
        self, job: _Job, effect: Effect, sending: Callable[[], None], preface: str = ""
    ) -> ActionReport:
        status: Status = "failed"
        what, answer, timeout = effect.describe(Substitution()), "", job.action.timeout
        try:
            what = effect.describe(Substitution(job.command))
            if self._dry_run:
                status, detail = "dry_run", f"would {what}"
            else:
                answer = effect.perform(Substitution(job.command, secrets=True), timeout, sending)
                status, detail = "done", f"{what}{answer and ': '}{answer}"
        except _DroppedError as dropped:
            status, detail = dropped.status, f"did not {what}, as {dropped}"
        except TimeoutError:
            detail = f"failed to {what}: it was stopped after its timeout of {timeout:g} s"
        except LipdriftError as error:
            detail = f"failed to {what}: {error}"
        except Exception as error:  # on this thread it would otherwise pass unseen
            cause = getattr(error, "strerror", None) or error
            detail = f"failed to {what}: {hide_secrets(str(cause), effect)}"
        return job.command.report(status, preface + detail, job.number, answer=answer)

    def _sending(self, job: _Job) -> None:
        """The last check before a command leaves, since connecting may have taken long."""
        command = job.command
        with self._lock:
            if job.cancelled.is_set():
                raise _DroppedError("cancelled", "it was cancelled")
            if command.age > job.action.lifetime:
                raise _DroppedError("stale", f"it was said {command.age:.0f} s ago")
            if job.is_outdated:
                raise _DroppedError("stale", "a later command has been sent")
            for other in self._jobs[: self._jobs.index(job)]:
                if other.destination == job.destination and other.command.id != command.id:
                    other.overtaken = True
