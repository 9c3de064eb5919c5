"""Reads a text table of numbers: finds its header and its decimal mark, and parses its columns."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.column_names import is_bookkeeping
from lipdrift.inputs.columns import Column, Table
from lipdrift.inputs.limits import MAX_FRAMES, MAX_MAGNITUDE, check_limit, check_size
from lipdrift.inputs.tables import (
    DELIMITERS,
    TIME_UNITS,
    AmbiguousError,
    NumberedRow,
    all_rows,
    delimiter_of,
    is_text,
    plain_name,
    read_text,
    to_number,
    top_rows,
)
from lipdrift.language.words import unescape_cell

DecimalMark: TypeAlias = Literal["point", "comma"]

_LEVELS = {"individuals", "bodyparts"}  # DeepLabCut's rows of names, which may be numbers
_UNITS = {*TIME_UNITS, "mm", "cm", "px", "pixel", "pixels", "deg", "degrees", "rad", "hz", "a u"}
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|(?i:n/a)$|NV$)")  # but not a spreadsheet's #DIV/0!
_SEVERAL_COLUMNS = re.compile(r'"|,[^\W\d]|,\d*[.,]')  # a quote, or a comma that is no decimal one
_FEWEST_TO_COMPARE = 4  # rows: the range of fewer says little about a column

_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
_LEADING_GROUP = r"[-+\u2212]?[1-9]\d{0,2}"
# `1.045` may be a fraction or thousands, but `1.04`, `0.045` and `1045.000` are fractions.
_DOUBTFUL = {mark: re.compile(rf"{_LEADING_GROUP}[{mark}]\d{{3}}") for mark in ".,"}
_FRACTION = {
    mark: re.compile(rf"(?!{_LEADING_GROUP}([{mark}]\d{{3}})+$).*[{mark}]\d+([eE].*)?")
    for mark in ".,"
}


def read_table(path: Path, wanted: Sequence[str], decimal: DecimalMark | None) -> Table:
    """The columns of a file that has a row for each frame.

    Args:
        wanted: The columns that the caller asks for. They settle whether numbers are a header.
        decimal: The decimal mark, if the caller knows it.
    """
    if decimal not in (None, *_MARKS):
        raise LipdriftError(f"the decimal mark must be 'point' or 'comma', not {decimal!r}")
    text = read_text(path)
    check_limit(text.count("\n"), 2 * MAX_FRAMES, "lines", "cut the recording into parts")
    delimiter = delimiter_of(text)
    if decimal == "comma" and delimiter == "," and not _SEVERAL_COLUMNS.search(text):
        delimiter = ";"  # the table is one column
    heading = _heading(top_rows(text, delimiter))
    body = _body(text, delimiter, heading)
    first, *below = [row for row in body if any(row[1])] or body
    named = any(_filled(cells) >= _filled(first[1]) for _, cells in heading)
    if not named and _is_header(first, below, wanted):
        heading.append(first)
        body = _body(text, delimiter, heading)
    numbers, rows = zip(*body, strict=True)
    cells = list(itertools.zip_longest(*rows, fillvalue=""))
    while cells and not any(cells[-1]):  # a delimiter may end each row
        cells.pop()
    columns = [_parse(column) for column in cells]
    _name_columns(columns, heading, delimiter)
    if delimiter == "," and len(cells) == 2 and not (decimal or any(c.name for c in columns)):
        _check_not_one_column(body)
    mark = _MARKS[decimal] if decimal else _decimal_mark(cells, columns, delimiter)
    for texts, column in zip(cells, columns, strict=False):
        other = _OTHER[mark]
        if other in "".join(texts) and not any(map(_FRACTION[other].fullmatch, texts)):
            thousands = [bool(_DOUBTFUL[other].fullmatch(text)) for text in texts]
            column.values[thousands] = np.round(1000 * column.values[thousands])
    blank = [number for number, row in body if not row]
    empty = [number for number, row in body if row and not any(row)]
    return Table(columns, np.array(numbers), blank, empty)


def _heading(top: list[NumberedRow]) -> list[NumberedRow]:
    """The rows above the numbers: titles, comments, names and units."""
    count, widest_note = 0, 0
    for place, (_, cells) in enumerate(top, 1):
        words = any(map(is_text, cells)) and all(to_number(cell) is None for cell in cells)
        # Dashes are a row of units, unless they stand for missing values further down.
        words |= set(cells) == {"-"} and count > 0 and all("-" not in row for _, row in top[place:])
        if _COMMENT.match(cells[0]):
            count = count if widest_note else place
        elif (words or cells[0] in _LEVELS) and _filled(cells) > widest_note:
            count, widest_note = place, 0
        elif is_text(cells[0]):  # a note such as `fps,25`, if wider names follow it
            widest_note = max(widest_note, _filled(cells))
        else:
            break
    return top[:count]


def _body(text: str, delimiter: str, heading: list[NumberedRow]) -> list[NumberedRow]:
    """The rows below the heading, from the first that is not blank to the last."""
    below = heading[-1][0] if heading else 0
    repeated = [cells for _, cells in heading]  # in files that were joined end to end
    rows = [
        (number, cells)
        for number, cells in all_rows(text, delimiter)
        if number > below and cells not in repeated and not (cells and _COMMENT.match(cells[0]))
    ]
    filled = [place for place, (_, cells) in enumerate(rows) if cells]
    if not filled:
        raise LipdriftError("the file holds no rows of numbers")
    # Python's csv module double-spaces its rows on Windows.
    spaced = all(later > earlier + 1 for earlier, later in itertools.pairwise(filled))
    rows = [rows[place] for place in filled] if spaced else rows[filled[0] : filled[-1] + 1]
    check_size(len(rows), max(len(cells) for _, cells in rows))
    return rows


def _is_header(row: NumberedRow, others: list[NumberedRow], wanted: Sequence[str]) -> bool:
    """Whether the first row names the columns by number, as in `frame,61,291` or `0,1,2`."""
    number, first = row
    texts = [cell for cell in first if is_text(cell)]
    places = [place for place, cell in enumerate(first) if _may_be_name(cell)]
    # 13.1 and 1.3e+01 are formatted like data, so they are never certain to be names.
    plain = all(re.fullmatch(r"\d+(\.0)?", first[place]) for place in places)
    below = [cells for _, cells in others if len(cells) == len(first)]
    if not (places and below) or len(texts) + len(places) < _filled(first):
        return False
    if texts:
        return all(map(is_bookkeeping, texts)) and not any(row[0] == texts[0] for row in below)
    names = np.array([to_number(first[place]) for place in places], float)
    values = np.array([[to_number(row[place]) for place in places] for row in below], float)
    values = values[(np.abs(values) <= MAX_MAGNITUDE).all(axis=1)]
    if not (len(values) and names.any()):
        return False  # a sensor may well start with zeros
    low, high = values.min(axis=0), values.max(axis=0)
    outside = (names < low - (high - low)) | (names > high + (high - low))
    far = len(values) >= _FEWEST_TO_COMPARE and outside.mean() >= 0.5
    fractions = (values % 1 > 0).mean() if len(set(names)) == len(names) else 0
    counts_up = names.tolist() == list(range(len(names)))
    # A header lies far from the values, is whole above fractions, or counts 0, 1, 2. Two of these
    # signs settle it. One may come by chance, so it only raises the question.
    signs = int(far) + int(fractions >= 0.5) + int(counts_up)
    unlikely = far or len(names) > 3 or (fractions == 1 and len(values) >= _FEWEST_TO_COMPARE)
    doubtful = (signs == 1 and unlikely) if plain else far
    if not doubtful:
        return plain and signs > 1
    if wanted and (wanted[0] in ("*", *first) or wanted[0].startswith("column ")):
        return not wanted[0].startswith("column ")
    raise AmbiguousError(
        f"row {number} may be a header or the first frame: give --columns '*' for a header, "
        "or --columns 'column *' for a frame"
    )


def _may_be_name(cell: str) -> bool:
    """Whether a cell is a number such as 13, or the 13.1 by which pandas names a second 13."""
    value = to_number(cell)
    return value is not None and 0 <= value == round(value, 1) < MAX_MAGNITUDE


def _parse(cells: Sequence[str]) -> Column:
    values = np.array([to_number(cell) for cell in cells], float)
    others = np.flatnonzero(np.isnan(values)).tolist()
    return Column("", values, {row: cells[row] for row in others if is_text(cells[row])})


def _check_not_one_column(body: list[NumberedRow]) -> None:
    if not any(mark in cell for _, cells in body for cell in cells for mark in ".,"):
        raise AmbiguousError(
            f"row {body[0][0]} may be two numbers or one with a decimal comma: "
            "give --decimal point for two, or --decimal comma for one"
        )


def _decimal_mark(cells: list[tuple[str, ...]], columns: list[Column], delimiter: str) -> str:
    """The decimal mark that the numbers show. If none shows it, the delimiter's usual one."""
    shown: dict[str, str] = {}  # a number that shows each mark to be the decimal one
    among_hundreds: dict[str, str] = {}  # such as 1.045 below 975, whatever other columns show
    doubt = ""
    usual = "," if delimiter == ";" else "."
    for (texts, column), mark in itertools.product(zip(cells, columns, strict=False), ".,"):
        if mark not in "".join(texts):
            continue
        numbers = list(itertools.compress(texts, np.abs(column.values) > 0))
        doubtful = list(filter(_DOUBTFUL[mark].fullmatch, numbers))
        whole = [number for number in numbers if mark not in number]
        # Whatever wrote 975 without decimals would not write a fraction as 1.040.
        grouped = [one for one in doubtful if whole and one.endswith("0")]
        if fraction := next(filter(_FRACTION[mark].fullmatch, numbers), None):
            shown.setdefault(mark, fraction)
        elif grouped := grouped or [one for one in numbers if one.count(mark) > 1]:
            shown.setdefault(_OTHER[mark], grouped[0])
        elif doubtful and (whole or mark != usual):
            doubt = doubtful[0]
            if whole and all(len(number.lstrip("-+")) >= 3 for number in whole):
                among_hundreds[mark] = doubt
    if len(shown) > 1:
        raise AmbiguousError(
            f"{shown['.']!r} and {shown[',']!r} do not fit one decimal mark: save the numbers "
            "alike and with no marks for thousands, or give --decimal point or --decimal comma"
        )
    mark = next(iter(shown), usual)
    if doubt := among_hundreds.get(mark, "") if shown else doubt:
        raise AmbiguousError(
            f"{doubt!r} may be a fraction or thousands: give --decimal point or --decimal comma"
        )
    return mark


def _name_columns(columns: list[Column], heading: list[NumberedRow], delimiter: str) -> None:
    """Give each column its name, from the rows of the heading that are as wide as the table."""
    levels = [row for _, cells in heading if (row := _as_names(cells, columns, delimiter))]
    if not levels:
        number, last = heading[-1] if heading else (0, [])
        if delimiter != " " and _filled(last) > 1 and not _COMMENT.match(last[0]):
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
    columns += [Column("", np.full(size, np.nan), {}) for _ in filter(None, names[len(columns) :])]
    # An index with no name, and a name that comes twice, are named as pandas names them.
    names = [names[0] or "Unnamed: 0", *names[1:]]
    uses: Counter[str] = Counter()
    for column, name, unit in zip(columns, names, [*units, *[""] * len(names)], strict=False):
        column.name = unescape_cell(f"{name}.{uses[name]}" if name and uses[name] else name)
        column.unit = plain_name(unit)
        uses[name] += 1


def _as_names(cells: list[str], columns: list[Column], delimiter: str) -> list[str]:
    """A name for each column, or nothing if the row is a title."""
    if _COMMENT.match(cells[0]):  # numpy.savetxt's header, whose delimiter need not be the table's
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


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
