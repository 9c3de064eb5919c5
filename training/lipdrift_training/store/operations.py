"""The operations of teaching, on a folder."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Literal

from lipdrift.errors import LipdriftError
from lipdrift.inputs import cache, read_measurements
from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import (
    Change,
    Contents,
    DiaryEntry,
    NewTake,
    Origin,
    Report,
    TakeReview,
    WordReview,
)
from lipdrift.teaching.checks import (
    check_entry,
    check_request_id,
    check_settings,
    check_take,
    labels_of,
)
from lipdrift.teaching.errors import MissingError, StateError, StorageError
from lipdrift.teaching.limits import Quota
from lipdrift_training.store import manifest, new_takes, plans, trained
from lipdrift_training.store.folder import Folder
from lipdrift_training.store.retraining import bank_status, retrain
from lipdrift_training.store.state import State, TakeRecord, now

SETTLING: Seconds = 10.0
"""A bank is due this long after the last change. A lesson's takes come about 6 s apart, and one
training serves them all."""

_NO_QUOTA = Quota()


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
        self.bank_file, self.edited_file = self._folder.trained.bank, self._folder.edited

    def create(self) -> None:
        """Make the store, if there is none."""
        with self._folder.locked(create=True):
            pass

    def read(self) -> Contents:
        folder = self._folder
        with self._unless_absent(), folder.locked():
            replay, changed = folder.history.replay, folder.history.path
            report, stale = bank_status(folder)
            failure, too_soon = (
                folder.trained.failure(folder.takes_digest()) if stale else ("", True)
            )
            has_settled = stale and abs(time.time() - changed.stat().st_mtime) >= SETTLING
            return replace(
                folder.state.contents(),
                undo=replay.done[-1].change if replay.done else None,
                redo=replay.undone[-1].change if replay.undone else None,
                report=report,
                stale=stale,
                created=folder.notes.get("created", ""),
                failure=failure,
                due=has_settled and not too_soon,
            )
        return Contents()

    def read_take(self, take: str) -> Measurements:
        with self._folder.locked():
            record = plans.find_take(self._folder.state, take)
        return self._load(record).recording

    def add_words(
        self, words: Sequence[str], *, spoken: Mapping[str, str] | None = None, request_id: str = ""
    ) -> Change:
        return self._change(request_id, plans.add_words, words, *([dict(spoken)] if spoken else []))

    def rename_word(
        self, word: str, text: str, *, drop_takes: bool = False, request_id: str = ""
    ) -> Change:
        plan = plans.reword if drop_takes else plans.rename_word
        return self._change(request_id, plan, word, text)

    def configure(self, changes: Mapping[str, object], *, request_id: str = "") -> Change:
        return self._change(request_id, plans.configure, check_settings(changes))

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        return self._change(request_id, plans.remove_word, word)

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        return self._change(request_id, plans.set_spoken, word, text)

    def correct_take(self, take: str, word: str, *, request_id: str = "") -> Change:
        return self._change(request_id, plans.correct_take, take, word)

    def remove_take(self, take: str, *, request_id: str = "") -> Change:
        return self._change(request_id, plans.remove_take, take)

    def restore_take(self, take: str, *, request_id: str = "") -> Change:
        return self._change(request_id, plans.restore_take, take)

    def add_takes(
        self,
        word: str | Sequence[str],
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        request_id: str = "",
    ) -> Change:
        words, checked = labels_of(word, takes, origin), [check_take(take) for take in takes]
        for label, take in zip(words, checked, strict=True):
            new_takes.check_length(take, background=label == BACKGROUND)
        folder = self._folder

        def plan(state: State) -> plans.Plan:
            sitting = str(state.sitting(new=new_sitting))
            columns = {"sitting": sitting, "origin": origin, "recorded": now()}
            return plans.add_takes(state, new_takes.records(words, checked, columns))

        # Measurements are left out, as two servers may measure one video a little differently.
        spans = [(len(take.recording), take.start, take.end) for take in checked]
        request = _request(
            request_id, "add_takes", words[0] if len({*words}) == 1 else words, origin, spans
        )
        with self._opened_for(plan):
            if answer := self._answer(request):
                return answer
            planned = plan(folder.state)
            recordings = new_takes.like_the_others(folder, checked)
            new_takes.check_quota(folder, self._quota, recordings)
            with folder.receiving(zip(planned.patch.takes, recordings, strict=True)):
                return self._commit(planned, request)

    def undo(self, number: int | None = None, *, request_id: str = "") -> Change:
        return self._step("undo", number, request_id)

    def redo(self, number: int | None = None, *, request_id: str = "") -> Change:
        return self._step("redo", number, request_id)

    def empty_bin(self, *, request_id: str = "") -> Change:
        folder, request = self._folder, _request(request_id, "empty_bin")
        with self._unless_absent(), folder.locked():
            if answer := self._answer(request):
                return answer
            paths = {take.path for take in folder.state.takes.values()}
            # A file that nothing lists goes too, unless an edited manifest may yet bring it back.
            edited = folder.edited.read_bytes() if folder.edited.exists() else b""
            files = folder.takes.glob("*.take")
            paths |= {
                f"takes/{file.name}" for file in files if os.fsencode(file.name) not in edited
            }
            used = {folder.locate(take.path) for take in folder.state.present().values()}
            delete = sorted(path for path in paths if folder.locate(path) not in used)
            self._forget_measurements(delete)
            fields = {"description": "empty the bin", "delete": delete, **request}
            return folder.commit("empty", fields, frees_room=True)
        return Change(0, plans.NOTHING.description)

    def erase(self) -> tuple[str, ...]:
        with suppress(LipdriftError), self._folder.locked():
            self._forget_measurements(take.path for take in self._folder.state.takes.values())
        return self._folder.erase()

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

        with self._folder.locked():
            state = self._folder.state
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

        with self._folder.locked():
            record = plans.find_take(self._folder.state, take)
            text = self._folder.state.text_of(record)
        self.read_bank()
        with self._folder.storing():
            bank = load_bank(self.bank_file)
        return review.review_take(bank, text, self._load(record))

    def write_diary(self, entry: DiaryEntry, attempt: NewTake | None = None) -> None:
        entry, attempt = check_entry(entry), attempt and check_take(attempt)
        with self._unless_absent(), self._folder.locked():
            if self._folder.state.current_settings().diary_days:
                self._folder.diary.add(entry, attempt)
                self._folder.diary.trim()

    def read_diary(self) -> tuple[DiaryEntry, ...]:
        with self._unless_absent(), self._folder.locked():
            return self._folder.diary.entries()
        return ()

    def read_attempt(self, entry: str) -> NewTake:
        with self._folder.locked():
            return self._folder.diary.attempt(entry)

    def export_to(self, file: IO[bytes]) -> None:
        from lipdrift_training.store.archive import write_archive

        with self._folder.storing():
            write_archive(self._folder, file)

    def import_from(self, file: IO[bytes], *, replace: bool = False) -> None:
        from lipdrift_training.store.archive import read_archive

        read_archive(
            self._folder, file, self._quota, create=not self._must_exist, overwrite=replace
        )

    def pending_edits(self) -> tuple[str, ...]:
        """What `apply_edits` would change, a line for each thing."""
        with self._unless_absent(), self._folder.locked():
            state = self._folder.state
            return tuple(manifest.describe(state, manifest.read_edits(state, self.edited_file)))
        return ()

    def apply_edits(self) -> Change:
        """Make the takes those of the edited `words.csv` that was set aside, as one change."""
        with self._folder.locked():
            patch = manifest.read_edits(self._folder.state, self.edited_file)
            plan = plans.NOTHING if patch == State() else plans.Plan("edit words.csv", patch)
            change = self._commit(plan, {})
            self.edited_file.unlink(missing_ok=True)
            return change

    def _load(self, take: TakeRecord) -> NewTake:
        try:
            return NewTake(read_measurements(self._folder.locate(take.path)), take.start, take.end)
        except LipdriftError as error:
            raise StorageError(str(error)) from error

    def _change(self, request_id: str, plan: Callable[..., plans.Plan], *given: Any) -> Change:
        request = _request(request_id, plan.__name__, *given)
        with self._opened_for(lambda state: plan(state, *given)):
            if answer := self._answer(request):
                return answer
            planned = plan(self._folder.state, *given)
            frees_room = plan in (plans.remove_word, plans.remove_take)
            if not frees_room and planned.patch != State():
                new_takes.check_quota(self._folder, self._quota, ())
            return self._commit(planned, request, frees_room=frees_room)

    def _commit(
        self, plan: plans.Plan, request: dict[str, str], *, frees_room: bool = False
    ) -> Change:
        if plan.patch == State():
            return Change(0, plan.description)
        fields = {"description": plan.description, **request, "set": plan.patch.to_json()}
        return self._folder.commit("change", fields, frees_room=frees_room)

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
            days = replay.state.patched(patch).current_settings().diary_days
            if "diary_days" in patch.settings and self._folder.diary.older_than(days):
                raise StateError(
                    f"to {kind} that would delete entries of the diary for good: "
                    "if you mean to, change the diary's setting instead"
                )
            if kind == "redo":
                new_takes.check_quota(self._folder, self._quota, ())
            return self._folder.commit(kind, request)

    @contextmanager
    def _unless_absent(self) -> Iterator[None]:
        """Skip the rest of the block where there is no store, unless there must be one."""
        try:
            yield
        except MissingError:
            if self._must_exist:
                raise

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

    def _forget_measurements(self, paths: Iterable[str]) -> None:
        """A row that was typed in may name a video, whose measurements training has cached."""
        for path in set(paths):
            if not self._folder.own_file(path):
                with suppress(OSError, LipdriftError):
                    cache.forget(self._folder.locate(path))


def open_existing(root: Path, quota: Quota) -> Store:
    """The store of a server's person, whom a late request must not bring back after an erase."""
    return Store(root, quota, must_exist=True)


def _request(request_id: str, *asked: object) -> dict[str, str]:
    """The fields by which an entry remembers its request."""
    if not check_request_id(request_id):
        return {}
    summary = trained.digest(json.dumps(asked, default=list, sort_keys=True).encode())[:16]
    return {"request": request_id, "asked": summary}
