"""Reading a folder of format 1, in which `words.csv` and `folder.json` were the only state.

A later folder that has lost its history is read in the same way. The bank of such a folder has no
report beside it, so it counts as stale and is trained again.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lipdrift.files.atomic import write_atomically
from lipdrift.language.words import spell
from lipdrift.teaching.errors import StorageError
from lipdrift_training.datasets.rows import Row
from lipdrift_training.store.layout import Layout
from lipdrift_training.store.manifest import edits, read_rows
from lipdrift_training.store.state import State, WordRecord, new_id


def begin_history(layout: Layout, metadata: dict[str, Any]) -> None:
    """Write a first entry with all that the folder holds, if it holds anything."""
    state = _read_state(layout, metadata)
    if state == State():
        return
    if metadata.get("format") == 1:
        for path, copy in layout.format_1_copies.items():
            if path.exists() and not copy.exists():
                write_atomically(copy, path.read_bytes(), private=True)
    start = layout.history.next_entry("start", description="read words.csv", set=state.to_json())
    layout.history.rewrite([start])


def _read_state(layout: Layout, metadata: dict[str, Any]) -> State:
    """Read the folder. The takes that only its undo could have brought back go in the bin."""
    root, manifest = layout.root, layout.manifest
    rows = read_rows(manifest) if manifest.exists() else []
    try:
        earlier = [_row(root, r) for r in metadata.get("before", []) + metadata.get("learned", [])]
        planned = {spell(text) for text in metadata.get("planned", [])}
        spoken = {spell(word): spell(text) for word, text in metadata.get("spoken", {}).items()}
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise StorageError(f"{layout.metadata_file} is damaged: put back a copy of it") from error
    paths = {row.path for row in rows}
    binned = {r.path: r for r in earlier if r.path not in paths and (root / r.path).exists()}
    state = edits(State(), [*rows, *binned.values()])
    for key, take in state.takes.items():
        state.takes[key] = replace(take, removed=take.path in binned)
    texts = state.taught() | planned
    for key, word in state.words.items():
        state.words[key] = replace(word, removed=word.text not in texts)
    for text in sorted(texts - set(state.word_ids())):
        state.words[new_id()] = WordRecord(text)
    return replace(state, spoken=spoken)


def _row(root: Path, cells: dict[str, str]) -> Row:
    columns = {name.lower(): cell for name, cell in cells.items()}
    path, word = columns.pop("path"), spell(columns.pop("word"))
    edges = (columns.pop(edge).replace(",", ".") for edge in ("start", "end"))
    start, end = (float(cell) if cell else None for cell in edges)
    return Row(path, word, root / path, start, end, columns=columns)
