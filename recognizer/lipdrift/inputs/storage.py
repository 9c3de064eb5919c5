"""The measurement file, `.take`: a safetensors file that every later release must open.

Version 1 has the metadata `format`, `version` and `kind`, and the tensors `times`, `values` and
`seen`, all as `Measurements` describes them. Three more items of metadata are optional: `columns`
and `warnings`, each a JSON list of strings, and `checksum`, a CRC-32 of all the rest.
"""

import json
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast, get_args

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically
from lipdrift.inputs.limits import MAX_ARRAY_BYTES, MAX_MAGNITUDE, check_limit, check_size
from lipdrift.measurements import WIDTHS, Kind, Measurements, check_measurements, compact

SUFFIX = ".take"

_FORMAT = "lipdrift-measurements"
_VERSION = 1
_TYPES = {"times": "F64", "values": "F32", "seen": "BOOL"}
_DAMAGED = "the file is damaged, or is not a lipdrift measurement file"
_REMEDY = "cut the recording into parts"

_Tensors: TypeAlias = dict[str, NDArray[Any]]


class Stored(NamedTuple):
    """A measurement file's measurements, and the warnings that measuring their footage gave."""

    measurements: Measurements
    warnings: tuple[str, ...]


def save_measurements(path: str | os.PathLike[str], measurements: Measurements) -> None:
    """Write a measurement file, whole or not at all. Its name should end in `.take`.

    Raises:
        LipdriftError: It cannot be written, or could not be read back.
    """
    check_measurements(measurements, "what follows the path in save_measurements")
    try:
        content = encode(measurements)
    except LipdriftError as error:
        raise LipdriftError(f"cannot write {path}: {error}") from error
    if compact(measurements.values[np.asarray(measurements.seen, bool)]).dtype == np.float64:
        raise LipdriftError(
            f"cannot write {path}: {SUFFIX} keeps too few digits for these values: "
            "subtract their large offset, or write .csv"
        )
    write_atomically(Path(path), content)


def encode(measurements: Measurements, warnings: Sequence[str] = ()) -> bytes:
    """The content of a measurement file. It refuses whatever `decode` would refuse."""
    tensors: _Tensors = {
        "times": np.ascontiguousarray(measurements.times, np.float64),
        "values": np.ascontiguousarray(measurements.values, np.float32),
        "seen": np.ascontiguousarray(measurements.seen, bool),
    }
    _check(measurements.kind, tensors, measurements.columns)
    metadata = {"format": _FORMAT, "version": str(_VERSION), "kind": measurements.kind}
    for name, texts in ("columns", measurements.columns), ("warnings", warnings):
        if texts:
            metadata[name] = json.dumps(list(texts))
    content = safetensors.numpy.save(tensors, metadata | {"checksum": _checksum(metadata, tensors)})
    check_limit(len(content), MAX_ARRAY_BYTES, "bytes", _REMEDY)
    return content


def load(path: Path) -> Stored:
    """All that a measurement file holds."""
    check_limit(path.stat().st_size, MAX_ARRAY_BYTES, "bytes", _REMEDY)
    return decode(path.read_bytes())


def decode(content: bytes) -> Stored:
    """What `encode` was given, with its times moved to start at 0."""
    try:
        stored = dict(safetensors.deserialize(content))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise LipdriftError(_DAMAGED) from error
    # safetensors has checked the header, but it returns metadata only when it opens a file itself.
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    metadata = header.get("__metadata__")
    if not metadata or metadata.get("format") != _FORMAT:
        raise LipdriftError(_DAMAGED)
    if metadata.get("version") != str(_VERSION):
        raise LipdriftError("the file is from a newer lipdrift: upgrade to read it")
    if {name: stored[name]["dtype"] for name in _TYPES if name in stored} != _TYPES:
        raise LipdriftError(_DAMAGED)
    if not all(stored[name]["data"] and len(stored[name]["shape"]) <= 2 for name in _TYPES):
        raise LipdriftError(_DAMAGED)
    tensors = {
        name: np.frombuffer(stored[name]["data"], dtype).reshape(stored[name]["shape"])
        for name, dtype in zip(_TYPES, ("<f8", "<f4", "u1"), strict=True)
    }
    checksum = metadata.pop("checksum", None)
    if checksum is not None and checksum != _checksum(metadata, tensors):
        raise LipdriftError("the file is damaged: its content does not match its checksum")
    kind, columns = metadata.get("kind", ""), _texts(metadata, "columns")
    _check(kind, tensors, columns, "the file is damaged: ")
    times, values, seen = tensors.values()
    measurements = Measurements(cast(Kind, kind), times - times[0], values, seen != 0, columns)
    return Stored(measurements, _texts(metadata, "warnings"))


def _checksum(metadata: dict[str, str], tensors: _Tensors) -> str:
    checksum = zlib.crc32(json.dumps(metadata, sort_keys=True).encode())
    for name in _TYPES:
        checksum = zlib.crc32(tensors[name].ravel().view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def _texts(metadata: dict[str, str], name: str) -> tuple[str, ...]:
    try:
        texts = json.loads(metadata.get(name, "[]"))
    except (ValueError, RecursionError) as error:
        raise LipdriftError(_DAMAGED) from error
    if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
        raise LipdriftError(_DAMAGED)
    return tuple(texts)


def _check(kind: str, tensors: _Tensors, columns: Sequence[str], prefix: str = "") -> None:
    """Refuse tensors that break a rule of `Measurements`. `prefix` starts the message."""
    times, values, seen = (tensors[name] for name in _TYPES)
    if not (values.ndim == 2 and values.size and times.shape == seen.shape == values.shape[:1]):
        raise LipdriftError(f"{prefix}there must be frames, each with a time and a row of values")
    check_size(len(values), width := values.shape[1], values.itemsize)
    if kind not in get_args(Kind) or width not in WIDTHS.get(cast(Kind, kind), (width,)):
        fault = f"no measurements of kind {kind[:20]!r} have {width} values a frame"
    elif columns and not len(set(columns)) == len(columns) == width:
        fault = "each column must have a name of its own"
    elif not all(-MAX_MAGNITUDE <= x.min() <= x.max() <= MAX_MAGNITUDE for x in (times, values)):
        fault = f"a time or a value is not finite, or is larger than {MAX_MAGNITUDE:g}"
    elif not (np.diff(times - times[0]) > 0).all():
        fault = "the times do not rise"
    else:
        return
    raise LipdriftError(prefix + fault)
