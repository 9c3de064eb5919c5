"""Text tables as spreadsheets save them."""

import csv
import io
import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_ROW_CHARACTERS, MAX_TEXT_BYTES, check_limit

DELIMITERS = "\t;,"
"""The comma is last because beside either of the others it is a decimal comma."""

_TOP_ROWS = 50


def read_text(path: Path) -> str:
    """A UTF-8 file, with or without a byte order mark."""
    check_limit(path.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LipdriftError("the file is not UTF-8 text: save it as UTF-8 (CSV UTF-8)") from error


def numbered_lines(path: Path, most: int) -> list[tuple[int, str]]:
    """The lines of a file that are not blank, trimmed, each with its number."""
    text = read_text(path)
    check_limit(text.count("\n"), most, "rows", "split the file")
    lines = [
        (number, line) for number, line in enumerate(map(str.strip, text.split("\n")), 1) if line
    ]
    for number, line in lines:
        check_limit(len(line), MAX_ROW_CHARACTERS, f"characters in row {number}", "shorten it")
    return lines


def filled_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty: its number as a spreadsheet shows it, and its trimmed cells."""
    number, length, exhausted = 0, 0, False

    def lines() -> Iterator[str]:
        nonlocal length, exhausted
        for line in io.StringIO(text):
            length += len(line)
            check_limit(length, MAX_ROW_CHARACTERS, f"characters in row {number + 1}", "shorten it")
            yield line
        exhausted = True

    try:
        for number, row in enumerate(
            csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1
        ):
            if exhausted:  # only an open quote keeps the reader asking past a row's last line
                raise LipdriftError(f"row {number}: a quote is left open")
            length, cells = 0, [cell.strip() for cell in row]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise LipdriftError(f"row {number + 1}: a quote is left open, or {error}") from error


def top_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first few of `filled_rows`, as far as they parse, to judge a delimiter by."""
    rows = []
    with suppress(LipdriftError):
        for row in itertools.islice(filled_rows(text[:MAX_ROW_CHARACTERS], delimiter), _TOP_ROWS):
            rows.append(row)
    return rows


def to_number(cell: str) -> float | None:
    """A cell's value, with a decimal point or a decimal comma. None if it is not a number."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
