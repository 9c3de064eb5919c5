"""Measurements kept under a digest of the footage, so that nothing is decoded twice.

An entry is a `.take` file. Its name is a digest of the footage's content and then one of how it
was measured, so every entry of one recording can be found from the recording.
"""

import functools
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lipdrift.atomic import remove_abandoned, write_atomically
from lipdrift.cache import cache_folder
from lipdrift.errors import LipdriftError
from lipdrift.inputs import storage
from lipdrift.inputs.folders import frame_files, frame_places, is_untimed
from lipdrift.measurements import DEFAULT_FPS, Kind, Measurements

_RECIPE = 2  # raise it with any change to what is measured
_ENTRY = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{12})?\.take")  # recipe 1 made one digest of both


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
    how = _digest(settings.encode())[:12]
    return measurements_folder() / f"{_digest(_contents(footage))}-{how}{storage.SUFFIX}"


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


def entries(paths: Iterable[Path] | None = None) -> list[Path]:
    """Every entry, or those of the footage at or below `paths`, however it was measured."""
    every = sorted(
        entry for entry in measurements_folder().glob("*") if _ENTRY.fullmatch(entry.name)
    )
    if paths is None:
        return every
    digests = {digest for path in paths for digest in _digests_within(path)}
    return [entry for entry in every if entry.name[:32] in digests]


def forget(path: str | os.PathLike[str]) -> None:
    """Remove the entries of a video, or of all the footage in a folder."""
    remove(entries([Path(path)]))


def remove(unwanted: Iterable[Path]) -> None:
    """Remove these entries, and any that a kill left half written."""
    for entry in unwanted:
        entry.unlink(missing_ok=True)
    remove_abandoned(measurements_folder())


def _digests_within(path: Path) -> Iterator[str]:
    path.stat()  # a mistyped name must not pass for footage that has no entry
    for each in (path, *path.rglob("*")):
        if each.is_dir() or each.is_file():
            contents = _contents(each)
            yield _digest(contents)
            for kind in "lips", "mouth":
                settings = f"1 {kind} {DEFAULT_FPS}" if each.is_dir() else f"1 {kind}"
                yield _digest(settings.encode() + contents)  # the name under recipe 1


def _contents(footage: Path) -> bytes:
    """The digests of a video, or of each frame in a folder, end to end."""
    digests = []
    for path in frame_files(footage) if footage.is_dir() else [footage]:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return b"".join(digests)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@functools.cache
def _warn_once(folder: Path) -> None:
    logging.getLogger(__name__).warning(
        "cannot cache measurements in %s: set LIPDRIFT_CACHE to a writable folder", folder
    )
