"""The CSV manifest: a row for each take, with `path`, `word` and any other columns."""

import itertools
import math
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import check_limit
from lipdrift.inputs.tables import DELIMITERS, filled_rows, read_text, to_number, top_rows
from lipdrift.words import spell
from lipdrift_training.datasets.rows import MAX_CELLS, MAX_ROWS, Row

_YES = {"", "yes", "y", "true", "1"}
_NO = {"no", "n", "false", "0"}
_IN_SECONDS = re.compile(r"^(start|end)\W+(s|secs?|seconds)\W*$")


def column_name(text: str) -> str:
    """The one spelling of a column's name."""
    return _IN_SECONDS.sub(r"\1", spell(text).lower())


def read_manifest(manifest: Path) -> list[Row]:
    """The rows of a manifest. A fault is reported with its row's number."""
    text = read_text(manifest)
    header, lines = _find_header(text)
    count = text.count("\n")
    check_limit(count, MAX_ROWS, "rows", "split the manifest")
    check_limit(count * len(header), MAX_CELLS, "cells", "remove unused columns")
    files: dict[str, Path] = {}
    rows = []
    for number, cells in lines:
        if column_name(cells[0]) == header[0] and list(map(column_name, cells)) == header:
            continue  # manifests that were joined end to end
        try:
            columns = _by_name(header, cells)
            if re.search(r"[\0\n]", columns["path"] + columns["word"]):
                raise LipdriftError("the path or word holds a line break or NUL: check its quotes")
            path, word = columns.pop("path"), spell(columns.pop("word"))
            if not (path and word):
                raise LipdriftError(f"the {'word' if path else 'path'} is empty")
            start, end = _span(columns.pop("start", ""), columns.pop("end", ""))
            context = _yes_or_no(columns.pop("context", ""))
            if path not in files:
                files[path] = _locate(manifest.parent, path)
        except LipdriftError as error:
            raise LipdriftError(f"row {number}: {error}") from error
        place = f"{manifest.name} row {number}"
        rows.append(Row(path, word, files[path], start, end, context, columns, place))
    return rows


def _find_header(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The column names and the rows below them. The delimiter is the one that shows the names."""
    for delimiter in DELIMITERS:
        for number, cells in top_rows(text, delimiter):
            header = [column_name(cell) for cell in cells]
            if {"path", "word"} <= set(header):
                named = sorted(filter(None, header))
                for name, following in itertools.pairwise(named):
                    if name == following:
                        raise LipdriftError(f"row {number}: two columns are named {name!r}")
                return header, (row for row in filled_rows(text, delimiter) if row[0] > number)
    raise LipdriftError("no row at the top names the columns `path` and `word`: add a header")


def _by_name(header: list[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise LipdriftError(
            f"{len(cells)} cells under {len(header)} columns: quote a cell that holds the delimiter"
        )
    return {name: cell for name, cell in itertools.zip_longest(header, cells, fillvalue="") if name}


def _span(start_cell: str, end_cell: str) -> tuple[Seconds | None, Seconds | None]:
    start, end = _seconds("start", start_cell), _seconds("end", end_cell)
    if end is not None and end <= (start or 0):
        raise LipdriftError(f"end {end:g} is not after start {start or 0:g}")
    return start, end


def _seconds(name: str, cell: str) -> Seconds | None:
    if not cell:
        return None
    seconds = to_number(cell)
    if seconds is None or not 0 <= seconds < math.inf:
        raise LipdriftError(f"{name} is {cell[:40]!r}: write seconds from 0 up, such as 1.25")
    return seconds


def _yes_or_no(cell: str) -> bool:
    if cell.lower() not in _YES | _NO:
        raise LipdriftError(f"context is {cell[:40]!r}: write yes or no")
    return cell.lower() in _YES


def _locate(folder: Path, path: str) -> Path:
    """The file that `path` names, though it was typed on Windows or its accents stored by macOS."""
    portable = path.replace("\\", "/")
    spellings = [path, portable, *(unicodedata.normalize(f, portable) for f in ("NFC", "NFD"))]
    found = (spelling for spelling in spellings if os.path.lexists(folder / spelling))
    return (folder / next(found, portable)).absolute()
