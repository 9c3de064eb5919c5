"""Reading a folder of format 1, in which `words.csv` and `folder.json` were the only state.

A later folder that has lost its history is read in the same way.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from lipdrift.language.words import BACKGROUND, spell
from lipdrift.teaching import Report
from lipdrift.teaching.errors import StorageError
from lipdrift_training.datasets.rows import Row
from lipdrift_training.store.manifest import edits, read_rows
from lipdrift_training.store.state import State, WordRecord, new_id


class Migrated(NamedTuple):
    """A folder's state, the report of its bank, and whether that bank knows the present takes."""

    state: State
    report: Report | None
    fresh: bool


def migrate(root: Path, notes: dict[str, Any]) -> Migrated:
    """Read the folder. The takes that only its undo could have brought back go in the bin."""
    manifest = root / "words.csv"
    rows = read_rows(manifest) if manifest.exists() else []
    try:
        return _migrate(root, rows, notes)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise StorageError(f"{root / 'folder.json'} is damaged: put back a copy of it") from error


def _migrate(root: Path, rows: list[Row], notes: dict[str, Any]) -> Migrated:
    learned = [_row(root, cells) for cells in notes.get("learned", [])]
    before = [_row(root, cells) for cells in notes.get("before", [])]
    paths = {row.path for row in rows}
    earlier = {row.path: row for row in before + learned if row.path not in paths}
    state = edits(
        State(), [*rows, *(row for path, row in earlier.items() if (root / path).exists())]
    )
    for key, take in state.takes.items():
        state.takes[key] = replace(take, removed=take.path in earlier)
    texts = state.taught() | {spell(text) for text in notes.get("planned", [])}
    for key, word in state.words.items():
        state.words[key] = replace(word, removed=word.text not in texts)
    for text in sorted(texts - set(state.word_ids())):
        state.words[new_id()] = WordRecord(text)
    state.spoken = {spell(word): spell(text) for word, text in notes.get("spoken", {}).items()}

    found = notes.get("report")
    if not found:
        return Migrated(state, None, fresh=False)
    report = Report(
        tuple(sorted({row.word for row in learned} - {BACKGROUND})),
        int(found["takes"]),
        found["accuracy"],
        look_alikes=tuple(map(tuple, found["look_alikes"])),
    )
    fresh = not found["unreadable"] and _labels(rows) == _labels(learned)
    return Migrated(state, report, fresh)


def _row(root: Path, cells: dict[str, str]) -> Row:
    columns = {name.lower(): cell for name, cell in cells.items()}
    path, word = columns.pop("path"), spell(columns.pop("word"))
    edges = (columns.pop(edge).replace(",", ".") for edge in ("start", "end"))
    start, end = (float(cell) if cell else None for cell in edges)
    return Row(path, word, root / path, start, end, columns=columns)


def _labels(rows: list[Row]) -> list[tuple[object, ...]]:
    return [(row.path, row.word, row.start, row.end, row.columns.get("sitting")) for row in rows]
