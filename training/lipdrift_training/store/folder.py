"""The folder on disk: its lock, its format, and the order of writes that survives any kill.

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
from pathlib import Path
from typing import Any, Self

import filelock

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import (
    make_private,
    private_folder,
    remove_abandoned,
    sync_folder,
    write_atomically,
)
from lipdrift.inputs import save_measurements
from lipdrift.measurements import Measurements
from lipdrift.teaching import Change
from lipdrift.teaching.errors import MissingError, StorageError
from lipdrift.teaching.operations import ERASING_FILE, FOLDER_FILE
from lipdrift_training.store import manifest
from lipdrift_training.store.diary import Diary
from lipdrift_training.store.history import History
from lipdrift_training.store.migration import migrate
from lipdrift_training.store.state import State, digest, new_id, now
from lipdrift_training.store.trained import TrainedBank

FORMAT = 3

_LOCK_TIMEOUT = 30.0  # seconds; the lock is held for milliseconds, so its holder must be stuck
_POLL = 0.005  # seconds between tries for the lock, which is about as long as it is held
_RESERVE_BYTES = 64 * 2**10  # room for the line that removes a word with 200 takes
_BLOCK_BYTES = 4096  # the least that most file systems free
_NO_STORE = "nothing has been taught, or it has been erased"
_NOT_PERSONAL = ".lock", ".training.lock", ".pairing"  # the last is the webcam page's secret


class Folder:
    """One person's folder. All but `exists`, `locked` and `erase` need the lock to be held.

    Attributes:
        metadata: What `folder.json` held when the lock was taken. Empty if there is no store.
        edited: Where a `words.csv` that somebody has changed is set aside.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.takes = root / "takes"
        self.manifest = root / "words.csv"
        self.edited = root / "words.edited.csv"
        self.history = History(root / "history.jsonl")
        self.trained = TrainedBank(root)
        self.diary = Diary(root / ".diary")
        self.metadata: dict[str, Any] = {}
        self._marker, self._erasing = root / FOLDER_FILE, root / ERASING_FILE
        self._incoming, self._reserve = root / ".incoming", root / ".reserve"
        self._is_private = False
        with self.storage_errors():
            self._refuse_foreign()

    @property
    def state(self) -> State:
        """The present state."""
        return self.history.replay.state

    def exists(self) -> bool:
        """Whether the folder holds a store, or what is left of one."""
        with self.storage_errors():
            return self._marker.exists() or self._erasing.exists() or self.history.is_ours()

    @contextmanager
    def locked(self, *, create: bool = False) -> Iterator[Self]:
        """Take the lock, read what other programs have changed, and finish what a kill left."""
        with self.storage_errors():
            if create:
                self._refuse_foreign()
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not self.exists():
                raise MissingError(_NO_STORE)
            with self._lock():
                self._open(create)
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
            private_folder(self._incoming)
            for key, recording in takes:
                save_measurements(file := self._incoming / f"{key}.take", recording)
                make_private(file)
            sync_folder(self.root)
            yield self._incoming
        finally:
            with suppress(OSError):
                self._admit_incoming()

    def commit(self, kind: str, fields: Mapping[str, Any], *, always_fits: bool = False) -> Change:
        """Add an entry, or leave everything as it was.

        An entry that `always_fits` must succeed on a full disk. A file is kept in reserve for that.
        """
        entry = self._entry(kind, **fields, over=digest(self._read_manifest()))
        while True:
            try:
                change = self.history.append(entry)
                break
            except OSError as error:
                is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                if not (is_full and always_fits and self._free_room()):
                    raise
        self._update_files()
        if not always_fits and self.size_of(self._reserve.name) < _RESERVE_BYTES:
            with suppress(LipdriftError):  # random, so that no disk can compress it away
                write_atomically(self._reserve, os.urandom(_RESERVE_BYTES), private=True)
        return change

    def replace_history(self, entries: Iterable[dict[str, Any]]) -> None:
        """Replace the store with another person's. Call it while `receiving` their takes."""
        old = [take.path for take in self.state.takes.values()]
        self.history.rewrite(entries)
        self.trained.remove()
        self.diary.forget(0)
        for path in self.manifest, self.edited:
            path.unlink(missing_ok=True)
        self._delete_takes(set(old) - {take.path for take in self.state.takes.values()})
        self._write_metadata()
        self._update_files()

    def erase(self) -> tuple[str, ...]:
        """Delete every file of the store, however damaged. Return the names of those that stay."""
        with self.storage_errors():
            if self.exists():
                with self._lock():
                    self._begin_erasing()
                    self._finish_erasing()
            left = {*self.root.glob("*"), *self.takes.glob("*")} - {self.takes}
            return tuple(sorted({str(p.relative_to(self.root)) for p in left} - {*_NOT_PERSONAL}))

    def unused_takes(self) -> list[str]:
        """The paths of the takes in the bin, and of take files that nothing lists."""
        paths = {take.path for take in self.state.takes.values()}
        # An edited manifest may yet bring an unlisted file back.
        edited = self.edited.read_bytes() if self.edited.exists() else b""
        names = (file.name for file in self.takes.glob("*.take"))
        paths |= {f"takes/{name}" for name in names if os.fsencode(name) not in edited}
        used = {self.locate(take.path) for take in self.state.present().values()}
        return sorted(path for path in paths if self.locate(path) not in used)

    def own_file(self, path: str) -> Path | None:
        """The file at `path` if it is the store's. A row that was typed in may name any other."""
        file = self.root / path
        return file if file.parent == self.takes and file.suffix == ".take" else None

    def locate(self, path: str) -> Path:
        """The file of a take. Its path may have been typed with Windows' backslashes."""
        return Path(os.path.realpath(self.root / path.replace("\\", "/")))

    def takes_digest(self) -> str:
        """A digest of the present takes. It also changes if a take's file is lost or replaced."""
        sizes = [self.size_of(take.path) for take in self.state.present().values()]
        return digest(manifest.render(self.state) + json.dumps(sizes).encode())

    def size_of(self, path: str) -> int:
        """The bytes in a take's file; 0 if there is none."""
        try:
            return (self.root / path).stat().st_size
        except OSError:
            return 0

    def _lock(self) -> AbstractContextManager[object]:
        return filelock.FileLock(self.root / ".lock", mode=0o600).acquire(_LOCK_TIMEOUT, _POLL)

    def _free_room(self) -> bool:
        """Free a little of the reserve, or else the manifest's room. False if neither is left."""
        if size := self.size_of(self._reserve.name):
            os.truncate(self._reserve, max(size - _BLOCK_BYTES, 0))
        elif self.manifest.exists():
            self.manifest.unlink()
        else:
            return False
        return True

    def _open(self, create: bool) -> None:
        if self._erasing.exists():
            self._finish_erasing()
        self.metadata = self._read_metadata()
        self._check_format()
        if self.metadata.get("erasing"):  # how format 2 marked an unfinished erase
            self._finish_erasing()
        if not (self.metadata or create or self.history.is_ours()):
            raise MissingError(_NO_STORE)
        self.history.load()
        if not self.history.content:
            self._begin_history()
        if self.metadata.get("format") == 2:  # which differs only in lacking settings and a diary
            with suppress(LipdriftError):
                self._write_metadata(**self.metadata | {"format": FORMAT})
        elif self.metadata.get("format") != FORMAT:  # lost, damaged, or put back from format 1
            self._write_metadata()
        if not self._is_private:
            self._make_private()
        self._update_files()

    def _begin_history(self) -> None:
        """Read a folder of format 1, or one without its history, from its manifest."""
        state = migrate(self.root, self.metadata)
        if state == State():
            return
        if self.metadata.get("format") == 1:
            for path in filter(Path.exists, (self._marker, self.manifest)):
                if not (copy := self._copy_of(path)).exists():
                    write_atomically(copy, path.read_bytes(), private=True)
        start = self._entry("start", description="read words.csv", set=state.to_json())
        self.history.rewrite([start])

    def _update_files(self) -> None:
        """Write the other files from the history. A step that fails is retried next time."""
        for step in self._admit_incoming, self._finish_emptying, self._write_manifest:
            with suppress(OSError, LipdriftError):
                step()
        if not self.state.taught():
            self.trained.remove()
        self.diary.forget(self.state.current_settings().diary_days)

    def _admit_incoming(self) -> None:
        """Keep the incoming takes that the history names. The others were never acknowledged."""
        if self._incoming.exists():
            for file in list(self._incoming.glob("*.take")):
                if file.stem in self.state.takes:
                    private_folder(self.takes)
                    file.replace(self.takes / file.name)
            shutil.rmtree(self._incoming)

    def _finish_emptying(self) -> None:
        """Delete the files that the last entry lists, and then what the history says of them."""
        replay = self.history.replay
        if "delete" in replay.last:
            self._delete_takes(replay.last["delete"])
            for path in self._marker, self.manifest:
                self._copy_of(path).unlink(missing_ok=True)
            self.history.rewrite([replay.summary()])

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

    def _make_private(self) -> None:
        """Mend the modes of a store that an earlier release wrote, or that was copied."""
        ours = {*self._files(), self.takes, self.diary.folder}
        ours.update(map(self.root.joinpath, _NOT_PERSONAL))
        for path in (*ours, *self.takes.glob("*.take")):
            make_private(path)
        if ours.issuperset(self.root.iterdir()):  # else the folder serves something else too
            make_private(self.root)
        self._is_private = True

    def _begin_erasing(self) -> None:
        try:
            self.metadata = self._read_metadata()
        except StorageError:
            if not (self.history.path.exists() or any(self.takes.glob("*.take"))):
                raise  # it may be another program's folder.json
            self.metadata = {}
        self._check_format()
        if self._marker.exists():
            self._marker.replace(self._erasing)  # a rename needs no free space
        else:
            self._erasing.touch()
        sync_folder(self.root)

    def _finish_erasing(self) -> None:
        for folder in self.root, self.takes:
            remove_abandoned(folder)
            for path in (*folder.glob(f".{'[0-9a-f]' * 32}.partial"), *folder.glob(".words.next")):
                path.unlink()  # what a kill left in format 2
        for folder in filter(Path.exists, (self._incoming, self.diary.folder)):
            shutil.rmtree(folder)
        for path in (*self.takes.glob("*.take"), *self._files()):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.takes.rmdir()
        self.metadata = {}

    def _files(self) -> tuple[Path, ...]:
        """The store's own files beside its takes, in the order in which an erase deletes them."""
        copies = map(self._copy_of, (self._marker, self.manifest))
        lists = self.manifest, self.edited, self.history.path
        return *self.trained.files, *lists, *copies, self._reserve, self._marker, self._erasing

    def _delete_takes(self, paths: Iterable[str]) -> None:
        for file in filter(None, map(self.own_file, paths)):
            file.unlink(missing_ok=True)

    def _copy_of(self, path: Path) -> Path:
        return path.with_name(f"{path.name}.format-1")

    def _entry(self, kind: str, **fields: Any) -> dict[str, Any]:
        number = self.history.replay.last["number"] + 1
        return {"number": number, "time": now(), "kind": kind, **fields}

    def _read_manifest(self) -> bytes:
        return self.manifest.read_bytes() if self.manifest.exists() else b""

    def _read_metadata(self) -> dict[str, Any]:
        with suppress(FileNotFoundError, ValueError, RecursionError):
            metadata = json.loads(self._marker.read_bytes())
            if isinstance(metadata, dict) and isinstance(metadata.get("format"), int):
                return metadata
        if self._marker.exists() and not self.history.is_ours():
            raise StorageError(f"{self._marker} is damaged: put back a copy of it")
        return {}

    def _write_metadata(self, **kept: object) -> None:
        metadata = {"format": FORMAT, "id": new_id(), "created": now(), **kept}
        write_atomically(self._marker, f"{json.dumps(metadata, indent=1)}\n".encode(), private=True)
        self.metadata = metadata

    def _check_format(self) -> None:
        if self.metadata.get("format", FORMAT) > FORMAT:
            raise StorageError(f"{self._marker} is from a newer lipdrift: upgrade to read it")

    def _refuse_foreign(self) -> None:
        """Refuse a folder that is no store but has files which a store would overwrite."""
        if self.root.is_file():
            raise StorageError(f"{self.root} is a file; name a folder with --home")
        if not self.exists():
            for path in (self.trained.bank, self.manifest, self.history.path, self.takes):
                held = next(path.glob("*.take"), None) if path == self.takes else path
                # The second look is for a store that another process has made meanwhile.
                if held and held.exists() and not self.exists():
                    raise StorageError(
                        f"{path} was not made by teaching lipdrift; name another folder with --home"
                    )
