"""The folder on disk: its lock, its format, and the order of writes that survives any kill.

A change happens when its line is appended to the history. New takes wait in `.incoming/` until
then. All the other files follow from the history, and `_settle` brings them into line after each
change and whenever the folder is opened. So whoever comes next completes what a kill interrupted.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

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
from lipdrift_training.store.state import State, new_id, now
from lipdrift_training.store.trained import Trained, digest

FORMAT = 3

_PATIENCE = 30.0  # seconds; the lock is held for milliseconds, so its holder must be stuck
_POLL = 0.005
_RESERVE_BYTES = 64 * 2**10  # room for the line that removes a word with 200 takes
_BLOCK_BYTES = 4096
_NOT_PERSONAL = ".lock", ".training.lock", ".pairing"  # the last is the webcam page's secret


class Folder:
    """One person's folder. All but `exists`, `locked` and `erase` need the lock to be held.

    Attributes:
        notes: What `folder.json` held when the lock was taken. Empty if there is no store.
        edited: Where a `words.csv` that somebody has changed is set aside.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.takes = root / "takes"
        self.manifest = root / "words.csv"
        self.edited = root / "words.edited.csv"
        self.history = History(root / "history.jsonl")
        self.trained = Trained(root)
        self.diary = Diary(root / ".diary")
        self.notes: dict[str, Any] = {}
        self._notes, self._erasing = root / FOLDER_FILE, root / ERASING_FILE
        self._incoming, self._reserve = root / ".incoming", root / ".reserve"
        self._is_private = False
        with self.storing():
            self._refuse_foreign()

    @property
    def state(self) -> State:
        """The present state."""
        return self.history.replay.state

    def exists(self) -> bool:
        """Whether the folder holds a store, or what is left of one."""
        with self.storing():
            return self._notes.exists() or self._erasing.exists() or self.history.is_ours()

    @contextmanager
    def locked(self, *, create: bool = False) -> Iterator[None]:
        """Shut out other threads and processes, and catch up with them and with any kill."""
        with self.storing():
            if create:
                self._refuse_foreign()
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not self.exists():
                raise MissingError("nothing has been taught, or it has been erased")
            with self._lock():
                self._open(create)
                yield

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Turn the system's errors into ours."""
        try:
            yield
        except filelock.Timeout as error:
            raise StorageError(f"another program does not let go of {self.root}") from error
        except OSError as error:
            path = error.filename or self.root
            raise StorageError(f"cannot use {path}: {error.strerror or error}") from error
        except LipdriftError as error:
            if type(error) is LipdriftError and isinstance(error.__cause__, OSError):
                raise StorageError(str(error)) from error
            raise

    @contextmanager
    def receiving(self, takes: Iterable[tuple[str, Measurements]] = ()) -> Iterator[Path]:
        """Put takes, by their ids, in a private folder, for the history to name meanwhile."""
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

    def commit(self, kind: str, fields: Mapping[str, Any], *, frees_room: bool = False) -> Change:
        """Add an entry, or leave everything as it was.

        One that `frees_room` must succeed on a full disk, so a reserve is kept to give way to it.
        """
        entry = self._entry(kind, **fields, over=digest(self._read_manifest()))
        while True:
            try:
                change = self.history.append(entry)
                break
            except OSError as error:
                is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                if not (is_full and frees_room and self._give_way()):
                    raise
        self._settle()
        if not frees_room and self.size_of(self._reserve.name) < _RESERVE_BYTES:
            with suppress(LipdriftError):  # random, so that no disk can compress it away
                write_atomically(self._reserve, os.urandom(_RESERVE_BYTES), private=True)
        return change

    def become(self, entries: Iterable[dict[str, Any]]) -> None:
        """Hold another person's history in place of this one. Their takes must be incoming."""
        old = [take.path for take in self.state.takes.values()]
        self.history.rewrite(entries)
        self.trained.remove()
        self.diary.forget(0)
        for path in self.manifest, self.edited:
            path.unlink(missing_ok=True)
        self._delete_takes(set(old) - {take.path for take in self.state.takes.values()})
        self._write_notes()
        self._settle()

    def erase(self) -> tuple[str, ...]:
        """Delete every file of the store, however damaged. Return the names of those that stay."""
        with self.storing():
            if self.exists():
                with self._lock():
                    self._begin_erasing()
                    self._finish_erasing()
            left = {*self.root.glob("*"), *self.takes.glob("*")} - {self.takes}
            return tuple(sorted({str(p.relative_to(self.root)) for p in left} - {*_NOT_PERSONAL}))

    def own_file(self, path: str) -> Path | None:
        """The file at `path` if it is the store's. A row that was typed in may name any other."""
        file = self.root / path
        return file if file.parent == self.takes and file.suffix == ".take" else None

    def locate(self, path: str) -> Path:
        """The file of a take, though its path was typed on Windows."""
        return Path(os.path.realpath(self.root / path.replace("\\", "/")))

    def takes_digest(self) -> str:
        """What changes with the present takes, and when the file of one is lost or replaced."""
        sizes = [self.size_of(take.path) for take in self.state.present().values()]
        return digest(manifest.render(self.state) + json.dumps(sizes).encode())

    def size_of(self, path: str) -> int:
        """The bytes in a take's file; 0 if there is none."""
        try:
            return (self.root / path).stat().st_size
        except OSError:
            return 0

    def _lock(self) -> AbstractContextManager[object]:
        return filelock.FileLock(self.root / ".lock", mode=0o600).acquire(_PATIENCE, _POLL)

    def _give_way(self) -> bool:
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
        self.notes = self._read_notes()
        self._check_format()
        if self.notes.get("erasing"):  # how format 2 marked it
            self._finish_erasing()
        if not (self.notes or create or self.history.is_ours()):
            raise MissingError("nothing has been taught, or it has been erased")
        self.history.load()
        if not self.history.content:
            self._begin_history()
        if self.notes.get("format") == 2:  # which differs only in lacking settings and a diary
            with suppress(LipdriftError):
                self._write_notes(**self.notes | {"format": FORMAT})
        elif self.notes.get("format") != FORMAT:  # lost, damaged, or put back from format 1
            self._write_notes()
        if not self._is_private:
            self._make_private()
        self._settle()

    def _begin_history(self) -> None:
        """Read a folder of format 1, or one without its history, from its manifest."""
        state, report, fresh = migrate(self.root, self.notes)
        if state != State():
            if self.notes.get("format") == 1:
                for path in filter(Path.exists, (self._notes, self.manifest)):
                    if not (copy := self._copy_of(path)).exists():
                        write_atomically(copy, path.read_bytes(), private=True)
            start = self._entry("start", description="read words.csv", set=state.to_json())
            self.history.rewrite([start])
        if report and self.trained.bank.exists():  # a kill before this costs only a training
            self.trained.adopt(report, self.takes_digest() if fresh else "")

    def _settle(self) -> None:
        """A step that fails, as on a full disk, is tried again at the next opening."""
        for step in self._admit_incoming, self._finish_emptying, self._write_manifest:
            with suppress(OSError, LipdriftError):
                step()
        if not self.state.taught():
            self.trained.remove()
        self.diary.forget(self.state.current_settings().diary_days)

    def _admit_incoming(self) -> None:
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
            for path in self._notes, self.manifest:
                self._copy_of(path).unlink(missing_ok=True)
            self.history.rewrite([replay.summary()])

    def _write_manifest(self) -> None:
        derived, found = manifest.render(self.state), self._read_manifest()
        if found == derived:
            return
        # `over` is the digest of the manifest from before the last entry, which is merely behind.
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
            self.notes = self._read_notes()
        except StorageError:
            if not (self.history.path.exists() or any(self.takes.glob("*.take"))):
                raise  # it may be another program's folder.json
            self.notes = {}
        self._check_format()
        if self._notes.exists():
            self._notes.replace(self._erasing)  # a rename needs no free space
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
        self.notes = {}

    def _files(self) -> tuple[Path, ...]:
        """The store's own files beside its takes. The marks of an erase come last."""
        copies = map(self._copy_of, (self._notes, self.manifest))
        lists = self.manifest, self.edited, self.history.path
        return *self.trained.files, *lists, *copies, self._reserve, self._notes, self._erasing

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

    def _read_notes(self) -> dict[str, Any]:
        with suppress(FileNotFoundError, ValueError, RecursionError):
            notes = json.loads(self._notes.read_bytes())
            if isinstance(notes, dict) and isinstance(notes.get("format"), int):
                return notes
        if self._notes.exists() and not self.history.is_ours():
            raise StorageError(f"{self._notes} is damaged: put back a copy of it")
        return {}

    def _write_notes(self, **kept: object) -> None:
        notes = {"format": FORMAT, "id": new_id(), "created": now(), **kept}
        write_atomically(self._notes, f"{json.dumps(notes, indent=1)}\n".encode(), private=True)
        self.notes = notes

    def _check_format(self) -> None:
        if self.notes.get("format", FORMAT) > FORMAT:
            raise StorageError(f"{self._notes} is from a newer lipdrift: upgrade to read it")

    def _refuse_foreign(self) -> None:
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
