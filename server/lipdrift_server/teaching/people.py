"""The people of a server: a folder for each, under one that replicas may share."""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
import unicodedata
import urllib.parse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, TypeVar

import filelock

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, private_folder
from lipdrift.language.words import spell
from lipdrift.teaching.errors import DuplicateError, MissingError, QuotaError, StorageError
from lipdrift.teaching.limits import Quota
from lipdrift.teaching.operations import BANK_FILE, ERASING_FILE, FOLDER_FILE
from lipdrift_server.bank_files import DEFAULT, revalidate
from lipdrift_server.settings import ServerSettings
from lipdrift_training.store import Store

T = TypeVar("T")

NAME_BYTES = 80  # escaping may triple them, and a folder's name holds 255

_LOCK = ".people.lock"
_STORES_HELD = 64  # a store that is held need not replay its history for each call
_ABANDONED = 3600  # seconds without growth, after which an upload's replica must have died


OpenStore: TypeAlias = Callable[[Path, Quota], Store]
"""Opens the store in a folder. Workers call it too, so it is a function at the top of a module."""


def person_name(asked: str) -> str:
    """The one spelling of a name that a person may have."""
    if len(asked) > 10 * NAME_BYTES or not 0 < len((name := spell(asked)).encode()) <= NAME_BYTES:
        raise LipdriftError(f"name the person, in at most {NAME_BYTES} bytes")
    # A token file could not list such a name.
    if name == "*" or any(c in ",:" or unicodedata.category(c) == "Cc" for c in name):
        raise LipdriftError("a person's name cannot be *, or hold a comma, colon or control code")
    return name


class TooManyPeopleError(QuotaError):
    """The server holds as many people as it may."""


