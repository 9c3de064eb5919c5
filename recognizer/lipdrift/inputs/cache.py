"""Measurements kept under a digest of the footage, so that nothing is decoded twice."""

import functools
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from lipdrift.cache import cache_folder
from lipdrift.errors import LipdriftError
from lipdrift.inputs.storage import SUFFIX, load_measurements, save_measurements
from lipdrift.measurements import Measurements

_RECIPE = 1  # raise it with any change to what is measured


def entry_for(files: Sequence[Path], settings: str) -> Path:
    """Where the measurements of these files' content, under these settings, are kept."""
    digest = hashlib.sha256(f"{_RECIPE} {settings}".encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return cache_folder() / "measurements" / f"{digest.hexdigest()[:32]}{SUFFIX}"


def recall(entry: Path) -> Measurements | None:
    """What is kept at `entry`, or None if that is missing or damaged."""
    try:
        return load_measurements(entry)
    except (OSError, LipdriftError):
        return None


def keep(entry: Path, measurements: Measurements) -> None:
    """Keep measurements if there is room. The work goes on without them if there is not."""
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        save_measurements(entry, measurements)
    except (OSError, LipdriftError):
        _warn_once(entry.parent)


@functools.cache
def _warn_once(folder: Path) -> None:
    logging.getLogger(__name__).warning(
        "cannot cache measurements in %s: set LIPDRIFT_CACHE to a writable folder", folder
    )
