"""The measurement file, `.take`: a safetensors file that every later release must open.

Version 1 has the metadata `format`, `version` and `kind`, and the tensors `times`, `values` and
`seen`, all as `Measurements` describes them.
"""

from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from lipdrift.atomic import write_atomically
from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_ARRAY_BYTES, MAX_MAGNITUDE, check_limit
from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH, Kind, Measurements

SUFFIX = ".take"

_FORMAT = "lipdrift-measurements"
_VERSION = 1
_TYPES = {"times": "F64", "values": "F32", "seen": "BOOL"}
_WIDTHS = {"lips": LIPS_WIDTH, "mouth": MOUTH_WIDTH}
_DAMAGED = "the file is damaged, or is not a lipdrift measurement file"


def save_measurements(path: Path, measurements: Measurements) -> None:
    """Write a measurement file, whole or not at all. Its name should end in `.take`."""
    tensors: dict[str, NDArray[Any]] = {
        "times": np.ascontiguousarray(measurements.times, np.float64),
        "values": np.ascontiguousarray(measurements.values, np.float32),
        "seen": np.ascontiguousarray(measurements.seen, bool),
    }
    metadata = {"format": _FORMAT, "version": str(_VERSION), "kind": measurements.kind}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def load_measurements(path: Path) -> Measurements:
    """Read a measurement file, with its times moved to start at 0."""
    check_limit(path.stat().st_size, MAX_ARRAY_BYTES, "bytes", "cut the recording into parts")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != _FORMAT:
                raise LipdriftError(_DAMAGED)
            if metadata.get("version") != str(_VERSION):
                raise LipdriftError("the file is from a newer lipdrift: upgrade to read it")
            if any(file.get_slice(name).get_dtype() != _TYPES[name] for name in _TYPES):
                raise LipdriftError(_DAMAGED)
            times, values, seen = (file.get_tensor(name) for name in _TYPES)
    except safetensors.SafetensorError as error:
        raise LipdriftError(_DAMAGED) from error
    kind = metadata.get("kind", "")
    if not (
        kind in get_args(Kind)
        and values.ndim == 2
        and values.size
        and times.shape == seen.shape == values.shape[:1]
        and values.shape[1] == _WIDTHS.get(kind, values.shape[1])
        and -MAX_MAGNITUDE <= values.min() <= values.max() <= MAX_MAGNITUDE
        and -MAX_MAGNITUDE <= times.min() <= times.max() <= MAX_MAGNITUDE
        and (np.diff(times - times[0]) > 0).all()
    ):
        raise LipdriftError(_DAMAGED)
    return Measurements(cast(Kind, kind), times - times[0], values, seen != 0)
