"""Bringing a folder's bank up to date with its takes, while changes to them go on."""

from contextlib import ExitStack, suppress

import filelock

from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import Report
from lipdrift.teaching.errors import StateError, StorageError
from lipdrift_training.datasets.rows import Row
from lipdrift_training.store import trained
from lipdrift_training.store.folder import Folder

_OTHER_TRAINING: Seconds = 30.0  # the wait for one, which is longer than it takes unless suspended


def bank_status(folder: Folder) -> tuple[Report | None, bool]:
    """The bank's report, and whether the bank is stale. The caller holds the folder's lock."""
    report, takes = folder.trained.read()
    return report, bool(folder.state.taught()) and takes != folder.takes_digest()


def retrain(folder: Folder) -> Report | None:
    """Train the bank if it is stale, and return its report."""
    with folder.storing(), ExitStack() as held:
        # This lock only keeps two trainings from doing the same work.
        with suppress(filelock.Timeout):
            lock = filelock.FileLock(folder.root / ".training.lock", _OTHER_TRAINING, 0o600)
            held.enter_context(lock)
        with folder.locked():
            report, stale = bank_status(folder)
            if not stale:
                return report
            store, takes, rows = folder.notes, folder.takes_digest(), _rows(folder)
        try:
            bank, report = trained.learn(rows)
            with folder.locked():
                if folder.notes != store:  # it was erased, or replaced by an import
                    return None
                newer, stale = bank_status(folder)
                if not stale:
                    return newer
                with folder.receiving() as private:
                    folder.trained.write(bank, report, takes, private)
                return report
        except (StateError, StorageError) as error:
            with folder.locked():
                old, _ = bank_status(folder)
                if old and not set(old.words) <= folder.state.taught():
                    folder.trained.remove()  # a word that was removed must not go on acting
                folder.trained.fail(takes, str(error))
            raise


def _rows(folder: Folder) -> list[Row]:
    """The present takes, as the trainer's loader wants them."""
    state, rows = folder.state, []
    for take in state.present().values():
        columns, file = dict(take.columns), folder.locate(take.path)
        context = columns.pop("context", "") != "no"
        word = state.text_of(take)
        rows.append(Row(take.path, word, file, take.start, take.end, context, columns))
    return rows
