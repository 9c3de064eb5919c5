"""Finding the named columns of a text table of numbers, under any title and header."""

import itertools
import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.errors import LipdriftError
from lipdrift.inputs.column_names import is_bookkeeping
from lipdrift.inputs.columns import Column, Table, check_size
from lipdrift.inputs.limits import MAX_FRAMES, check_limit
from lipdrift.inputs.tables import (
    DELIMITERS,
    TIME_UNITS,
    NumberedRow,
    all_rows,
    clock_time,
    plain_name,
    read_text,
    to_number,
    top_rows,
)

# As R, spreadsheets, Python, SQL, Praat, C++ on Windows and scripts write a missing value.
_MISSING = {
    *("", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "--undefined--", "?", "-"),
    *("nan(ind)", "-nan(ind)", "missing", "no face", "no_face", "no face detected"),
}
_LEVELS = {"individuals", "bodyparts"}  # DeepLabCut's rows of names, which may be numbers
_UNITS = {*TIME_UNITS, "mm", "cm", "px", "pixel", "pixels", "deg", "degrees", "rad", "hz", "a u"}
_CELL_ERROR = re.compile(r"#[A-Z/0]+[!?]|#(?i:n/a)|#NV")  # as spreadsheets write
_THOUSAND_OR_FRACTION = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def read_table(path: Path) -> Table:
    """The columns of a file that has a row for each frame."""
    text = read_text(path)
    check_limit(text.count("\n"), 2 * MAX_FRAMES, "lines", "cut the recording into parts")
    delimiter = delimiter_of(text)
    heading = _heading(top_rows(text, delimiter), fractions="." in text)
    body = _Body()
    below = heading[-1][0] if heading else 0
    repeated = [cells for _, cells in heading]  # in files that were joined end to end
    for number, cells in all_rows(text, delimiter):
        if number > below and cells not in repeated and not _is_comment(cells):
            body.add(number, cells)
    table = body.table()
    _name_columns(table.columns, heading, delimiter)
    body.check_decimal_marks(path, delimiter, named=any(column.name for column in table.columns))
    return table


def delimiter_of(text: str) -> str:
    """The delimiter under which the top of a file shows the most numbers, in the fewest cells."""

    def merit(delimiter: str) -> tuple[int, int]:
        cells = [cell for _, row in top_rows(text, delimiter) for cell in row if cell]
        return sum(to_number(cell) is not None or bool(clock_time(cell)) for cell in cells), -len(
            cells
        )

    return max(DELIMITERS + " ", key=merit)


