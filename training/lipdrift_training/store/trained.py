"""The bank, and the report beside it, which says what takes it was trained on and how well it did.

The report holds a digest of the takes and one of the bank. So a bank is stale exactly when either
differs from what is there, and no kill can leave a stale bank that passes for a fresh one.
"""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, write_atomically
from lipdrift.language.words import BACKGROUND
from lipdrift.teaching import Report
from lipdrift.teaching.errors import StateError
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_training.datasets.rows import Row

if TYPE_CHECKING:
    from lipdrift.bank import Bank


class _Failure(NamedTuple):
    takes: str
    cause: str
    time: float


_RETRY_AFTER = 600  # seconds: a full disk may have room by then, and a bad take costs little


class Trained:
    """The two files, and why they could not be renewed. The caller holds the folder's lock."""

    def __init__(self, root: Path) -> None:
        self.bank = root / BANK_FILE
        self._report = root / f"{BANK_FILE}.json"
        self._failure = root / ".failure"
        self.files = self.bank, self._report, self._failure
        self._unwritten: _Failure | None = None  # the disk may be what failed

    def read(self) -> tuple[Report | None, str]:
        """The bank's report and the digest of its takes, if both files are whole and agree."""
        try:
            record = json.loads(self._report.read_bytes())
            if record["bank"] != digest(self.bank.read_bytes()):
                return None, ""
            fields = record["report"]
            fields |= {name: tuple(cell) for name, cell in fields.items() if isinstance(cell, list)}
            fields["look_alikes"] = tuple(map(tuple, fields["look_alikes"]))
            return Report(**fields), record["takes"]
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None, ""

    def failure(self, takes: str) -> tuple[str, bool]:
        """Why training on these takes failed, if it did, and whether a retry is too soon."""
        last = self._unwritten
        with suppress(OSError, ValueError, TypeError):
            last = _Failure(*json.loads(self._failure.read_bytes()))
        if not last or last.takes != takes:
            return "", False
        return last.cause, abs(time.time() - last.time) < _RETRY_AFTER

    def fail(self, takes: str, cause: str) -> None:
        """Note a failure, so that no program repeats the training in a loop."""
        self._unwritten = _Failure(takes, cause, time.time())
        with suppress(LipdriftError):
            write_atomically(self._failure, json.dumps(self._unwritten).encode(), private=True)

    def write(self, bank: "Bank", report: Report, takes: str, private_folder: Path) -> None:
        """Replace both files. The bank passes through a folder where nobody else can open it."""
        from lipdrift.bank.file import save_bank

        save_bank(bank, staged := private_folder / BANK_FILE)
        make_private(staged)
        staged.replace(self.bank)
        self._describe(report, takes)
        self._failure.unlink(missing_ok=True)
        self._unwritten = None

    def adopt(self, report: Report, takes: str) -> None:
        """Write a report for the bank that is there, unless that cannot be read."""
        from lipdrift.bank.file import load_bank

        with suppress(LipdriftError):
            bank = load_bank(self.bank)
            self._describe(replace(report, words=bank.words, caveat=bank.caveat), takes)

    def remove(self) -> None:
        """Delete the files."""
        for path in self.files:
            path.unlink(missing_ok=True)

    def _describe(self, report: Report, takes: str) -> None:
        record = {"takes": takes, "bank": digest(self.bank.read_bytes()), "report": asdict(report)}
        text = json.dumps(record, ensure_ascii=False, indent=1)
        write_atomically(self._report, f"{text}\n".encode(), private=True)


def learn(rows: Sequence[Row]) -> tuple["Bank", Report]:
    """Train on the rows that can be read."""
    from lipdrift_training.datasets import Unreadable, load_takes
    from lipdrift_training.training import train

    loaded = load_takes(rows)
    takes = [take for take in loaded if not isinstance(take, Unreadable)]
    faults = [f"{t.row.path}: {t.reason}" for t in loaded if isinstance(t, Unreadable)]
    count = sum(take.word != BACKGROUND for take in takes)
    if not count:
        raise StateError(f"no take of a word can be read. The first is {faults[0]}")
    try:
        training = train(takes, words=sorted({take.word for take in takes} - {BACKGROUND}))
    except LipdriftError as error:
        raise StateError(f"cannot train on these takes: {error}") from error
    return training.bank, Report(
        training.bank.words,
        count,
        training.accuracy,
        training.held_out,
        training.caveat,
        training.look_alikes,
        tuple(faults),
        training.bank.heard,
        training.warnings,
    )


def digest(content: bytes) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()
