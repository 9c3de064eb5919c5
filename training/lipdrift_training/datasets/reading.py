"""Chooses the reader for a data set, and selects its rows."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.matrices import TABLE_SUFFIXES
from lipdrift.inputs.sources import naming
from lipdrift.inputs.warning import Warn, logged
from lipdrift.language.words import has_control_codes, listed, spell, word_key
from lipdrift_training.datasets.label_files import rows_of_tier
from lipdrift_training.datasets.manifest import column_name, read_manifest
from lipdrift_training.datasets.pairing import read_pair
from lipdrift_training.datasets.rows import Row
from lipdrift_training.datasets.series import read_series, read_series_arrays
from lipdrift_training.datasets.word_folders import read_word_folders

_MANIFEST = "[wW]ords.[cC][sS][vV]"
_STORE_FILES = ("history.jsonl", "folder.json")  # a store has the first, or once had the second


def read_dataset(
    data: str | os.PathLike[str],
    where: Sequence[str] = (),
    *,
    tier: str | None = None,
    warn: Warn | None = None,
) -> list[Row]:
    """The rows of a data set, in its own order. There is at least one.

    Args:
        data: A folder of word folders, a CSV manifest, a folder that holds a `words.csv`, a `.ts`
            or `.npz` file of series, or either one of a recording and the label file beside it.
        where: Conditions such as `take=1,2,3`, all of which a row must meet.
        tier: Which tier holds the words, in label files that have several.
        warn: Receives each warning. Without it, they are logged.
    """
    data, warn = Path(data), warn or logged()
    with naming(data):
        data = next(filter(Path.is_file, sorted(data.glob(_MANIFEST), reverse=True)), data)
    with naming(data):
        rows = _read(data, tier, warn)
        if not rows:
            raise LipdriftError("the data set lists no takes")
        if tier is not None and not any("tier" in row.columns for row in rows):
            raise LipdriftError("it has no tiers: drop --tier")
        for condition in where:
            rows = _select(rows, condition, warn)
        _check_plain_words(rows)
        _check_one_word_each(rows)
        return rows


def _read(data: Path, tier: str | None, warn: Warn) -> list[Row]:
    if data.is_dir():
        return read_word_folders(data, tier, warn)
    if not data.is_file():
        raise LipdriftError("not a regular file" if data.exists() else "no such file or folder")
    if (rows := read_pair(data, tier, warn)) is not None:
        return rows
    if data.suffix.lower() in TABLE_SUFFIXES:
        rows = read_manifest(data, warn)
        if any((data.parent / name).is_file() for name in _STORE_FILES):
            rows = [replace(row, stored=True) for row in rows]
        if tier is not None:
            return rows_of_tier(rows, tier)
        if len(tiers := sorted({row.columns.get("tier", "") for row in rows})) > 1:
            warn(f"{data}: the tiers {listed(tiers)} are all read; choose with --tier")
        return rows
    if data.suffix.lower() == ".ts":
        return read_series(data)
    if data.suffix.lower() == ".npz":
        return read_series_arrays(data)
    raise LipdriftError(
        "not a data set: give a folder of word folders, a .csv or a .ts file, "
        "or a recording with a label file of the same name beside it"
    )


def _check_plain_words(rows: list[Row]) -> None:
    """Refuse a terminal's colours or a wrong encoding's debris. A store keeps the words it has."""
    for row in rows:
        if not row.stored and has_control_codes(row.word):
            raise LipdriftError(
                f"{row.place or row.path}: {row.word!r:.80} holds a control code: type it again"
            )


def _check_one_word_each(rows: list[Row]) -> None:
    words: dict[str, str] = {}
    for row in (row for row in rows if row.end is None):
        other = words.setdefault(row.path, row.word)
        if other != row.word and word_key(other) != word_key(row.word):
            raise LipdriftError(
                f"{row.path} is both {other!r} and {row.word!r} up to its end: "
                "give each word its times, in columns named `start` and `end`"
            )


def _select(rows: list[Row], condition: str, warn: Warn) -> list[Row]:
    name, equals, values = condition.partition("=")
    name = column_name(name)
    if not (name and equals):
        raise LipdriftError(f"--where {condition!r} is not COLUMN=VALUES, as in take=1,2,3")
    tables = [{"path": row.path, "word": row.word, **row.columns} for row in rows]
    if not any(name in table for table in tables):
        raise LipdriftError(f"--where: no column is named {name!r}, only {listed(tables[0])}")
    compare = {"word": word_key, "path": spell}.get(name, column_name)
    wanted = {compare(value) for value in [values, *values.split(",")]}
    cells = [compare(table.get(name, "")) for table in tables]
    if wanted.isdisjoint(cells):
        raise LipdriftError(f"--where {condition!r} leaves no row: {name} is {listed(cells)}")
    if compare(values) not in cells and (absent := wanted - {compare(values), "", *cells}):
        warn(f"--where: no {name} is {listed(sorted(absent))}")
    return [row for row, cell in zip(rows, cells, strict=True) if cell in wanted]
