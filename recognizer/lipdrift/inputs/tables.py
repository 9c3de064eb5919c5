"""Reads the rows, cells and numbers of text tables, as spreadsheets save them."""

import codecs
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_ROW_CHARACTERS, MAX_TEXT_BYTES, check_limit
from lipdrift.numeric.arrays import Seconds

DELIMITERS = "\t;,"
"""The comma is last because beside either of the others it is a decimal comma."""

NumberedRow: TypeAlias = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its trimmed cells."""

TIME_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "ss msec", "hh mm ss ms"], 1),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 10**3),
    **dict.fromkeys(["us", "μs", "usec", "microseconds"], 10**6),
    **dict.fromkeys(["ns", "nanoseconds"], 10**9),
}
"""How many of each unit make a second, as `plain_name` spells it. The two odd ones are ELAN's."""

# As R, spreadsheets, Python, SQL, Praat, C++ on Windows and scripts write a missing value.
_MISSING = {
    *("", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "--undefined--", "?", "-"),
    *("nan(ind)", "-nan(ind)", "missing", "no face", "no_face", "no face detected"),
}
_TOP_ROWS = 50  # more than any title and header
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([,.'\u2019\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[,.](\d+))?")
_CLOCK = re.compile(r"(?:0 days )?(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")


class AmbiguousError(LipdriftError):
    """A table that can be read in two ways. Loading a data set stops, so the user must choose."""


def encoding_of(path: Path) -> str:
    """UTF-16 if a file is marked so, as Praat, Excel and PowerShell save it. Otherwise UTF-8."""
    with path.open("rb") as file:
        mark = file.read(2)
    return "utf-16" if mark in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE) else "utf-8-sig"


def read_text(path: Path) -> str:
    """A file's text, without a byte order mark, or the Ctrl-Z that Windows' `copy` appends."""
    check_limit(path.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    try:
        return path.read_text(encoding_of(path)).removesuffix("\x1a")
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


def all_rows(text: str, delimiter: str) -> Iterator[NumberedRow]:
    """Each row. A blank line has no cells."""
    number, length, exhausted = 0, 0, False

    def lines() -> Iterator[str]:
        nonlocal length, exhausted
        for line in io.StringIO(text):
            length += len(line)
            check_limit(length, MAX_ROW_CHARACTERS, f"characters in row {number + 1}", "shorten it")
            yield line if line.strip(" \n") else "\n"
        exhausted = True

    try:
        for number, row in enumerate(
            csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1
        ):
            if exhausted:  # only an open quote keeps the reader asking past a row's last line
                raise LipdriftError(f"row {number}: a quote is left open")
            length = 0
            yield number, [cell.strip() for cell in row]
    except csv.Error as error:
        raise LipdriftError(f"row {number + 1}: a quote is left open, or {error}") from error


def filled_rows(text: str, delimiter: str) -> Iterator[NumberedRow]:
    """Each row that is not empty."""
    return (row for row in all_rows(text, delimiter) if any(row[1]))


def top_rows(text: str, delimiter: str) -> list[NumberedRow]:
    """The first few of `filled_rows`, as far as they parse, to judge a delimiter by."""
    rows: list[NumberedRow] = []
    with suppress(LipdriftError):
        rows.extend(itertools.islice(filled_rows(text[:MAX_ROW_CHARACTERS], delimiter), _TOP_ROWS))
    return rows


def delimiter_of(text: str) -> str:
    """The delimiter under which the top of a file shows the most numbers, in the fewest cells."""

    def merit(delimiter: str) -> tuple[int, int]:
        numbers = cells = 0
        for _, row in top_rows(text, delimiter):
            found = sum(to_number(cell) is not None or bool(clock_time(cell)) for cell in row)
            numbers, cells = numbers + found, cells + (sum(map(bool, row)) if found else 0)
        return numbers, -cells

    return max(DELIMITERS + " ", key=merit)


def plain_name(name: str) -> str:
    """A column's name as lower-case words: `frameIdx` and `Frame_idx` are both `frame idx`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", parted.lower()))


def to_number(cell: str) -> float | None:
    """A cell's value, with a decimal point or a decimal comma. None if it is not a number.

    A lone point or comma is decimal. Marks that can only divide thousands are passed over.
    """
    cell = cell.replace("\N{MINUS SIGN}", "-").replace("\N{FULLWIDTH FULL STOP}", ".")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        match = _GROUPED.fullmatch(cell)
        return float(f"{match[1].replace(match[2], '')}.{match[3] or 0}") if match else None


def is_text(cell: str) -> bool:
    """Whether a cell holds neither a number nor the mark of a missing one."""
    return to_number(cell) is None and cell.lower() not in _MISSING


def clock_time(cell: str) -> Seconds | None:
    """The seconds in `1:02:03.5` or `02:03.5`. None if the cell is no such time."""
    match = _CLOCK.fullmatch(cell)
    if not match:
        return None
    return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3].replace(",", "."))
