"""Finds the file of a named bank: first in `--bank`, and then among the people of `--teach`."""

import contextlib
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

import grpc

from lipdrift_server.refusal import Refusal

DEFAULT = "default"
"""The name of the bank that a stream gets if it names none, and of a server's only bank."""

Stamp: TypeAlias = tuple[int, int, int, int]


def bank_name(asked: str) -> str:
    """A bank's name in its normal form."""
    return unicodedata.normalize("NFC", asked) or DEFAULT


class TaughtPeople(Protocol):
    """What serving needs to know about the people of `--teach`."""

    def bank_file(self, name: str, /) -> Path | None:
        """Where a person's bank is or will be, or None if there is no such person."""

    def identity(self, name: str, /) -> bytes | None:
        """A value that changes when a person is erased, even if another then takes the name."""


@dataclass(frozen=True)
class BankLocation:
    """A bank's file as it was at one moment.

    Attributes:
        file: None for the bundled bank.
        stamp: Changes when the file is written or replaced, or a link on its path is swapped.
            None if there is no file.
        person: The identity of the person whose bank it is, if it is a person's.
    """

    file: Path | None
    stamp: Stamp | None
    person: bytes | None = None


class BankFiles:
    """A bank file or a folder of them, and the people. Its methods wait for the disk.

    Args:
        path: The file or folder; None for the bundled bank.
    """

    def __init__(self, path: Path | None, people: TaughtPeople | None) -> None:
        self._path, self._people = path, people
        self._folder = path if path and path.is_dir() else None

    def is_permanent(self, name: str) -> bool:
        """Whether this is the one bank of `--bank`, which is served even if its file goes."""
        return name == DEFAULT and not self._folder

    def locate_public(self, name: str) -> BankLocation | None:
        """The file of a bank of `--bank`, or None if the name has none there."""
        if self.is_permanent(name):
            return BankLocation(self._path, _stamp(self._path) if self._path else None)
        if self._folder:
            file = self._folder / f"{name}.bank"
            if file.name == f"{name}.bank" and (stamp := _stamp(file)):
                return BankLocation(file, stamp)
        return None

    def locate(self, name: str) -> BankLocation | None:
        """The file of a bank, or None if the name has none."""
        if location := self.locate_public(name):
            return location
        if self._people and (person := self._people.identity(name)):
            taught = self._people.bank_file(name)
            if taught and (stamp := _stamp(taught)):
                return BankLocation(taught, stamp, person)
        return None

    def identity(self, name: str) -> bytes | None:
        """The identity of the person who has this name now."""
        return self._people.identity(name) if self._people else None

    def explain_absence(self, name: str) -> Refusal:
        """The refusal of a name that has no file."""
        if self.identity(name):
            remedy = "that person has none yet, so add takes and train"
        elif not (self._folder or self._people):
            remedy = "it holds a single bank, so name none"
        else:
            remedy = "name one" if name == DEFAULT else "check the name"
        message = f"this server has no bank named {name!r}: {remedy}"
        return Refusal(grpc.StatusCode.NOT_FOUND, message)


def revalidate(path: Path) -> None:
    """Make NFS ask its server about a file or folder, as it does whenever one is opened.

    Otherwise it answers `stat` from a cache, which may be a minute behind another replica's write.
    """
    with contextlib.suppress(OSError, ValueError):
        os.close(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)))


def _stamp(file: Path) -> Stamp | None:
    revalidate(file.parent)
    revalidate(file)
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size, status.st_mode
