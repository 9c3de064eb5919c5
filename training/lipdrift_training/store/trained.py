"""The bank, and the report beside it, which says what takes it was trained on and how well it did.

The report holds a digest of the takes and one of the bank. So a bank is stale exactly when either
differs from what is there, and no kill can leave a stale bank that passes for a fresh one.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lipdrift.atomic import write_atomically
from lipdrift.errors import LipdriftError
from lipdrift.teaching import Report
from lipdrift.teaching.errors import StateError
from lipdrift.teaching.operations import BANK_FILE
from lipdrift.words import BACKGROUND
from lipdrift_training.datasets.rows import Row

if TYPE_CHECKING:
    from lipdrift.bank import Bank


class Trained:
    """The two files. The caller holds the folder's lock."""

    def __init__(self, root: Path) -> None:
        self.bank = root / BANK_FILE
        self._report = root / f"{BANK_FILE}.json"

    def read(self) -> tuple[Report | None, str]:
        """The bank's report and the digest of its takes, if both files are whole and agree."""
        try:
            record = json.loads(self._report.read_bytes())
            if record["bank"] != digest(self.bank.read_bytes()):
                return None, ""
            fields = record["report"]
            fields |= {name: tuple(fields[name]) for name in ("words", "unreadable")}
            fields["look_alikes"] = tuple(map(tuple, fields["look_alikes"]))
            return Report(**fields), record["takes"]
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None, ""

    def write(self, bank: "Bank", report: Report, takes: str) -> None:
        """Replace both files."""
        from lipdrift.bank.file import save_bank

        save_bank(bank, self.bank)
        self._describe(report, takes)

    def adopt(self, report: Report, takes: str) -> None:
        """Write a report for the bank that is there, unless that cannot be read."""
        from lipdrift.bank.file import load_bank

        with suppress(LipdriftError):
            bank = load_bank(self.bank)
            self._describe(replace(report, words=bank.words, caveat=bank.caveat), takes)

    def remove(self) -> None:
        """Delete both files."""
        for path in (self.bank, self._report):
            path.unlink(missing_ok=True)

    def _describe(self, report: Report, takes: str) -> None:
        record = {"takes": takes, "bank": digest(self.bank.read_bytes()), "report": asdict(report)}
        text = json.dumps(record, ensure_ascii=False, indent=1)
        write_atomically(self._report, f"{text}\n".encode())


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
        training = train(takes)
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
    )


def digest(content: bytes) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()
