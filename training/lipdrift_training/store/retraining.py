"""Bringing a folder's bank up to date with its takes, while changes to them go on."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

import filelock

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import Report
from lipdrift.teaching.errors import StateError, StorageError
from lipdrift_training.datasets.rows import Row
from lipdrift_training.store.folder import Folder

if TYPE_CHECKING:
    from lipdrift.bank import Bank

_OTHER_TRAINING: Seconds = 30.0  # the wait for one; it takes less, unless it has been suspended
_RETRY_AFTER: Seconds = 600  # a full disk may have room by then, and a bad take costs little


class BankStatus(NamedTuple):
    """What `Contents` says of the bank. A stale one is worth training, unless that just failed."""

    report: Report | None
    stale: bool = False
    failure: str = ""
    is_worth_training: bool = False


def bank_status(folder: Folder) -> BankStatus:
    """How the bank stands with the takes. The caller holds the folder's lock."""
    (report, learned), takes = folder.trained.read(), folder.takes_digest()
    if learned == takes or not folder.state.taught():
        return BankStatus(report)
    failure = folder.trained.read_failure()
    if failure.takes != takes:
        return BankStatus(report, stale=True, is_worth_training=True)
    return BankStatus(report, True, failure.cause, abs(time.time() - failure.time) >= _RETRY_AFTER)


def retrain(folder: Folder) -> Report | None:
    """Train the bank if it is stale, and return its report."""
    with folder.storage_errors(), ExitStack() as held:
        # This lock only keeps two trainings from doing the same work.
        with suppress(filelock.Timeout):
            lock = filelock.FileLock(folder.root / ".training.lock", _OTHER_TRAINING, 0o600)
            held.enter_context(lock)
        with folder.locked():
            if not (status := bank_status(folder)).stale:
                return status.report
            metadata, takes, rows = folder.metadata, folder.takes_digest(), _rows(folder)
        try:
            bank, report = learn(rows)
            with folder.locked():
                if folder.metadata != metadata:  # it was erased, or replaced by an import
                    return None
                if not (status := bank_status(folder)).stale:
                    return status.report
                with folder.receiving() as private:
                    folder.trained.write(bank, report, takes, private)
                return report
        except (StateError, StorageError) as error:
            with folder.locked():
                if folder.metadata != metadata:
                    return None
                old, _ = folder.trained.read()
                if old and not set(old.words) <= folder.state.taught():
                    folder.trained.remove()  # a word that was removed must not go on acting
                folder.trained.write_failure(takes, str(error))
            raise


def learn(rows: Sequence[Row]) -> tuple["Bank", Report]:
    """Train on the rows that can be read."""
    from lipdrift_training.datasets import Unreadable, load_takes
    from lipdrift_training.training import train

    warnings: list[str] = []
    try:
        loaded = load_takes(rows, warn=warnings.append)
        takes = [take for take in loaded if not isinstance(take, Unreadable)]
        faults = [f"{t.row.path}: {t.reason}" for t in loaded if isinstance(t, Unreadable)]
        words = [take.word for take in takes if take.word != BACKGROUND]
        if not words:
            raise LipdriftError(f"no take of a word can be read. The first is {faults[0]}")
        training = train(takes, words=sorted(set(words)))
    except LipdriftError as error:
        raise StateError(f"cannot train on these takes: {error}") from error
    return training.bank, Report(
        training.bank.words,
        len(words),
        training.accuracy,
        training.held_out,
        training.caveat,
        training.look_alikes,
        tuple(faults),
        training.bank.heard,
        (*warnings, *training.warnings),
    )


def _rows(folder: Folder) -> list[Row]:
    """The present takes, as the trainer's loader wants them."""
    state, rows = folder.state, []
    for take in state.present().values():
        columns, file = dict(take.columns), folder.locate(take.path)
        context = columns.pop("context", "") != "no"
        word = state.text_of(take)
        rows.append(Row(take.path, word, file, take.start, take.end, context, columns, stored=True))
    return rows