class _Body:
    """The rows below the header, as they are gathered."""

    def __init__(self) -> None:
        self._numbers: list[int] = []
        self._rows: list[Floats] = []
        self._texts: dict[int, dict[int, str]] = {}  # by column, then by row number
        self._marks: dict[str, tuple[int, str]] = {}  # where each decimal mark was first seen
        self._surely_decimal = False
        self._width = 0

    def add(self, number: int, cells: list[str]) -> None:
        self._width = max(self._width, len(cells))
        values = [to_number(cell) for cell in cells]
        for index, (cell, value) in enumerate(zip(cells, values, strict=True)):
            if value is None:
                if cell.lower() not in _MISSING:
                    self._texts.setdefault(index, {})[number] = cell
            elif mark := _decimal_mark(cell):
                self._marks.setdefault(mark, (number, cell))
                if not self._surely_decimal:
                    self._surely_decimal = not _THOUSAND_OR_FRACTION.fullmatch(cell)
        if cells or self._rows:
            self._numbers.append(number)
            self._rows.append(np.array(values, np.float64))
            check_size(len(self._rows) // 2, self._width)  # every other line may be blank

    def table(self) -> Table:
        blank = np.array([not len(row) for row in self._rows], bool)
        if blank.all():
            raise LipdriftError("the file holds no rows of numbers")
        keep = np.arange(len(blank)) <= np.flatnonzero(~blank)[-1]
        if (blank[:-1] | blank[1:]).all():  # double spacing, as Python's csv writes on Windows
            keep = ~blank
        check_size(int(keep.sum()), self._width)
        values = np.full((keep.sum(), self._width), np.nan)
        for target, row in zip(values, itertools.compress(self._rows, keep), strict=True):
            target[: len(row)] = row
        columns = [Column("", one, self._texts.get(i, {})) for i, one in enumerate(values.T)]
        while columns and columns[-1].empty:  # a delimiter may end each row
            columns.pop()
        return Table(columns, np.array(self._numbers)[keep], blank[keep])

    def check_decimal_marks(self, path: Path, delimiter: str, *, named: bool) -> None:
        if len(self._marks) > 1:
            raise LipdriftError(
                f"row {self._marks[','][0]} has a comma in a number and row {self._marks['.'][0]} "
                "a point: use one decimal mark, and none for thousands"
            )
        if delimiter == "," and self._width == 2 and not self._marks and not named:
            raise LipdriftError(
                f"row {self._numbers[0]} may be two numbers or one with a decimal comma: "
                "write decimal points, or name both columns in a header"
            )
        unusual = self._marks.get("." if delimiter == ";" else ",")
        if unusual and not self._surely_decimal:
            logging.getLogger(__name__).warning(
                "%s: row %d: %r is read as a fraction; remove any mark for thousands",
                path,
                *unusual,
            )


def _decimal_mark(number: str) -> str:
    mark = "," if number.rfind(",") > number.rfind(".") else "."
    return mark if number.count(mark) == 1 else ""


def _is_comment(cells: list[str]) -> bool:
    return bool(cells) and cells[0].startswith("#") and not _CELL_ERROR.fullmatch(cells[0])


def is_text(cell: str) -> bool:
    """Whether a cell holds neither a number nor the mark of a missing one."""
    return to_number(cell) is None and cell.lower() not in _MISSING


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _heading(top: list[NumberedRow], *, fractions: bool) -> list[NumberedRow]:
    """The rows above the numbers: titles, comments, names and units."""
    count, widest_note = 0, 0
    for place, (_, cells) in enumerate(top, 1):
        numbers = [cell for cell in cells if to_number(cell) is not None]
        # Dashes are a row of units, unless they stand for missing values further down.
        dashes = set(cells) == {"-"} and place > 1 and all("-" not in row for _, row in top[place:])
        words = cells[0] in _LEVELS or (not numbers and any(map(is_text, cells)))
        if _is_comment(cells) or dashes or words:
            names = not widest_note or (_filled(cells) > widest_note and not _is_comment(cells))
        else:
            named = any(_filled(above) >= _filled(cells) for _, above in top[:count])
            names = not (widest_note or named) and _numbers_columns(cells, numbers, fractions)
        if names:
            count, widest_note = place, 0
        elif is_text(cells[0]):  # a note such as `fps,25`, if wider names follow it
            widest_note = max(widest_note, _filled(cells))
        else:
            break
    return top[:count]


def _numbers_columns(cells: list[str], numbers: list[str], fractions: bool) -> bool:
    """Whether a row is a header such as `frame,61,291`, or pandas' `0,1,2` above fractions."""
    others = [cell for cell in cells if cell not in numbers]
    counting = bool(numbers) and numbers == [str(index) for index in range(len(numbers))]
    if others:
        points = bool(numbers) and any(others) and all(map(str.isdecimal, numbers))
        return (counting or points) and all(map(is_bookkeeping, others))
    return counting and len(numbers) > 1 and fractions


def _name_columns(columns: list[Column], heading: list[NumberedRow], delimiter: str) -> None:
    """Give each column its name, from the rows of the heading that are as wide as the table."""
    levels = [row for _, cells in heading if (row := _as_names(cells, columns, delimiter))]
    if not levels:
        number, last = heading[-1] if heading else (0, [])
        if delimiter != " " and _filled(last) > 1 and not _is_comment(last):
            raise LipdriftError(
                f"row {number} names {_filled(last)} columns, but the rows below have "
                f"{len(columns)}: name each, and write no delimiter inside a number"
            )
        return
    units = levels.pop() if len(levels) > 1 and _are_units(levels[-1]) else []
    names = levels.pop()
    # DeepLabCut names a column in several rows, such as `upperlip` above `x`.
    while levels and len(set(filter(None, names))) < _filled(names):
        pairs = itertools.zip_longest(levels.pop(), names, fillvalue="")
        names = ["_".join(filter(None, pair)) for pair in pairs]
    size = len(columns[0].values) if columns else 0
    columns += [Column("", np.full(size, np.nan), {}) for _ in names[len(columns) :]]
    uses: Counter[str] = Counter()
    for column, name, unit in zip(columns, names, [*units, *[""] * len(names)], strict=False):
        column.name = f"{name}.{uses[name]}" if name and uses[name] else name  # as pandas does
        column.unit = plain_name(unit)
        uses[name] += 1


def _as_names(cells: list[str], columns: list[Column], delimiter: str) -> list[str]:
    """A name for each column, or nothing if the row is a title."""
    if _is_comment(cells):  # numpy.savetxt's header, whose delimiter need not be the table's
        line = delimiter.join(cells).lstrip("# ")
        inner = next((mark for mark in DELIMITERS if mark in line), None)
        cells = [cell.strip() for cell in line.split(inner)]
        if all(to_number(cell) is not None for cell in cells):
            return []  # a row that was commented out
    if len(cells) == len(columns) - 1 and _filled(cells) > 1 and _names_rows(columns[0]):
        cells = ["", *cells]  # R's write.table
    spare = any(cells[len(columns) :]) and delimiter == " "
    sparse = _filled(cells) < min(2, len(columns) - 1) or (len(columns) == 2 and not any(cells[1:]))
    return [] if len(cells) < len(columns) or spare or sparse else cells


def _names_rows(column: Column) -> bool:
    values = column.values
    return bool(np.isnan(values).all() or (values[0] == 1 and (np.diff(values) >= 1).all()))


def _are_units(cells: list[str]) -> bool:
    bracketed = all(cell.startswith(("(", "[")) or cell == "-" for cell in cells if cell)
    return bracketed or not _UNITS.isdisjoint(map(plain_name, cells))
