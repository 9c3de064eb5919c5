"""The CSV manifest: a row for each take, with `path`, `word` and any other columns."""

import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import check_limit
from lipdrift.inputs.sources import naming
from lipdrift.inputs.tables import DELIMITERS, filled_rows, plain_name, read_text, top_rows
from lipdrift.inputs.warning import Warn, ignore
from lipdrift.language.words import listed, spell, unescape_cell
from lipdrift_training.datasets.rows import MAX_CELLS, MAX_ROWS, Row, without_points
from lipdrift_training.datasets.spans import SpanColumns, span_role

WORD_NAMES = ("word", "words", "label", "text", "annotation")
"""What a table of one recording's labels may call its words."""

_YES = {"", "yes", "y", "true", "1"}
_NO = {"no", "n", "false", "0"}
_NO_TIMES = {"speaker", "sitting", "split", "take", "confidence"}
_NAMES_A_TIME = re.compile(
    r"\b(start|beg(in)?|end|stop|onset|offset|duration|len(gth)?|time(stamp|code)?|span|interval"
    r"|frames?|ms|secs?|seconds)\b|^(t ?\d?|in|out|from|to|st|et)$"
)
_LOOKS_A_TIME = re.compile(r"(\d+[.,]\d+|(\d+:)+\d\d([.,]\d+)?)( ?[-\u2013] ?[\d:.,]+)?")


class Header(NamedTuple):
    """The row that names a manifest's columns, and the delimiter that divides it."""

    number: int
    cells: list[str]
    delimiter: str


def column_name(text: str) -> str:
    """A column's name as it is compared: in lower case, with its spaces normalised."""
    return spell(text).lower()


def find_header(text: str, *, of_one_recording: bool = False) -> Header | None:
    """The first row that names `path` and `word` or, for one recording, a word and a start."""

    def fits(header: Header) -> bool:
        names = set(map(column_name, header.cells))
        timed = not names.isdisjoint(WORD_NAMES) and "start" in map(span_role, header.cells)
        return {"path", "word"} <= names or (of_one_recording and timed)

    rows = (Header(*row, mark) for mark in DELIMITERS for row in top_rows(text, mark))
    return min(filter(fits, rows), key=lambda header: header.number, default=None)


def read_manifest(manifest: Path, warn: Warn = ignore) -> list[Row]:
    """The rows of a manifest. A fault is reported with its row's number."""
    rows = read_rows(manifest, warn)
    paths = list(dict.fromkeys(row.path for row in rows))
    files = dict(zip(paths, _locate_all(manifest.absolute().parent, paths), strict=True))
    return [replace(row, source=files[row.path]) for row in rows]


def read_rows(table: Path, warn: Warn, recording: str = "") -> list[Row]:
    """Rows whose files are not located yet. With `recording`, the table needs no `path`."""
    text = read_text(table)
    if not (header := find_header(text, of_one_recording=bool(recording))):
        raise LipdriftError("no row at the top names the columns `path` and `word`: add a header")
    names = list(map(column_name, header.cells))
    if twice := [name for name, uses in Counter(names).items() if name and uses > 1]:
        raise LipdriftError(f"row {header.number}: two columns are named {twice[0]!r}")
    count = text.count("\n")
    check_limit(count, MAX_ROWS, "rows", "split the manifest")
    check_limit(count * len(names), MAX_CELLS, "cells", "remove unused columns")
    spans = SpanColumns(dict(zip(names, header.cells, strict=True)))
    word_name = next(name for name in WORD_NAMES if name in names)
    rows = []
    for number, cells in filled_rows(text, header.delimiter):
        # Manifests that were joined end to end repeat their header.
        again = column_name(cells[0]) == names[0] and list(map(column_name, cells)) == names
        if number <= header.number or again:
            continue
        with naming(f"row {number}"):
            columns = _by_name(names, cells)
            path, word = columns.pop("path", recording), columns.pop(word_name)
            if recording and not word:
                continue  # a pause
            if re.search(r"[\0\n]", path + word):
                raise LipdriftError("the path or word holds a line break or NUL: check its quotes")
            if not (path and word):
                raise LipdriftError(f"the {'word' if path else 'path'} is empty")
            start, end = spans.take(columns)
            context = _yes_or_no(columns.pop("context", ""))
        place = f"{table.name} row {number}"
        rows.append(Row(path, spell(word), table, start, end, context, columns, place))
    if rows and not spans.complete and (unread := _perhaps_times(rows)):
        warn(f"{table}: {listed(unread)} is not read as a time; name a span `start` and `end`")
    return without_points(rows, warn)


def _by_name(header: list[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise LipdriftError(
            f"{len(cells)} cells under {len(header)} columns: quote a cell that holds the delimiter"
        )
    pairs = itertools.zip_longest(header, map(unescape_cell, cells), fillvalue="")
    return {name: cell for name, cell in pairs if name}


def _yes_or_no(cell: str) -> bool:
    if cell.lower() not in _YES | _NO:
        raise LipdriftError(f"context is {cell[:40]!r}: write yes or no")
    return cell.lower() in _YES


def _perhaps_times(rows: Sequence[Row]) -> list[str]:
    """The other columns whose names or cells suggest times."""
    return [
        name
        for name in filter(lambda name: name not in _NO_TIMES, rows[0].columns)
        if _NAMES_A_TIME.search(plain_name(name))
        or any(_LOOKS_A_TIME.fullmatch(row.columns[name]) for row in rows)
    ]


def _locate_all(folder: Path, paths: Sequence[str]) -> list[Path]:
    """Paths are relative to the manifest's folder, unless none of them is found there.

    A program that wrote the manifest may have given them from the folder that it ran in.
    """
    files = [_locate(folder, path) for path in paths]
    if not any(map(os.path.lexists, files)):
        for base in Path.cwd(), *folder.parents:
            if all(os.path.lexists(_locate(base, path)) for path in paths):
                return [_locate(base, path) for path in paths]
    return files


def _locate(folder: Path, path: str) -> Path:
    """The file that `path` names. It may have Windows' backslashes or macOS's separate accents."""
    portable = path.replace("\\", "/")
    spellings = [path, portable, *(unicodedata.normalize(f, portable) for f in ("NFC", "NFD"))]
    found = (spelling for spelling in spellings if os.path.lexists(folder / spelling))
    return folder / next(found, portable)
