"""A store's lock, and the order of writes that survives any kill.

A change happens when its line is appended to the history. New takes wait in `.incoming/` until
then. All the other files follow from the history: `_update_files` writes them after each change and
whenever the lock is taken. So the next program completes what a kill interrupted.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import filelock

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, private_folder, sync_folder, write_atomically
from lipdrift.inputs import save_measurements
from lipdrift.measurements import Measurements
from lipdrift.teaching import Change
from lipdrift.teaching.errors import MissingError, StorageError
from lipdrift_training.store import deleting, manifest
from lipdrift_training.store.layout import Layout
from lipdrift_training.store.metadata import FORMAT, check_format, read_metadata, write_metadata
from lipdrift_training.store.migration import begin_history
from lipdrift_training.store.state import State, digest

_LOCK_TIMEOUT = 30.0  # seconds; the lock is held for milliseconds, so its holder must be stuck
_POLL = 0.005  # seconds between tries for the lock, which is about as long as it is held
_RESERVE_BYTES = 64 * 2**10  # room for the line that removes a word with 200 takes
_BLOCK_BYTES = 4096  # the least that most file systems free
_NO_STORE = "nothing has been taught, or it has been erased"


class Folder(Layout):
    """One person's folder. All but `exists`, `locked` and `erase` need the lock to be held.

    Attributes:
        metadata: What `folder.json` held when the lock was taken.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.metadata: dict[str, Any] = {}
        self._is_private = False
        with self.storage_errors():
            self.refuse_foreign()

    @property
    def state(self) -> State:
        """The present state."""
        return self.history.replay.state

    def exists(self) -> bool:
        """Whether there is a store to open."""
        with self.storage_errors():
            return self.holds_store()

    @contextmanager
    def locked(self, *, create: bool = False, replacing: bool = False) -> Iterator[Self]:
        """Take the lock, read what other programs have changed, and finish what a kill left.

        A caller that is `replacing` the history needs no state, so that history may be damaged.
        """
        with self.storage_errors():
            if create:
                self.refuse_foreign()
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not self.holds_store():
                raise MissingError(_NO_STORE)
            with self._lock():
                self._open(create)
                if not replacing:
                    self._catch_up()
                yield self

    @contextmanager
    def storage_errors(self) -> Iterator[None]:
        """Raise the system's errors as `StorageError`."""
        try:
            yield
        except filelock.Timeout as error:
            raise StorageError(f"another program is holding the lock of {self.root}") from error
        except OSError as error:
            path = error.filename or self.root
            raise StorageError(f"cannot use {path}: {error.strerror or error}") from error
        except LipdriftError as error:
            if type(error) is LipdriftError and isinstance(error.__cause__, OSError):
                raise StorageError(str(error)) from error
            raise

    @contextmanager
    def receiving(self, takes: Iterable[tuple[str, Measurements]] = ()) -> Iterator[Path]:
        """Save takes, by their ids, in a private folder. Afterwards, keep those in the history."""
        try:
            private_folder(self.incoming)
            for key, recording in takes:
                save_measurements(file := self.incoming / f"{key}.take", recording)
                make_private(file)
            sync_folder(self.root)
            yield self.incoming
        finally:
            with suppress(OSError, StorageError):
                self._admit_incoming()

    def commit(self, kind: str, fields: Mapping[str, Any], *, always_fits: bool = False) -> Change:
        """Add an entry, or leave everything as it was.

        An entry that `always_fits` must succeed on a full disk. A file is kept in reserve for that.
        """
        entry = self.history.next_entry(kind, **fields, over=digest(self._read_manifest()))
        while True:
            try:
                change = self.history.append(entry)
                break
            except OSError as error:
                is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                if not (is_full and always_fits and self._free_room()):
                    raise
        self._update_files()
        if not always_fits and self.size_of(self.reserve.name) < _RESERVE_BYTES:
            with suppress(LipdriftError):  # random, so that no disk can compress it away
                write_atomically(self.reserve, os.urandom(_RESERVE_BYTES), private=True)
        return change

    def replace_history(self, entries: Iterable[dict[str, Any]]) -> None:
        """Replace the person with the one whose takes and diary are being received."""
        new = Layout(self.incoming)
        private_folder(new.diary.folder)
        new.history.rewrite(entries)
        self._open(create=True)
        self._catch_up()

    def erase(self) -> tuple[str, ...]:
        """Delete the store. Return the names of the other files in its folder."""
        with self.storage_errors():
            if self.holds_store():
                with self._lock():
                    deleting.erase(self)
            return deleting.other_files(self)

    def unused_takes(self) -> list[str]:
        """The paths of the takes in the bin, and of take files that nothing lists."""
        paths = {take.path for take in self.state.takes.values()}
        # An edited manifest may yet bring an unlisted file back.
        edited = self.edited.read_bytes() if self.edited.exists() else b""
        names = (file.name for file in self.takes.glob("*.take"))
        paths |= {f"takes/{name}" for name in names if os.fsencode(name) not in edited}
        used = {self.locate(take.path) for take in self.state.present().values()}
        return sorted(path for path in paths if self.locate(path) not in used)

    def takes_digest(self) -> str:
        """A digest of the present takes. It also changes if a take's file is lost or replaced."""
        sizes = [self.size_of(take.path) for take in self.state.present().values()]
        return digest(manifest.render(self.state) + json.dumps(sizes).encode())

    def _lock(self) -> AbstractContextManager[object]:
        return filelock.FileLock(self.root / ".lock", mode=0o600).acquire(_LOCK_TIMEOUT, _POLL)

    def _free_room(self) -> bool:
        """Free a little of the reserve, or else the manifest's room. False if neither is left."""
        if size := self.size_of(self.reserve.name):
            os.truncate(self.reserve, max(size - _BLOCK_BYTES, 0))
        elif self.manifest.exists():
            self.manifest.unlink()
        else:
            return False
        return True

    def _open(self, create: bool) -> None:
        """Finish any erase or import, and read the metadata."""
        if self.erasing.exists():
            deleting.finish_erasing(self)
        check_format(self, read_metadata(self))
        deleting.finish_importing(self)
        self.metadata = read_metadata(self)
        if self.metadata.get("erasing"):  # how format 2 marked an unfinished erase
            deleting.finish_erasing(self)
            self.metadata = {}
        if not (self.metadata or create or self.history.is_ours()):
            raise MissingError(_NO_STORE)

    def _catch_up(self) -> None:
        """Read the history, convert an earlier format, and bring the other files up to date."""
        self.history.load()
        if not self.history.content:
            begin_history(self, self.metadata)
        if self.metadata.get("format") == 2:  # which differs only in lacking settings and a diary
            with suppress(LipdriftError):
                self.metadata = write_metadata(self, **self.metadata)
        elif self.metadata.get("format") != FORMAT:  # lost, damaged, or put back from format 1
            self.metadata = write_metadata(self)
        if not self._is_private:
            self.make_private()
            self._is_private = True
        self._update_files()

    def _update_files(self) -> None:
        """Write the other files from the history. A step that fails is retried next time."""
        finish_emptying = partial(deleting.finish_emptying, self)
        for step in self._admit_incoming, finish_emptying, self._write_manifest:
            with suppress(OSError, LipdriftError):
                step()
        if not self.state.taught():
            self.trained.remove()
        self.diary.forget(self.state.current_settings().diary_days)

    def _admit_incoming(self) -> None:
        """Keep the incoming takes that the history names. The others were never acknowledged."""
        if not self.incoming.exists() or Layout(self.incoming).history.path.exists():
            return  # an unfinished import still needs its files
        self.history.load()  # an import may have replaced it
        for file in list(self.incoming.glob("*.take")):
            if file.stem in self.state.takes:
                private_folder(self.takes)
                file.replace(self.takes / file.name)
        shutil.rmtree(self.incoming)

    def _write_manifest(self) -> None:
        derived, found = manifest.render(self.state), self._read_manifest()
        if found == derived:
            return
        # `over` is the digest of the manifest before the last entry. That one is old, not edited.
        behind = digest(found) == self.history.replay.last.get("over")
        if found and not behind and manifest.is_edited(self.state, self.manifest):
            make_private(self.manifest)
            self.manifest.replace(self.edited)
        try:
            write_atomically(self.manifest, derived, private=True)
        except LipdriftError:
            self.manifest.unlink(missing_ok=True)  # no manifest is better than a wrong one
            raise

    def _read_manifest(self) -> bytes:
        return self.manifest.read_bytes() if self.manifest.exists() else b""
