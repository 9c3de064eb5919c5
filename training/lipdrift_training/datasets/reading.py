"""Telling one kind of data set from another, and selecting its rows."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.sources import naming
from lipdrift.words import spell
from lipdrift_training.datasets.alignments import alignment_of, read_alignment
from lipdrift_training.datasets.manifest import column_name, read_manifest
from lipdrift_training.datasets.rows import Row
from lipdrift_training.datasets.series import read_series
from lipdrift_training.datasets.word_folders import read_word_folders

_MANIFEST = "words.csv"
_MOST_LISTED = 8


def read_dataset(data: str | os.PathLike[str], where: Sequence[str] = ()) -> list[Row]:
    """The rows of a data set, in its own order. There is at least one.

    Args:
        data: A folder of word folders, a CSV manifest, a folder that holds a `words.csv`, a `.ts`
            file, or a video with a GRID `.align` file beside it.
        where: Conditions such as `take=1,2,3`, all of which a row must meet.
    """
    data = Path(data)
    with naming(data):
        if (data / _MANIFEST).is_file():
            data /= _MANIFEST
    with naming(data):
        rows = _read(data)
        if not rows:
            raise LipdriftError("the data set lists no takes")
        for condition in where:
            rows = _select(rows, condition)
        return rows


def _read(data: Path) -> list[Row]:
    if data.is_dir():
        return read_word_folders(data)
    if not data.is_file():
        raise LipdriftError("not a regular file" if data.exists() else "no such file or folder")
    if data.suffix.lower() in {".csv", ".tsv", ".txt"}:
        return read_manifest(data)
    if alignment_of(data):
        return read_alignment(data, data.name, {})
    if data.suffix.lower() == ".ts":
        return read_series(data)
    raise LipdriftError("not a data set: give a folder of word folders, a .csv or a .ts file")


def _select(rows: list[Row], condition: str) -> list[Row]:
    name, equals, listed = condition.partition("=")
    name = column_name(name)
    if not (name and equals):
        raise LipdriftError(f"--where {condition!r} is not COLUMN=VALUES, as in take=1,2,3")
    tables = [{"path": row.path, "word": row.word, **row.columns} for row in rows]
    if not any(name in table for table in tables):
        raise LipdriftError(f"--where: no column is named {name!r}, only {_some(list(tables[0]))}")
    # "A" and "a" may be two words, but "Train" and "train" are one split.
    compare = spell if name in ("word", "path") else column_name
    wanted = {compare(value) for value in [listed, *listed.split(",")]}
    cells = [compare(table.get(name, "")) for table in tables]
    if wanted.isdisjoint(cells):
        raise LipdriftError(f"--where {condition!r} leaves no row: {name} is {_some(cells)}")
    if compare(listed) not in cells and (absent := wanted - {compare(listed), "", *cells}):
        logging.getLogger(__name__).warning("--where: no %s is %s", name, _some(sorted(absent)))
    return [row for row, cell in zip(rows, cells, strict=True) if cell in wanted]


def _some(values: list[str]) -> str:
    distinct = list(dict.fromkeys(values))
    more = ", ..." if len(distinct) > _MOST_LISTED else ""
    return ", ".join(map(repr, distinct[:_MOST_LISTED])) + more
