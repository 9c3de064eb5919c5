"""The personal folder's two lists, `words.csv` and `folder.json`. Later releases must read them."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, TypeAlias

from lipdrift.atomic import write_atomically
from lipdrift.errors import LipdriftError
from lipdrift.words import BACKGROUND, spell

FORMAT = 1
COLUMNS = ("path", "word", "start", "end", "sitting", "origin", "recorded")
SITTING_BREAK = timedelta(hours=1)

Origin: TypeAlias = Literal["prompt", "correction", "rest", "talk"]
Row: TypeAlias = dict[str, str]


@dataclass
class Notes:
    """What `folder.json` holds.

    Attributes:
        planned: Words that have no take yet.
        spoken: What to say aloud for a word, where that is not the word itself.
        learned: The manifest's rows when the bank was trained.
        before: The same for the training before that, to which undo returns.
        undone: Whether the last training was itself an undo.
        report: How well the bank did.
    """

    planned: list[str] = field(default_factory=list)
    spoken: dict[str, str] = field(default_factory=dict)
    learned: list[Row] = field(default_factory=list)
    before: list[Row] = field(default_factory=list)
    undone: bool = False
    report: dict[str, Any] | None = None


@dataclass
class Contents:
    """The manifest's rows and the notes beside them."""

    rows: list[Row]
    notes: Notes

    @property
    def taught(self) -> set[str]:
        """The words that have a take."""
        return {row["word"] for row in self.rows} - {BACKGROUND}

    @property
    def words(self) -> set[str]:
        """Every word, with takes or without."""
        return self.taught | set(self.notes.planned)

    @property
    def paths(self) -> set[str]:
        """The takes that are in use, or that an undo would bring back."""
        return {row["path"] for row in self.rows + self.notes.learned + self.notes.before}

    def sitting_is_over(self) -> bool:
        """Whether a take made now would follow a long break."""
        times = [datetime.fromisoformat(row["recorded"]) for row in self.rows if row["recorded"]]
        return not times or datetime.now(UTC) - max(times).astimezone(UTC) > SITTING_BREAK


def read_rows(manifest: Path) -> list[Row]:
    """The manifest's rows, with any columns that the user has added."""
    if not manifest.exists():
        return []
    try:
        with manifest.open(encoding="utf-8-sig", newline="") as file:
            rows = [dict.fromkeys(COLUMNS, "") | row for row in csv.DictReader(file, restval="")]
        for row in rows:
            row["word"] = spell(row["word"])
            if None in row or not (row["path"] and row["word"]):
                raise ValueError("a row lacks a path or a word, or has more cells than the header")
            if row["recorded"]:
                datetime.fromisoformat(row["recorded"])
    except (OSError, ValueError, csv.Error) as error:
        raise LipdriftError(f"cannot read {manifest}: {error}") from error
    return rows


def write_rows(manifest: Path, rows: list[Row]) -> None:
    """Replace the manifest."""
    text = io.StringIO()
    columns = dict.fromkeys([*COLUMNS, *(column for row in rows for column in row)])
    writer = csv.DictWriter(text, list(columns))
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(manifest, text.getvalue().encode())


def read_notes(path: Path) -> Notes:
    """The notes, which are empty until there is a file."""
    if not path.exists():
        return Notes()
    try:
        fields = json.loads(path.read_bytes())
        version = fields.pop("format")
        if version <= FORMAT:
            return Notes(**fields)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise LipdriftError(f"cannot read {path}: {error}") from error
    raise LipdriftError(f"{path} is from a newer lipdrift: upgrade to read it")


def write_notes(path: Path, notes: Notes) -> None:
    """Replace the notes."""
    text = json.dumps({"format": FORMAT, **asdict(notes)}, ensure_ascii=False, indent=1)
    write_atomically(path, f"{text}\n".encode())
