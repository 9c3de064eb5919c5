"""The operations of teaching, on a folder."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, Literal, get_args

import filelock

from lipdrift.errors import LipdriftError
from lipdrift.inputs import cache, read_measurements
from lipdrift.measurements import Measurements
from lipdrift.teaching import Change, Contents, NewTake, Origin, Report
from lipdrift.teaching.checks import check_request_id, check_take
from lipdrift.teaching.errors import MissingError, StateError, StorageError
from lipdrift.teaching.limits import Quota
from lipdrift.words import BACKGROUND, spell
from lipdrift_training.store import changes, manifest, trained
from lipdrift_training.store import takes as take_files
from lipdrift_training.store.folder import Folder
from lipdrift_training.store.state import State, now

_NO_QUOTA = Quota()
_ANSWERS_KEPT = 1000  # when the bin is emptied; far more requests than a client has in flight


class Store:
    """One person's words and takes. `lipdrift.teaching.Teaching` describes the methods.

    Args:
        root: The folder.
        quota: The most that it may hold.
        must_exist: Refuse, where there is no store, what would otherwise make one.
    """

    def __init__(
        self, root: str | os.PathLike[str], quota: Quota = _NO_QUOTA, *, must_exist: bool = False
    ) -> None:
        self.root = Path(root)
        self._folder, self._quota, self._must_exist = Folder(self.root), quota, must_exist
        self.bank_file = self._folder.trained.bank

    def create(self) -> None:
        """Make the store, if there is none."""
        with self._folder.locked(create=True):
            pass

    def read(self) -> Contents:
        folder = self._folder
        try:
            with folder.locked():
                replay = folder.history.replay
                report, stale = self._report()
                return replace(
                    folder.state.contents(),
                    undo=replay.done[-1].change if replay.done else None,
                    redo=replay.undone[-1].change if replay.undone else None,
                    report=report,
                    stale=stale,
                    created=folder.notes.get("created", ""),
                )
        except MissingError:
            if self._must_exist:
                raise
            return Contents()

    def read_take(self, take: str) -> Measurements:
        with self._folder.locked():
            path = changes.find_take(self._folder.state, take).path
        try:
            return read_measurements(self.root / path.replace("\\", "/"))
        except LipdriftError as error:
            raise StorageError(str(error)) from error

    def add_words(self, words: Sequence[str], *, request_id: str = "") -> Change:
        return self._change(request_id, changes.add_words, words)

    def rename_word(self, word: str, text: str, *, request_id: str = "") -> Change:
        return self._change(request_id, changes.rename_word, word, text)

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        return self._change(request_id, changes.remove_word, word)

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        return self._change(request_id, changes.set_spoken, word, text)

    def correct_take(self, take: str, word: str, *, request_id: str = "") -> Change:
        return self._change(request_id, changes.correct_take, take, word)

    def remove_take(self, take: str, *, request_id: str = "") -> Change:
        return self._change(request_id, changes.remove_take, take)

    def restore_take(self, take: str, *, request_id: str = "") -> Change:
        return self._change(request_id, changes.restore_take, take)

    def add_takes(
        self,
        word: str,
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        request_id: str = "",
    ) -> Change:
        if not takes or origin not in get_args(Origin):
            raise LipdriftError(f"give one or more takes, and an origin among {get_args(Origin)}")
        checked = [check_take(take) for take in takes]
        for take in checked:
            take_files.check_length(take, background=spell(word) == BACKGROUND)
        folder = self._folder

        def plan(state: State) -> changes.Plan:
            sitting = str(state.sitting(new=new_sitting))
            columns = {"sitting": sitting, "origin": origin, "recorded": now()}
            return changes.add_takes(state, word, take_files.records(checked, columns))

        # Measurements are left out, as two servers may measure one video a little differently.
        spans = [(len(take.recording), take.start, take.end) for take in checked]
        request = _request(request_id, "add_takes", spell(word), origin, spans)
        with self._opened_for(plan):
            if answer := self._answer(request):
                return answer
            description, patch = plan(folder.state)
            recordings = take_files.like_the_others(folder, checked)
            take_files.check_quota(folder, self._quota, recordings)
            paths = [take.path for take in patch.takes.values()]
            try:
                take_files.save(folder, paths, recordings)
                return folder.commit("change", patch, description=description, **request)
            except (OSError, LipdriftError):
                folder.history.load()
                if folder.state.takes.keys().isdisjoint(patch.takes):
                    for path in paths:
                        (self.root / path).unlink(missing_ok=True)
                raise

    def undo(self, number: int | None = None, *, request_id: str = "") -> Change:
        return self._step("undo", number, request_id)

    def redo(self, number: int | None = None, *, request_id: str = "") -> Change:
        return self._step("redo", number, request_id)

    def empty_bin(self, *, request_id: str = "") -> Change:
        folder, request = self._folder, _request(request_id, "empty_bin")
        if not (self._must_exist or folder.exists()):
            return Change(0, changes.NOTHING.description)
        with folder.locked():
            if answer := self._answer(request):
                return answer
            state = folder.state.without_bin()
            used = {self._resolved(take.path) for take in state.takes.values()}
            paths = [
                t.path for t in folder.state.takes.values() if self._resolved(t.path) not in used
            ]
            self._forget_measurements(paths)
            recent = list(folder.history.replay.answers.items())[-_ANSWERS_KEPT:]
            answers = {key: (asked, *astuple(change)) for key, (asked, change) in recent}
            return folder.restart(state, "empty the bin", delete=paths, answers=answers, **request)

    def erase(self) -> None:
        with suppress(LipdriftError), self._folder.locked():
            self._forget_measurements(take.path for take in self._folder.state.takes.values())
        self._folder.erase()

    def train(self) -> Report | None:
        contents = self.read()
        try:
            return self._train() if contents.stale else contents.report
        except MissingError:  # it was erased meanwhile
            if self._must_exist:
                raise
            return None

    def read_bank(self) -> bytes:
        self.train()
        with suppress(MissingError), self._folder.locked():
            if self.bank_file.exists():
                return self.bank_file.read_bytes()
        raise MissingError("there is no bank, as no word has a take")

    def _train(self) -> Report | None:
        folder = self._folder
        # Changes go on meanwhile. This lock only keeps two trainings from doing the same work.
        with folder.storing(), filelock.FileLock(self.root / ".training.lock"):
            with folder.locked():
                report, stale = self._report()
                if not stale:
                    return report
                store, takes = folder.notes, folder.takes_digest()
                rows = manifest.read_rows(folder.manifest)
            try:
                bank, report = trained.learn(rows)
            except StateError:
                with folder.locked():
                    old, _ = self._report()
                    if old and not set(old.words) <= folder.state.taught():
                        folder.trained.remove()
                raise
            with folder.locked():
                if folder.notes != store or not folder.state.taught():
                    return None
                folder.trained.write(bank, report, takes)
                return report

    def _change(self, request_id: str, plan: Callable[..., changes.Plan], *given: Any) -> Change:
        request = _request(request_id, plan.__name__, *given)
        with self._opened_for(lambda state: plan(state, *given)):
            if answer := self._answer(request):
                return answer
            description, patch = plan(self._folder.state, *given)
            if patch == State():
                return Change(0, description)
            if plan not in (changes.remove_word, changes.remove_take):  # they lead to more room
                take_files.check_quota(self._folder, self._quota, ())
            return self._folder.commit("change", patch, description=description, **request)

    def _step(self, kind: Literal["undo", "redo"], number: int | None, request_id: str) -> Change:
        def refuse(_: State | None = None) -> Change:
            raise StateError(f"there is nothing to {kind}")

        request = _request(request_id, kind, number)
        with self._opened_for(refuse):
            if answer := self._answer(request):
                return answer
            replay = self._folder.history.replay
            steps = replay.done if kind == "undo" else replay.undone
            if not steps:
                return refuse()
            change, patch = steps[-1]
            if number not in (None, change.number):
                raise StateError(
                    f"something else has changed: {kind} is now of {change.description}"
                )
            if kind == "redo":
                take_files.check_quota(self._folder, self._quota, ())
            return self._folder.commit(kind, patch, **request)

    def _opened_for(self, plan: Callable[[State], object]) -> AbstractContextManager[None]:
        """The folder's lock. A change that is refused makes no folder."""
        if not (self._must_exist or self._folder.exists()):
            plan(State())
        return self._folder.locked(create=not self._must_exist)

    def _answer(self, request: dict[str, str]) -> Change | None:
        """What this request was told, if it has come before."""
        answer = self._folder.history.replay.answers.get(request.get("request", ""))
        if answer and answer.asked != request["asked"]:
            raise LipdriftError(
                f"the request id {request['request']!r} was used to {answer.change.description}: "
                "give each request its own"
            )
        return answer.change if answer else None

    def _report(self) -> tuple[Report | None, bool]:
        """The bank's report, and whether the bank is stale."""
        report, takes = self._folder.trained.read()
        return report, bool(self._folder.state.taught()) and takes != self._folder.takes_digest()

    def _forget_measurements(self, paths: Iterable[str]) -> None:
        """A row that was typed in may name a video, whose measurements training has cached."""
        for path in set(paths):
            if not self._folder.own_file(path):
                with suppress(OSError, LipdriftError):
                    cache.forget(self._resolved(path))

    def _resolved(self, path: str) -> Path:
        return Path(os.path.realpath(self.root / path.replace("\\", "/")))


def open_existing(root: Path, quota: Quota) -> Store:
    """The store of a server's person, whom a late request must not bring back after an erase."""
    return Store(root, quota, must_exist=True)


def _request(request_id: str, *asked: object) -> dict[str, str]:
    """The fields by which an entry remembers its request."""
    if not check_request_id(request_id):
        return {}
    summary = trained.digest(json.dumps(asked, default=list).encode())[:16]
    return {"request": request_id, "asked": summary}
