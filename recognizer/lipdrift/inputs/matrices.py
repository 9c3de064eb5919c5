"""The user's own features: a matrix with a row for each frame, as an array or a text table.

A row that is wholly NaN is a frame in which no face was seen.
"""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipdrift.errors import LipdriftError
from lipdrift.inputs.column_names import is_bookkeeping
from lipdrift.inputs.columns import Column, Table, to_measurements
from lipdrift.inputs.limits import MAX_ARRAY_BYTES, check_limit, check_size
from lipdrift.inputs.table_layout import DecimalMark, read_table
from lipdrift.inputs.warning import Warn
from lipdrift.language.words import listed
from lipdrift.measurements import Measurements, check_fps, compact

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
MATRIX_SUFFIXES = {".npy", ".npz", *TABLE_SUFFIXES}


def read_matrix(
    path: Path,
    fps: float | None,
    columns: Sequence[str],
    decimal: DecimalMark | None,
    warn: Warn,
) -> Measurements:
    """A file with one of `MATRIX_SUFFIXES`. `fps` times it, unless it has times of its own."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return to_measurements(read_table(path, columns, decimal), fps, columns, warn)
    if path.suffix.lower() == ".npy":
        with parsing("a .npy array of numbers"):
            array = np.lib.format.open_memmap(path, "r")
        return to_measurements(_table(array, {}), fps, columns, warn)
    arrays = read_arrays(path)
    if (rate := arrays.pop("fps", None)) is not None:
        if rate.size != 1 or rate.dtype.kind not in "iuf":
            raise LipdriftError("the array `fps` must be one number")
        check_fps(fps := rate.item())
    per_frame = {
        name: one for name, one in arrays.items() if one.ndim == 1 and is_bookkeeping(name)
    }
    others = [one for name, one in arrays.items() if name not in per_frame]
    if len(others) != 1:
        raise LipdriftError(
            f"it holds {listed(arrays) or 'no array'}: save one array of (frames, values), "
            "and at most `times`, `frame`, `seen` and `fps` beside it"
        )
    return to_measurements(_table(others[0], per_frame), fps, columns, warn)


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of a `.npz` file, by name. Pickled ones are refused."""
    with parsing("a .npz file of plain arrays"), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(size, MAX_ARRAY_BYTES, "bytes of arrays", "cut it into parts")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
            for name in archive.namelist()
        }


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Turn a library's failure to parse a file into one error that says what was expected."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (OSError, LipdriftError):
        raise
    except Exception as error:  # these parsers check little, and fail in any way
        raise LipdriftError(f"the file is damaged, or is not {what}") from error


def _table(array: NDArray[Any], per_frame: dict[str, NDArray[Any]]) -> Table:
    """A table of an array of (frames,), (frames, width) or (1, frames, width), and others."""
    matrix = array[0] if array.ndim == 3 and len(array) == 1 else array
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or not matrix.size:
        raise LipdriftError(
            f"an array of {array.dtype.name} with shape {array.shape} is not numbers "
            "with a row for each frame: save it as (frames, values)"
        )
    count = len(matrix)
    check_size(count, matrix.size // count)
    for name, values in per_frame.items():
        if len(values) != count or values.dtype.kind not in "biuf":
            raise LipdriftError(f"the array {name!r} must hold a number for each of {count} frames")
    features = np.array(compact(matrix.reshape(count, -1)).T, order="C")
    columns = [Column("", values, {}) for values in features]
    columns += [Column(name, values.astype(np.float64), {}) for name, values in per_frame.items()]
    return Table(columns, np.arange(1, count + 1))
