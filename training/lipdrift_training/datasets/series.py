"""The `.ts` format of the UEA and UCR archives: a line `1,2,3:4,5,6:label` for each take."""

import math
from pathlib import Path

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_MAGNITUDE, MAX_WIDTH, check_limit
from lipdrift.inputs.tables import numbered_lines
from lipdrift.words import spell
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
        try:
            word = spell(label)
            if not word or (labels and word.casefold() not in labels):
                raise LipdriftError(f"it ends in {word[:20]!r}, not a label that @classLabel lists")
            values = _values(series)
            width = width or values.shape[1]
            if values.shape[1] != width:
                raise LipdriftError(f"{values.shape[1]} dimensions, where the first has {width}")
        except LipdriftError as error:
            raise LipdriftError(f"row {number}: {error}") from error
        rows.append(Row(f"{file.name}:{number}", word, values))
    return rows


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
    dimensions = []
    for dimension in series.replace("?", "nan").split(":"):
        try:
            values = [float(cell) for cell in dimension.split(",")]
        except ValueError as error:
            raise LipdriftError(str(error)[:80]) from error
        while values and math.isnan(values[-1]):
            values.pop()
        dimensions.append(np.array(values))
    if len({len(dimension) for dimension in dimensions}) > 1:
        raise LipdriftError("its dimensions differ in length")
    matrix = np.column_stack(dimensions)
    if not (matrix.size and (np.abs(matrix) <= MAX_MAGNITUDE).all()):
        raise LipdriftError(f"a value is missing or beyond {MAX_MAGNITUDE:g}: fill it in")
    return matrix.astype(np.float32)
