"""The files of a store's bank: the bank itself, its report, and the last failure to train it.

The report holds a digest of the takes and one of the bank. So a bank is stale exactly when either
differs from what is there, and no kill can leave a stale bank that passes for a fresh one.
"""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, write_atomically
from lipdrift.teaching import Report
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_training.store.state import digest

if TYPE_CHECKING:
    from lipdrift.bank import Bank


class TrainingFailure(NamedTuple):
    """The digest of the takes on which training failed, the cause, and when it happened."""

    takes: str = ""
    cause: str = ""
    time: float = 0.0


class TrainedBank:
    """Reads and writes those files. The caller holds the folder's lock."""

    def __init__(self, root: Path) -> None:
        self.bank = root / BANK_FILE
        self._report = root / f"{BANK_FILE}.json"
        self._failure = root / ".failure"
        self.files = self.bank, self._report, self._failure
        self._last_failure = TrainingFailure()  # kept here too, as the disk may be what failed

    def read(self) -> tuple[Report | None, str]:
        """The bank's report and the digest of its takes, if both files are whole and agree."""
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            record = json.loads(self._report.read_bytes())
            if record["bank"] == digest(self.bank.read_bytes()):
                fields = {
                    name: _with_tuples(value) for name, value in dict(record["report"]).items()
                }
                return Report(**fields), record["takes"]
        return None, ""

    def write(self, bank: "Bank", report: Report, takes: str, private_folder: Path) -> None:
        """Replace the bank and its report. The bank is first saved where others cannot open it."""
        from lipdrift.bank.file import save_bank

        save_bank(bank, staged := private_folder / BANK_FILE)
        make_private(staged)
        staged.replace(self.bank)
        record = {"takes": takes, "bank": digest(self.bank.read_bytes()), "report": asdict(report)}
        text = json.dumps(record, ensure_ascii=False, indent=1)
        write_atomically(self._report, f"{text}\n".encode(), private=True)
        self._failure.unlink(missing_ok=True)
        self._last_failure = TrainingFailure()

    def read_failure(self) -> TrainingFailure:
        """The last failure, which is blank if there has been none since the bank was written."""
        with suppress(OSError, ValueError, TypeError):
            return TrainingFailure(*json.loads(self._failure.read_bytes()))
        return self._last_failure

    def write_failure(self, takes: str, cause: str) -> None:
        """Note a failure, so that no program repeats the training in a loop."""
        self._last_failure = TrainingFailure(takes, cause, time.time())
        with suppress(LipdriftError):
            write_atomically(self._failure, json.dumps(self._last_failure).encode(), private=True)

    def remove(self) -> None:
        """Delete the files."""
        for path in self.files:
            path.unlink(missing_ok=True)


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
