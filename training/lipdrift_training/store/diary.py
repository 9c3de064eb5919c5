"""The diary's folder: a file of JSON lines for each hour, and a `.take` for each missed attempt.

Every name begins with its hour, so forgetting is deleting files, and needs no free space.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lipdrift.files.atomic import make_private, private_folder
from lipdrift.inputs import read_measurements, save_measurements
from lipdrift.teaching import DiaryEntry, NewTake, limits
from lipdrift.teaching.errors import MissingError
from lipdrift_training.store.state import new_id

_HOUR = "%Y%m%d%H"


class Diary:
    """The files. The caller holds the store's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, entry: DiaryEntry, attempt: NewTake | None) -> None:
        """Add an entry that has been checked. A time in the future does not make it last longer."""
        hour = min(datetime.fromisoformat(entry.time), datetime.now(UTC)).astimezone(UTC)
        entry = replace(entry, id=f"{hour:{_HOUR}}-{new_id()[:8]}")
        private_folder(self.folder)
        if attempt:
            save_measurements(self._attempt(entry), attempt.recording)
            make_private(self._attempt(entry))
        line = json.dumps({"entry": asdict(entry), "span": attempt and attempt[1:]})
        log = self.folder / f"{hour:{_HOUR}}.jsonl"
        log.touch(0o600)
        with log.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")  # the break comes first, in case a kill cut the last line short

    def entries(self) -> tuple[DiaryEntry, ...]:
        """From the oldest on."""
        kept = set(self.folder.glob("*.take"))
        found = [
            replace(entry, has_attempt=self._attempt(entry) in kept)
            for log in sorted(self.folder.glob("*.jsonl"))
            for entry, _ in _lines(log)
        ]
        return tuple(sorted(found, key=lambda entry: datetime.fromisoformat(entry.time)))

    def attempt(self, entry_id: str) -> NewTake:
        """The attempt of an entry."""
        for log in self.folder.glob("*.jsonl"):
            for entry, span in _lines(log) if entry_id.startswith(log.stem) else ():
                if entry.id == entry_id and self._attempt(entry).exists():
                    return NewTake(read_measurements(self._attempt(entry)), *span)
        raise MissingError(f"the diary holds no attempt {entry_id!r:.80}")

    def forget(self, days: int) -> None:
        """Delete every hour that began more than `days` ago. At 0, delete the diary."""
        if not days:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder)
            return
        for file in self.older_than(days):
            file.unlink()

    def older_than(self, days: int) -> list[Path]:
        """The files of every hour that began more than `days` ago."""
        last = f"{datetime.now(UTC) - timedelta(days=days):{_HOUR}}"
        return [file for file in self.folder.glob("[0-9]*") if file.name[: len(last)] <= last]

    def trim(self) -> None:
        """Keep within the limit on bytes. The oldest attempts go first, then the oldest hours."""
        sizes = {file: file.stat() for file in self.folder.glob("[0-9]*")}
        excess = sum(status.st_size for status in sizes.values()) - limits.DIARY_BYTES
        for file in sorted(sizes, key=lambda f: (f.suffix != ".take", sizes[f].st_mtime_ns)):
            if excess <= 0:
                break
            file.unlink()
            excess -= sizes[file].st_size

    def _attempt(self, entry: DiaryEntry) -> Path:
        return self.folder / f"{entry.id}.take"


def _lines(log: Path) -> list[tuple[DiaryEntry, list[float]]]:
    """Each whole line's entry, and its attempt's span."""
    lines = []
    for line in log.read_bytes().splitlines():
        with suppress(ValueError, LookupError, TypeError):
            record = json.loads(line)
            lines.append((DiaryEntry(**record["entry"]), record["span"]))
    return lines
