"""The operations of teaching, on a folder."""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from lipdrift.errors import LipdriftError
from lipdrift.inputs import cache, read_measurements
from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching.checks import check_entry, check_request_id, check_take
from lipdrift.teaching.errors import MissingError, StateError, StorageError
from lipdrift.teaching.limits import Quota
from lipdrift.teaching.operations import Teaching
from lipdrift.teaching.values import (
    NO_CHANGE,
    Change,
    Contents,
    DiaryEntry,
    NewTake,
    Report,
    TakeBatch,
    TakeReview,
    WordReview,
)
from lipdrift_training.store import manifest, new_takes, plans
from lipdrift_training.store.folder import Folder
from lipdrift_training.store.plans import Plan
from lipdrift_training.store.retraining import bank_status, retrain
from lipdrift_training.store.state import TakeRecord, digest

SETTLING: Seconds = 10.0
"""A bank is due this long after the last change. A lesson's takes come about 6 s apart, and one
training serves them all."""

_NO_QUOTA = Quota()


class Store(Teaching):
    """One person's words and takes. `lipdrift.teaching.Teaching` describes the methods.

    Args:
        root: The folder.
        quota: The most that it may hold.
        must_exist: If the folder holds no store, raise `MissingError`. Otherwise such a folder
            reads as empty, and the first change makes the store.
    """

    def __init__(
        self, root: str | os.PathLike[str], quota: Quota = _NO_QUOTA, *, must_exist: bool = False
    ) -> None:
        self.root = Path(root)
        self._folder, self._quota, self._must_exist = Folder(self.root), quota, must_exist
        self.bank_file, self.edited_file = self._folder.trained.bank, self._folder.edited

    def create(self) -> None:
        """Make the store, if there is none."""
        with self._folder.locked(create=True):
            pass

    def empty_bin(self, *, request_id: str = "") -> Change:
        request = _request(request_id, "empty_bin")
        with self._unless_absent(), self._folder.locked() as folder:
            if answer := folder.history.replay.answer_to(request):
                return answer
            unused = folder.unused_takes()
            self._forget_measurements(unused)
            entry = {"description": "empty the bin", "delete": unused, **request}
            return folder.commit("empty", entry, always_fits=True)
        return NO_CHANGE

    def erase(self) -> tuple[str, ...]:
        self._forget_all_measurements()
        return self._folder.erase()

    def read(self) -> Contents:
        with self._unless_absent(), self._folder.locked() as folder:
            replay, status = folder.history.replay, bank_status(folder)
            changed = folder.history.path.stat().st_mtime if status.stale else time.time()
            return replace(
                folder.state.contents(),
                undo=replay.done[-1].change if replay.done else None,
                redo=replay.undone[-1].change if replay.undone else None,
                created=folder.metadata.get("created", ""),
                report=status.report,
                stale=status.stale,
                failure=status.failure,
                due=status.is_worth_training and abs(time.time() - changed) >= SETTLING,
            )
        return Contents()

    def read_take(self, take: str) -> Measurements:
        with self._folder.locked() as folder:
            record = plans.find_take(folder.state, take)
        return self._load(record).recording

    def train(self) -> Report | None:
        contents = self.read()
        with self._unless_absent():  # it may be erased meanwhile
            return retrain(self._folder) if contents.stale else contents.report
        return None

    def read_bank(self) -> bytes:
        self.train()
        with suppress(MissingError), self._folder.locked():
            if self.bank_file.exists():
                return self.bank_file.read_bytes()
        raise MissingError("there is no bank, as no word has a take")

    def review_word(self, word: str) -> WordReview:
        from lipdrift_training.store import review

        with self._folder.locked() as folder:
            state = folder.state
            text = state.words[plans.word_id(state, word)].text
            latest = {state.text_of(take): take for take in state.present().values()}
        if text not in latest:
            raise StateError(f"“{text}” has no take yet")
        take, others = self._load(latest[text]), {}
        for other in latest.keys() - {text, BACKGROUND}:
            with suppress(StorageError):  # the bank's report names a take that cannot be read
                others[other] = self._load(latest[other])
        return review.review_word(text, take, others)

    def review_take(self, take: str) -> TakeReview:
        from lipdrift.bank.file import load_bank
        from lipdrift_training.store import review

        with self._folder.locked() as folder:
            record = plans.find_take(folder.state, take)
            text = folder.state.text_of(record)
        self.read_bank()
        with folder.storage_errors():
            bank = load_bank(self.bank_file)
        return review.review_take(bank, text, self._load(record))

    def write_diary(self, entry: DiaryEntry, attempt: NewTake | None = None) -> None:
        entry, attempt = check_entry(entry), attempt and check_take(attempt)
        with self._unless_absent(), self._folder.locked() as folder:
            if folder.state.current_settings().diary_days:
                folder.diary.add(entry, attempt)
                folder.diary.trim()

    def read_diary(self) -> tuple[DiaryEntry, ...]:
        with self._unless_absent(), self._folder.locked() as folder:
            return folder.diary.entries()
        return ()

    def read_attempt(self, entry: str) -> NewTake:
        with self._folder.locked() as folder:
            return folder.diary.attempt(entry)

    def export_to(self, file: IO[bytes]) -> None:
        from lipdrift_training.store.archive import write_archive

        with self._folder.storage_errors():
            write_archive(self._folder, file)

    def import_from(self, file: IO[bytes], *, replace: bool = False) -> None:
        from lipdrift_training.store.archive import read_archive

        if replace:
            self._forget_all_measurements()
        create = not self._must_exist
        read_archive(self._folder, file, self._quota, create=create, overwrite=replace)

    def pending_edits(self) -> tuple[str, ...]:
        """What `apply_edits` would change, a line for each thing."""
        with self._unless_absent(), self._folder.locked() as folder:
            patch = manifest.read_edits(folder.state, self.edited_file)
            return tuple(manifest.describe(folder.state, patch))
        return ()

    def apply_edits(self) -> Change:
        """Make the takes those of the edited `words.csv` that was set aside, as one change."""
        with self._folder.locked() as folder:
            patch = manifest.read_edits(folder.state, self.edited_file)
            change = self._write(Plan("edit words.csv", patch), {})
            self.edited_file.unlink(missing_ok=True)
            return change

    def _change(self, operation: str, request_id: str, **arguments: Any) -> Change:
        def plan(folder: Folder) -> Plan:
            if operation in ("undo", "redo"):
                return _plan_reversal(folder, operation, arguments["number"])
            planner: Callable[..., Plan] = getattr(plans, operation)
            return planner(folder.state, **arguments)

        # Options that are off are left out, so that a new option changes no saved request's digest.
        given = (value for value in arguments.values() if value not in (False, {}))
        return self._commit(plan, _request(request_id, operation, *given))

    def _add_takes(self, batch: TakeBatch, request_id: str) -> Change:
        def plan(folder: Folder) -> Plan:
            return plans.add_takes(folder.state, new_takes.fit_to_store(folder, batch))

        words = batch.words[0] if len(set(batch.words)) == 1 else batch.words
        # Measurements are left out, as two servers may measure one video a little differently.
        spans = [(len(take.recording), take.start, take.end) for take in batch.takes]
        return self._commit(plan, _request(request_id, "add_takes", words, batch.origin, spans))

    def _commit(self, plan: Callable[[Folder], Plan], request: dict[str, str]) -> Change:
        """Plan a change and write it, unless the request has been answered before."""
        if not (self._must_exist or self._folder.exists()):
            empty = Folder(self.root)  # tried on this first, so a refused change makes no folder
            new_takes.check_quota(empty, self._quota, plan(empty))
        with self._folder.locked(create=not self._must_exist) as folder:
            if answer := folder.history.replay.answer_to(request):
                return answer
            planned = plan(folder)
            new_takes.check_quota(folder, self._quota, planned)
            return self._write(planned, request)

    def _write(self, plan: Plan, request: dict[str, str]) -> Change:
        if plan.is_empty:
            return NO_CHANGE
        entry: dict[str, Any] = dict(request)
        if plan.kind == "change":
            entry = {"description": plan.description, **request, "set": plan.patch.to_json()}
        with self._folder.receiving(plan.recordings) if plan.recordings else nullcontext():
            return self._folder.commit(plan.kind, entry, always_fits=plan.always_fits)

    def _unless_absent(self) -> AbstractContextManager[None]:
        """Skip the rest of the block if there is no store, unless there must be one."""
        return nullcontext() if self._must_exist else suppress(MissingError)

    def _load(self, take: TakeRecord) -> NewTake:
        try:
            return NewTake(read_measurements(self._folder.locate(take.path)), take.start, take.end)
        except LipdriftError as error:
            raise StorageError(str(error)) from error

    def _forget_all_measurements(self) -> None:
        with suppress(LipdriftError), self._folder.locked() as folder:
            self._forget_measurements(take.path for take in folder.state.takes.values())

    def _forget_measurements(self, paths: Iterable[str]) -> None:
        """A row that was typed in may name a video, whose measurements training has cached."""
        for path in set(paths):
            if not self._folder.own_file(path):
                with suppress(OSError, LipdriftError):
                    cache.forget(self._folder.locate(path))


def open_existing(root: Path, quota: Quota) -> Store:
    """The store of a server's person, whom a late request must not bring back after an erase."""
    return Store(root, quota, must_exist=True)


def _plan_reversal(folder: Folder, kind: str, number: int | None) -> Plan:
    """Plan an undo or a redo."""
    replay = folder.history.replay
    reversals = replay.done if kind == "undo" else replay.undone
    if not reversals:
        raise StateError(f"there is nothing to {kind}")
    change, patch = reversals[-1]
    if number not in (None, change.number):
        raise StateError(f"something else has changed: {kind} is now of {change.description}")
    days = folder.state.patched(patch).current_settings().diary_days
    if "diary_days" in patch.settings and folder.diary.older_than(days):
        raise StateError(
            f"to {kind} that would delete entries of the diary for good: "
            "if you mean to, change the diary's setting instead"
        )
    return Plan(change.description, patch, kind, always_fits=kind == "undo")


def _request(request_id: str, *asked: object) -> dict[str, str]:
    """The fields by which an entry of the history remembers its request."""
    if not check_request_id(request_id):
        return {}
    summary = digest(json.dumps(asked, default=list, sort_keys=True).encode())[:16]
    return {"request": request_id, "asked": summary}