class People:
    """Finds, creates and erases people.

    Its methods use the disk. Only `bank_file` and `identity` are quick enough for an event loop.
    """

    def __init__(self, settings: ServerSettings, open_store: OpenStore) -> None:
        if settings.teach is None:
            raise LipdriftError("teaching needs a folder (--teach)")
        self._settings, self._open_store = settings, open_store
        self._root = settings.teach.absolute()
        self._uploads = self._root / ".uploads"
        self._quota = Quota(settings.max_takes, settings.max_person_bytes)
        self._held = functools.lru_cache(_STORES_HELD)(
            lambda name: open_store(self._folder(name), self._quota)
        )

    def __reduce__(self) -> tuple[object, ...]:
        """A worker gets a copy that holds no open store."""
        return People, (replace(self._settings, teach=self._root), self._open_store)

    def open(self) -> None:
        """Make the folder, and see that it can be written and locked."""
        if (self._root / FOLDER_FILE).exists():
            raise LipdriftError(f"{self._root} is one person's folder: --teach takes one above it")
        with self._storage_errors():
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._locked():
            private_folder(self._uploads)
            Path(tempfile.mkdtemp(dir=self._uploads)).rmdir()
            # Its listing names the people. A folder that serves something else too stays as it is.
            ours = {self._uploads.name, _LOCK, *(self._folder(name).name for name in self.stamps())}
            if ours.issuperset(path.name for path in self._root.iterdir()):
                make_private(self._root)

    def bank_file(self, name: str) -> Path | None:
        """Where a person's bank is or will be. None if there is no such person."""
        return self._folder(name) / BANK_FILE if self.identity(name) else None

    def identity(self, name: str) -> bytes | None:
        """Bytes that change when a person is erased, even if another then takes their name."""
        revalidate(self._root)
        try:
            return (self._folder(name) / FOLDER_FILE).read_bytes()
        except (OSError, ValueError):
            return None

    def stamps(self) -> dict[str, int]:
        """For each person, a number that changes whenever their takes or their bank do."""
        stamps = {}
        with self._storage_errors():
            for folder in self._root.iterdir():
                name = urllib.parse.unquote(folder.name)
                with contextlib.suppress(OSError, ValueError):
                    if self._folder(name) == folder and (folder / FOLDER_FILE).exists():
                        stamps[name] = folder.stat().st_mtime_ns
        return stamps

    def use(self, name: str, job: Callable[[Store], T], create: bool = False) -> T:
        """Run a job on a person's store. With `create`, a job that succeeds may add the person."""
        try:
            return job(self._store(name))
        except MissingError:
            if not create or self.identity(name):
                raise
        # The job is first tried on a scratch store, so that a refusal leaves nobody behind.
        scratch = self.begin_upload(name, create)
        try:
            job(Store(scratch, self._quota))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        self.create(name)
        return job(self._store(name))

    def read_bank(self, name: str) -> bytes:
        """The content of a person's bank as it is, stale or not."""
        with self._storage_errors(), contextlib.suppress(FileNotFoundError):
            return (self._folder(name) / BANK_FILE).read_bytes()
        raise MissingError(f"{name!r} has no bank, as no word has a take")

    def create(self, name: str) -> bool:
        """Add a person. False if they exist."""
        banks = self._settings.bank
        with self._locked():
            if self.identity(name):
                with contextlib.suppress(MissingError):  # it completes an erase that was killed
                    self._held(name).read()
                    return False
            if name == DEFAULT or (banks and f"{name}.bank" in _listing(banks)):
                raise DuplicateError(f"{name!r} is the name of a bank: choose another")
            if len(self.stamps()) >= (most := self._settings.max_people):
                raise TooManyPeopleError(
                    f"too many people: this server's limit is {most} (--max-people)"
                )
            self._held(name).create()
            return True

    def erase(self, name: str) -> tuple[bool, tuple[str, ...]]:
        """Delete all that is kept of a person. Return whether they existed, and what stays."""
        with self._locked():
            return self._erase(name)

    def begin_upload(self, name: str, create: bool) -> Path:
        """A new folder, which goes if the person is erased. Unless `create`, they must exist."""
        if not create:
            self._store(name)
        with self._storage_errors():
            private_folder(self._uploads)
            return Path(tempfile.mkdtemp(prefix=_digest(name), dir=self._uploads))

    def clean_up(self) -> None:
        """Finish the erases that killed replicas began, and delete their uploads."""
        for mark in list(self._root.glob(f"*/{ERASING_FILE}")):
            with self._locked():  # a live replica's erase holds the lock until its mark is gone
                name = urllib.parse.unquote(mark.parent.name)
                if mark.exists() and self._folder(name) == mark.parent:
                    self._erase(name)
        for upload in self._uploads.glob("*"):
            with contextlib.suppress(OSError):
                written = max(path.stat().st_mtime for path in (upload, *upload.iterdir()))
                if time.time() - written > _ABANDONED:
                    shutil.rmtree(upload)

    def _store(self, name: str) -> Store:
        revalidate(self._root)
        revalidate(self._folder(name))
        with self._storage_errors():
            if not (self._folder(name) / FOLDER_FILE).exists():
                raise MissingError(f"this server has no person named {name!r}")
        return self._held(name)

    def _erase(self, name: str) -> tuple[bool, tuple[str, ...]]:
        folder = self._folder(name)
        existed = (folder / FOLDER_FILE).exists()
        left = self._held(name).erase() if folder.is_dir() else ()  # takes may outlive that file
        self._held.cache_clear()
        for upload in self._uploads.glob(f"{_digest(name)}*"):
            shutil.rmtree(upload, ignore_errors=True)
        # The folder's name is personal too. It stays only for files that are not ours.
        if not left:
            shutil.rmtree(folder, ignore_errors=True)
        return existed, left

    def _folder(self, name: str) -> Path:
        # Capitals are escaped too, as some file systems would take "Ana" and "ana" for one.
        escaped = re.sub("[^a-z0-9_-]+", lambda run: f"%{run[0].encode().hex('%').upper()}", name)
        return self._root / (escaped or "%")

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with self._storage_errors(), filelock.FileLock(self._root / _LOCK, timeout=60, mode=0o600):
            yield

    @contextlib.contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = str(error.strerror or error)
            if isinstance(error, PermissionError) and sys.platform != "win32":
                cause += f"; the folder must belong to the server's user, uid {os.geteuid()}"
            raise StorageError(f"cannot keep people in {self._root} (--teach): {cause}") from error


def _listing(folder: Path) -> list[str]:
    return [spell(path.name) for path in folder.iterdir()] if folder.is_dir() else []


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]
