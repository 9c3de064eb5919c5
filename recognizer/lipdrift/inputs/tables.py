"""Text tables as spreadsheets save them."""

import csv
import io
import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_TEXT_BYTES, check_limit

DELIMITERS = "\t;,"
"""The comma is last because beside either of the others it is a decimal comma."""

_TOP_ROWS = 50
_TOP_CHARACTERS = 500_000


def read_text(path: Path) -> str:
    """A UTF-8 file, with or without a byte order mark."""
    check_limit(path.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LipdriftError("the file is not UTF-8 text: save it as UTF-8 (CSV UTF-8)") from error


def filled_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty: its number as a spreadsheet shows it, and its trimmed cells."""
    number, exhausted = 0, False

    def lines() -> Iterator[str]:
        nonlocal exhausted
        yield from io.StringIO(text)
        exhausted = True

    try:
        for number, row in enumerate(
            csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1
        ):
            if exhausted:  # only an open quote keeps the reader asking past a row's last line
                raise LipdriftError(f"row {number}: a quote is left open")
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise LipdriftError(f"row {number + 1}: a quote is left open, or {error}") from error


def top_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first few of `filled_rows`, as far as they parse, to judge a delimiter by."""
    rows = []
    with suppress(LipdriftError):
        for row in itertools.islice(filled_rows(text[:_TOP_CHARACTERS], delimiter), _TOP_ROWS):
            rows.append(row)
    return rows


def to_number(cell: str) -> float | None:
    """A cell's value, with a decimal point or a decimal comma. None if it is not a number."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
