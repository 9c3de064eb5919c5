"""The user's own features: a matrix with a row for each frame, as `.npy` or as CSV.

A row that is wholly NaN is a frame in which no face was seen.
"""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import (
    MAX_ARRAY_BYTES,
    MAX_FRAMES,
    MAX_MAGNITUDE,
    MAX_WIDTH,
    check_limit,
)
from lipdrift.inputs.tables import DELIMITERS, filled_rows, read_text, to_number, top_rows
from lipdrift.measurements import Measurements

_TIME = re.compile(r"time(stamp)?(\b|_)", re.IGNORECASE)
_SECONDS = re.compile(r"time(_s| ?\(s\)| ?\[s\])?")
_COUNTERS = {"", "frame", "index"}

MATRIX_SUFFIXES = {".npy", ".csv", ".tsv", ".txt"}


def read_matrix(path: Path, fps: float) -> Measurements:
    """A file with one of `MATRIX_SUFFIXES`."""
    return read_npy(path, fps) if path.suffix.lower() == ".npy" else read_csv(path, fps)


def read_npy(path: Path, fps: float) -> Measurements:
    """A (frames, width) array of numbers. One of a single axis has a value a frame."""
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.lib.format.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # the header is Python source, and fails in as many ways
        raise LipdriftError("the file is damaged, or is not a .npy array of numbers") from error
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise LipdriftError(
            f"an array of {array.dtype.name} with shape {array.shape} is not numbers "
            "with a row for each frame: save it as (frames, values)"
        )
    matrix = array.reshape(len(array), -1)
    _check_size(*matrix.shape)
    return _measurements(matrix, np.arange(len(matrix)) / fps, range(1, len(matrix) + 1))


def read_csv(path: Path, fps: float) -> Measurements:
    """A table of numbers, under any title and header.

    A column named `time` holds seconds. Columns of text and a count of the frames are left out.
    """
    text = read_text(path)
    check_limit(text.count("\n"), 2 * MAX_FRAMES, "lines", "cut the recording into parts")
    header, numbers, table = _parse(text, _delimiter(text))
    names = dict(enumerate(name.lower() for name in header))
    times: Floats = np.arange(len(table)) / fps
    kept = []
    for index, column in enumerate(table.T):
        if _TIME.match(name := names.get(index, "")):
            if not _SECONDS.fullmatch(name):
                raise LipdriftError(f"is column {name!r} in seconds? Name it `time`, or remove it")
            times = _times(column, numbers)
        elif not (np.isnan(column).all() or _counts_frames(names.get(index), index, column)):
            kept.append(index)
    if not kept:
        raise LipdriftError("the table has no column of features")
    return _measurements(table[:, kept], times, numbers)


def _delimiter(text: str) -> str:
    """The delimiter under which the top of the file shows the most numbers."""

    def numbers_shown(delimiter: str) -> int:
        rows = top_rows(text, delimiter)
        return sum(to_number(cell) is not None for _, cells in rows for cell in cells)

    return max(DELIMITERS + " ", key=numbers_shown)


def _parse(text: str, delimiter: str) -> tuple[list[str], list[int], Floats]:
    """The header, each row's number, and a table that holds NaN wherever there is no number."""
    header: list[str] = []
    numbers: list[int] = []
    rows: list[Floats] = []
    words: dict[int, tuple[int, str]] = {}
    marks: dict[str, int] = {}
    width = 0
    for number, cells in filled_rows(text, delimiter):
        width = max(width, len(cells))
        _check_size(len(rows) + 1, width)
        values = [to_number(cell) for cell in cells]
        if not rows and (all(value is None for value in values) or _numbers_columns(cells, text)):
            if not any(_TIME.match(name) for name in header):  # else this is a row of units
                header = cells
        elif cells != header:
            for index, (cell, value) in enumerate(zip(cells, values, strict=True)):
                if value is None and cell:
                    words.setdefault(index, (number, cell))
                elif "," in cell or "." in cell:
                    marks.setdefault("," if "," in cell else ".", number)
            numbers.append(number)
            rows.append(np.array(values, np.float64))
    if not rows:
        raise LipdriftError("the file holds no rows of numbers")

    table = np.full((len(rows), width), np.nan)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    for index, (number, cell) in words.items():
        if not np.isnan(table[:, index]).all():
            raise LipdriftError(f"row {number}: {cell[:40]!r} is not a number")
    if len(marks) > 1:
        raise LipdriftError(
            f"row {marks[',']} has a comma in a number and row {marks['.']} a point: "
            "use one decimal mark, and none for thousands"
        )
    if delimiter == "," and width == 2 and not marks and len(header) != 2:
        raise LipdriftError(
            f"row {numbers[0]} may be two numbers or one with a decimal comma: "
            "write decimal points, or name both columns in a header"
        )
    return header, numbers, table


def _numbers_columns(cells: list[str], text: str) -> bool:
    """Whether a row is the header `0,1,2,...` that pandas writes above fractions."""
    names = cells if cells[0] else cells[1:]
    counting = names == [str(index) for index in range(len(names))]
    return counting and (not cells[0] or (len(names) > 1 and "." in text))


def _counts_frames(name: str | None, index: int, column: Floats) -> bool:
    named = name in _COUNTERS and (bool(name) or index == 0)
    return named and bool(np.isfinite(column).all() and (np.diff(column) == 1).all())


def _times(column: Floats, numbers: Sequence[int]) -> Floats:
    sound = np.abs(column) <= MAX_MAGNITUDE
    if sound.all():
        column = column - column[0]
        sound[1:] = np.diff(column) > 0
    if not sound.all():
        raise LipdriftError(f"row {numbers[int(sound.argmin())]}: time must be seconds that rise")
    return column


def _check_size(frames: int, width: int) -> None:
    check_limit(frames, MAX_FRAMES, "frames", "cut the recording into parts")
    check_limit(width, MAX_WIDTH, "values a frame", "each row must be one frame")
    check_limit(8 * frames * width, MAX_ARRAY_BYTES, "bytes of numbers", "cut it into parts")


def _measurements(matrix: Floats, times: Floats, numbers: Sequence[int]) -> Measurements:
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.array(matrix, np.float32, order="C")
    seen = ~np.asarray(np.isnan(values).all(axis=1))
    if not seen.any():
        raise LipdriftError("every value is missing")
    values[~seen] = 0
    sound = (values.min(axis=1) >= -MAX_MAGNITUDE) & (values.max(axis=1) <= MAX_MAGNITUDE)
    if not sound.all():
        raise LipdriftError(
            f"row {numbers[int(sound.argmin())]}: a value is missing, not finite "
            f"or beyond {MAX_MAGNITUDE:g}"
        )
    return Measurements("vector", times, values, seen)
