"""Writes measurements for other programs, in forms that `read_measurements` reads back."""

import csv
import io
from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically
from lipdrift.inputs.limits import MAX_TEXT_BYTES, check_limit
from lipdrift.inputs.storage import SUFFIX, save_measurements
from lipdrift.language.words import escape_cell
from lipdrift.measurements import CONTOUR_POINTS, PROFILE_LEVELS, Measurements

_LONGEST_CELL = len("-0.000123456789,")


def check_export_name(path: Path) -> None:
    """Refuse a name whose suffix is no format that can be written."""
    if path.suffix.lower() not in (SUFFIX, ".npy", ".csv"):
        raise LipdriftError(f"cannot tell a format from {path}: end it in {SUFFIX}, .npy or .csv")


def export_measurements(path: Path, measurements: Measurements) -> None:
    """Write the format that the suffix names. In a matrix, a frame with no face is all NaN."""
    check_export_name(path)
    if path.suffix.lower() == SUFFIX:
        save_measurements(path, measurements)
        return
    values = np.where(measurements.seen[:, None], measurements.values, np.float32("nan"))
    content = io.BytesIO()
    if path.suffix.lower() == ".npy":
        np.save(content, values)
    else:
        precise = values.dtype == np.float64
        size = values.size * _LONGEST_CELL * (2 if precise else 1)
        check_limit(size, MAX_TEXT_BYTES, "bytes of CSV", "write .npy")
        header = io.StringIO()
        csv.writer(header, lineterminator="").writerow(
            ["time", *map(escape_cell, _names(measurements))]
        )
        np.savetxt(
            content,
            np.column_stack([measurements.times, values]),
            fmt=["%.9f"] + ["%.17g" if precise else "%.9g"] * measurements.width,
            delimiter=",",
            header=header.getvalue(),
            comments="",
            encoding="utf-8",
        )
    write_atomically(path, content.getvalue())


def _names(measurements: Measurements) -> list[str]:
    if measurements.columns:
        return list(measurements.columns)
    if measurements.kind != "lips":
        return [f"value{index}" for index in range(measurements.width)]
    points = range(CONTOUR_POINTS)
    contour = [f"{axis}{point}" for point in points for axis in "xy"]
    return contour + [f"grey{point}_{level}" for point in points for level in range(PROFILE_LEVELS)]
