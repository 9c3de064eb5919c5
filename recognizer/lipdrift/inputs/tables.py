"""Text tables as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_TEXT_BYTES, check_limit

DELIMITERS = "\t;,"
"""The comma is last because beside either of the others it is a decimal comma."""


def read_text(path: Path) -> str:
    """A UTF-8 file, with or without a byte order mark."""
    check_limit(path.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LipdriftError("the file is not UTF-8 text: save it as UTF-8 (CSV UTF-8)") from error


def filled_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty: its number as a spreadsheet shows it, and its trimmed cells."""
    number = 0
    try:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for number, row in enumerate(rows, 1):
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise LipdriftError(f"row {number + 1}: {error}: is a quote left open?") from error


def to_number(cell: str) -> float | None:
    """A cell's value, with a decimal point or a decimal comma. None if it is not a number."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
