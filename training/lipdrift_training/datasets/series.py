"""Data sets that hold their series themselves: `.ts` files, and `.npz` files of `X` and `y`.

The `.ts` format of the UEA and UCR archives has a line `1,2,3:4,5,6:label` for each take.
"""

from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_MAGNITUDE, MAX_WIDTH, check_limit
from lipdrift.inputs.matrices import read_arrays
from lipdrift.inputs.sources import naming
from lipdrift.inputs.tables import numbered_lines
from lipdrift.language.words import listed, new_word, spell
from lipdrift.measurements import compact
from lipdrift.numeric.arrays import Floats
from lipdrift_training.datasets.rows import MAX_ROWS, Row


def read_series(file: Path) -> list[Row]:
    """The takes of a `.ts` file, each named `file:line`."""
    lines = [line for line in numbered_lines(file, MAX_ROWS) if line[1][0] not in "#%"]
    start = next((i for i, (_, line) in enumerate(lines) if line.lower() == "@data"), None)
    if start is None:
        raise LipdriftError("there is no @data line, so this is not a .ts data set")
    labels = _declared_labels([line for _, line in lines[:start]])

    rows, width = [], None
    for number, line in lines[start + 1 :]:
        series, _, label = line.rpartition(":")
        with naming(f"row {number}"):
            word = new_word(label)
            if not word or (labels and word.casefold() not in labels):
                raise LipdriftError(f"it ends in {word[:20]!r}, not a label that @classLabel lists")
            values = _values(series)
            width = width or values.shape[1]
            if values.shape[1] != width:
                raise LipdriftError(f"{values.shape[1]} dimensions, where the first has {width}")
        rows.append(Row(f"{file.name}:{number}", word, values))
    return rows


def read_series_arrays(file: Path) -> list[Row]:
    """The takes of `X`, which is (takes, frames, values) and padded with NaN, labelled by `y`."""
    arrays = read_arrays(file)
    series, labels = arrays.get("X", np.empty(0)), arrays.get("y", np.empty(0))
    sound = series.ndim in (2, 3) and series.dtype.kind in "biuf" and labels.dtype.kind in "biufU"
    if not sound or labels.shape != series.shape[:1]:
        raise LipdriftError(
            f"it holds {listed(arrays)}, but a data set needs the numbers `X` of shape "
            "(takes, frames, values) and the labels `y` of shape (takes,)"
        )
    check_limit(len(series), MAX_ROWS, "takes", "split the file")
    series = np.atleast_3d(series)
    check_limit(series.shape[2], MAX_WIDTH, "values a frame", "reduce them")
    rows = []
    for number, (padded, label) in enumerate(zip(series, labels.tolist(), strict=True), 1):
        with naming(f"take {number}"):
            if label != label or not (word := new_word(str(label))):  # NaN differs from itself
                raise LipdriftError("its label is missing")
            rows.append(Row(f"{file.name}:{number}", word, _checked(without_padding(padded))))
    return rows


def without_padding(series: Floats) -> Floats:
    """(frames, values) without the frames of NaN at its end."""
    filled = np.flatnonzero(~np.isnan(series).all(axis=1))
    return series[: filled[-1] + 1 if len(filled) else 0]


def _declared_labels(header: list[str]) -> set[str]:
    tags = {words[0]: words[1:] for words in (spell(line).casefold().split() for line in header)}
    if tags.get("@timestamps") == ["true"]:
        raise LipdriftError("@timeStamps true is not supported: resample the series evenly")
    if tags.get("@classlabel", [])[:1] != ["true"]:
        raise LipdriftError("the series have no labels: `@classLabel true` is needed")
    return set(tags["@classlabel"][1:])


def _values(series: str) -> Floats:
    """(frames, dimensions) values, without the missing ones that pad a short series."""
    check_limit(series.count(":") + 1, MAX_WIDTH, "dimensions", "reduce them")
    try:
        cells = (dimension.split(",") for dimension in series.replace("?", "nan").split(":"))
        dimensions = [without_padding(np.array(values, float)[:, None]) for values in cells]
    except ValueError as error:
        raise LipdriftError(str(error)[:80]) from error
    if len({len(dimension) for dimension in dimensions}) > 1:
        raise LipdriftError("its dimensions differ in length")
    return _checked(np.hstack(dimensions))


def _checked(matrix: Floats) -> Floats:
    if not (matrix.size and (np.abs(matrix) <= MAX_MAGNITUDE).all()):
        raise LipdriftError(f"a value is missing or beyond {MAX_MAGNITUDE:g}: fill it in")
    return compact(matrix)
