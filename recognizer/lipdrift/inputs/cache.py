"""Measurements kept under a digest of the footage, so that nothing is decoded twice.

An entry is a `.take` file. Its name is a digest of the footage's content and then one of how it
was measured, so every entry of one recording can be found from the recording.
"""

import functools
import hashlib
import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lipdrift.atomic import remove_abandoned, write_atomically
from lipdrift.cache import cache_folder
from lipdrift.errors import LipdriftError
from lipdrift.inputs import storage
from lipdrift.inputs.folders import frame_files, frame_places, is_untimed
from lipdrift.measurements import Kind, Measurements

_RECIPE = 2  # raise it with any change to what is measured


def measurements_folder() -> Path:
    """The folder of the entries, which may not exist yet."""
    return cache_folder() / "measurements"


def entry_for(footage: Path, kind: Kind, fps: float) -> Path:
    """Where the measurements of a video or a folder of frames are kept."""
    settings = f"{_RECIPE} {kind}"
    if is_untimed(footage):
        settings += (
            f" {float(fps)} {frame_places(frame_files(footage)) if footage.is_dir() else ''}"
        )
    how = hashlib.sha256(settings.encode()).hexdigest()[:12]
    return measurements_folder() / f"{_digest(footage)}-{how}{storage.SUFFIX}"


def recall(entry: Path) -> storage.Stored | None:
    """What is kept at `entry`, or None if that is missing or damaged."""
    try:
        return storage.load(entry)
    except (OSError, LipdriftError):
        return None


def keep(entry: Path, measurements: Measurements, warnings: Sequence[str]) -> None:
    """Keep measurements if there is room. The work goes on without them if there is not."""
    try:
        content = storage.encode(measurements, warnings)
    except LipdriftError:  # more than a `.take` file holds
        return
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(entry, content)
    except (OSError, LipdriftError):
        _warn_once(entry.parent)


def entries(footage: str | os.PathLike[str] | None = None) -> list[Path]:
    """Every entry, or those of one video or folder of frames, however it was measured."""
    start = "" if footage is None else f"{_digest(Path(footage))}-"
    return sorted(measurements_folder().glob(f"{start}*{storage.SUFFIX}"))


def forget(footage: str | os.PathLike[str]) -> int:
    """Remove the entries of a video or a folder of frames, and return how many there were."""
    return remove(entries(footage))


def remove(unwanted: Iterable[Path]) -> int:
    """Remove these entries and any that a kill left half written, and count the former."""
    count = 0
    for entry in unwanted:
        entry.unlink(missing_ok=True)
        count += 1
    remove_abandoned(measurements_folder())
    return count


def _digest(footage: Path) -> str:
    digest = hashlib.sha256()
    for path in frame_files(footage) if footage.is_dir() else [footage]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


@functools.cache
def _warn_once(folder: Path) -> None:
    logging.getLogger(__name__).warning(
        "cannot cache measurements in %s: set LIPDRIFT_CACHE to a writable folder", folder
    )
