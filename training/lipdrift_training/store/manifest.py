"""`words.csv`: writing it from a state, and finding what somebody has changed in a copy."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND, escape_cell
from lipdrift.teaching.checks import check_word
from lipdrift.teaching.errors import DuplicateError, StorageError
from lipdrift_training.datasets.manifest import read_manifest
from lipdrift_training.datasets.rows import Row
from lipdrift_training.store.plans import check_room, label_name, start_word
from lipdrift_training.store.state import State, TakeRecord, WordRecord, new_id

COLUMNS = ("path", "word", "start", "end", "sitting", "origin", "recorded")

_OWN_TAKE = re.compile(r"takes/([0-9a-f]{32})\.take")


def render(state: State) -> bytes:
    """The manifest of the present takes, which is safe to open in a spreadsheet."""
    text = io.StringIO()
    added = [name for name, shown in state.columns.items() if shown]
    writer = csv.DictWriter(text, [*COLUMNS, *added], extrasaction="ignore")
    writer.writerow({name: escape_cell(name) for name in writer.fieldnames})
    for take in state.present().values():
        texts = {**take.columns, "path": take.path, "word": state.text_of(take)}
        cells = {name: escape_cell(cell) for name, cell in texts.items()}
        writer.writerow({**cells, "start": take.start, "end": take.end})
    return text.getvalue().encode()


def read_rows(manifest: Path) -> list[Row]:
    """The rows, as `train` and `evaluate` read them."""
    try:
        return read_manifest(manifest)
    except LipdriftError as error:
        raise StorageError(f"{manifest}: {error}") from error


def is_edited(state: State, manifest: Path) -> bool:
    """Whether a manifest says anything else than the state, in whatever form it was saved."""
    try:
        return edits(state, read_rows(manifest)) != State()
    except StorageError:
        return True


def read_edits(state: State, edited: Path) -> State:
    """The patch that an edited manifest asks for, checked against a store's limits."""
    if not edited.exists():
        return State()
    patch = edits(state, read_rows(edited))
    for key, word in patch.words.items():
        others = state.patched(patch)
        del others.words[key]
        if twin := others.find_word(check_word(word.text)):
            raise DuplicateError(f"“{word.text}” is the same word as “{others.words[twin].text}”")
    check_room(state, patch)
    return patch


def edits(state: State, rows: Sequence[Row]) -> State:
    """The patch after which the present takes are these rows. Their order means nothing."""
    keys = _match(state, rows)
    patch = _renames(state, dict(zip(keys, rows, strict=True)))
    ids = {**state.patched(patch).word_ids(), BACKGROUND: BACKGROUND}
    names: dict[str, bool] = {}
    for key, row in zip(keys, rows, strict=True):
        if row.word not in ids:
            ids[row.word] = start_word(state, patch, row.word)
        cells = {**row.columns, **({} if row.context else {"context": "no"})}
        # pandas writes 1.0 for 1 in a column that has an empty cell.
        cells["sitting"] = re.sub(r"^(\d+)[.,]0+$", r"\1", cells.get("sitting", ""))
        names |= {name: True for name in cells if name not in COLUMNS}
        filled = {name: cell for name, cell in cells.items() if cell}
        record = TakeRecord(row.path, ids[row.word], row.start, row.end, filled)
        if record != state.takes.get(key):
            patch.takes[key] = record
    kept = set(keys)
    for key, take in state.present().items():
        if key not in kept:
            patch.takes[key] = replace(take, removed=True)
    # Rows say neither that an empty manifest has a column, nor that `context` is there but empty.
    gone = {name: False for name in state.columns if rows and name != "context"}
    wanted = gone | names
    patch.columns = {n: shown for n, shown in wanted.items() if shown != state.columns.get(n)}
    return patch


def describe(state: State, patch: State) -> list[str]:
    """A line for each thing that a patch of `edits` would change."""
    after, present, lines = state.patched(patch), state.present(), []
    for key, word in patch.words.items():
        renamed = key in state.word_ids().values()
        old = f"rename “{state.words[key].text}” to" if renamed else "add the word"
        lines.append(f"{old} “{word.text}”")
    for key, take in patch.takes.items():
        label = label_name(after.text_of(take))
        if take.removed:
            lines.append(f"put take {key} of {label} in the bin")
        elif key not in present:
            lines.append(f"add {take.path} as a take of {label}")
        elif take.word != present[key].word:
            lines.append(
                f"move take {key} from {label_name(state.text_of(present[key]))} to {label}"
            )
        else:
            lines.append(f"change the times or other cells of take {key} of {label}")
    columns = patch.columns.items()
    return lines + [f"{'add' if shown else 'drop'} the column {name!r}" for name, shown in columns]


def _match(state: State, rows: Sequence[Row]) -> list[str]:
    """The id of each row's take. Rows may share a file, so unchanged spans are matched first."""
    free: defaultdict[str, dict[str, TakeRecord]] = defaultdict(dict)
    for key, take in sorted(state.takes.items(), key=lambda item: item[1].removed):
        free[take.path][key] = take
    keys = [""] * len(rows)
    for exact in (True, False):
        for place, row in enumerate(rows):
            if not keys[place]:
                span, takes = (row.start, row.end), free[row.path]
                fits = (
                    k for k, take in takes.items() if not exact or (take.start, take.end) == span
                )
                keys[place] = next(fits, "")
                takes.pop(keys[place], None)
    used = set(state.takes)
    for place, row in enumerate(rows):
        if not keys[place]:
            own = _OWN_TAKE.fullmatch(row.path)
            keys[place] = own[1] if own and own[1] not in used else new_id()
            used.add(keys[place])
    return keys


def _renames(state: State, rows: dict[str, Row]) -> State:
    """A word is renamed if its text has gone, and all its rows have the same new text."""
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for key, take in state.present().items():
        if key in rows and take.word != BACKGROUND:
            texts[take.word].add(rows[key].word)
    patch, taken = State(), {*state.word_ids(), BACKGROUND}
    labels = {row.word for row in rows.values()}
    for key, (new, *others) in texts.items():
        old = state.words[key].text
        if not others and old not in labels and new not in taken:
            taken.add(new)
            patch.words[key] = WordRecord(new)
            patch.spoken |= {old: "", new: state.spoken.get(old, "")}
    return patch
