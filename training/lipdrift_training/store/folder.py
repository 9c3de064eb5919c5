"""The folder on disk: its lock, its format, and the order of writes that survives any kill.

A take's file is written before the entry that names it. The next `words.csv` is written under
another name, then the entry is appended, and then that file takes its place. So a `words.csv` that
differs from the history, with no successor beside it, has been edited by somebody.
"""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from lipdrift.atomic import write_atomically
from lipdrift.errors import LipdriftError
from lipdrift.teaching import Change
from lipdrift.teaching.errors import MissingError, StorageError
from lipdrift.teaching.operations import FOLDER_FILE
from lipdrift_training.store import manifest
from lipdrift_training.store.history import History
from lipdrift_training.store.migration import migrate
from lipdrift_training.store.state import State, new_id, now
from lipdrift_training.store.trained import Trained, digest

FORMAT = 2

_PATIENCE = 60.0  # seconds; the lock is held for milliseconds, so its holder must be stuck
_POLL = 0.005


class Folder:
    """One person's folder. All but `exists`, `locked` and `erase` need the lock to be held.

    Attributes:
        notes: What `folder.json` held when the lock was taken. Empty if there is no store.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.takes = root / "takes"
        self.manifest = root / "words.csv"
        self.history = History(root / "history.jsonl")
        self.trained = Trained(root)
        self.notes: dict[str, Any] = {}
        self._notes = root / FOLDER_FILE
        self._next_manifest = root / ".words.next"
        self._agreed = (b"", b"")  # a manifest as rendered, and one on disk that says the same
        with self.storing():
            self._refuse_foreign()

    @property
    def state(self) -> State:
        """The present state."""
        return self.history.replay.state

    def exists(self) -> bool:
        """Whether the folder holds a store."""
        with self.storing():
            return self._notes.exists() or self.history.is_ours()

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

    def commit(self, kind: str, patch: State, **fields: Any) -> Change:
        """Add an entry that has the effect of `patch`, or leave everything as it was."""
        entry = self._entry(kind, **fields, over=digest(self._read_manifest()))
        if kind == "change":
            entry["set"] = patch.to_json()
        write_atomically(self._next_manifest, manifest.render(self.state.patched(patch)))
        try:
            self.history.append(entry)
            self._next_manifest.replace(self.manifest)
        except OSError:
            self.history.retract()
            raise
        change = self.history.accept(entry)
        self._drop_needless_bank()
        return change

    def restart(self, state: State, description: str, **fields: Any) -> Change:
        """Begin the history again from `state`, and then delete the files named by `delete`."""
        entry = self._entry("start", description=description, set=state.to_json(), **fields)
        change = self.history.restart(entry)
        self._finish_deleting()
        return change

    def erase(self) -> None:
        """Delete every file of the store, however damaged, and none that is the user's own."""
        if self.exists():
            with self.storing(), self._lock():
                try:
                    self.notes = self._read_notes()
                except StorageError:
                    if not (self.history.path.exists() or any(self.takes.glob("*.take"))):
                        raise  # it may be another program's folder.json
                    self.notes = {}
                self._check_format()
                # Unlinking needs no free space, so a full disk is no reason to keep anything.
                with suppress(LipdriftError):
                    self._write_notes(erasing=True)
                self._finish_erasing()

    def own_file(self, path: str) -> Path | None:
        """The file at `path` if it is the store's. A row that was typed in may name any other."""
        file = self.root / path
        return file if file.parent == self.takes and file.suffix == ".take" else None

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
        return filelock.FileLock(self.root / ".lock").acquire(_PATIENCE, _POLL)

    def _open(self, create: bool) -> None:
        self.notes = self._read_notes()
        self._check_format()
        if self.notes.get("erasing"):
            self._finish_erasing()
        if not (self.notes or create or self.history.is_ours()):
            raise MissingError("nothing has been taught, or it has been erased")
        self.history.load()
        # The history outranks a `folder.json` that is lost, damaged or put back from format 1.
        if self.notes.get("format") != FORMAT:
            if self.notes and not self.history.size:
                self._migrate()
            self._write_notes()
        self._finish_deleting()
        self._follow_manifest()
        self._drop_needless_bank()

    def _follow_manifest(self) -> None:
        derived, found = manifest.render(self.state), self._read_manifest()
        if self._next_manifest.exists():
            unedited = self.history.replay.last.get("over") == digest(found)
            if unedited and self._next_manifest.read_bytes() == derived:
                self._next_manifest.replace(self.manifest)
                return
            self._next_manifest.unlink()
        if not self.manifest.exists():
            write_atomically(self.manifest, derived)
        elif found != derived and (derived, found) != self._agreed:
            try:
                patch = manifest.edits(self.state, manifest.read_rows(self.manifest))
            except StorageError as error:
                raise StorageError(
                    f"{error}. Or delete the file, to have it written again"
                ) from None
            if patch == State():
                self._agreed = derived, found
            else:
                self.commit("change", patch, description="edit words.csv")

    def _migrate(self) -> None:
        """Give a folder of format 1 its history. A kill after that costs only a training."""
        state, report, fresh = migrate(self.root, self.notes)
        self.restart(state, "open a folder of format 1")
        if report and self.trained.bank.exists():
            self.trained.adopt(report, self.takes_digest() if fresh else "")

    def _drop_needless_bank(self) -> None:
        if not self.state.taught():
            self.trained.remove()

    def _finish_deleting(self) -> None:
        last = self.history.replay.last
        if paths := last.get("delete"):
            for file in filter(None, map(self.own_file, paths)):
                file.unlink(missing_ok=True)
            self.history.restart({name: last[name] for name in last if name != "delete"})

    def _finish_erasing(self) -> None:
        self.trained.remove()
        partial = [*self.root.glob(".*.partial"), *self.takes.glob(".*.partial")]
        lists = self.manifest, self._next_manifest, self.history.path
        for path in (*lists, *self.takes.glob("*.take"), *partial):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.takes.rmdir()
        self._notes.unlink(missing_ok=True)
        self.notes = {}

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

    def _write_notes(self, **more: object) -> None:
        self.notes = {"format": FORMAT, "id": new_id(), "created": now(), **more}
        write_atomically(self._notes, f"{json.dumps(self.notes, indent=1)}\n".encode())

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
