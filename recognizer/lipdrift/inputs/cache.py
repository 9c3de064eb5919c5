"""Caches measurements under a digest of their footage, so that nothing is decoded twice.

An entry is a `.take` file. Its name is a digest of the footage's content and then one of how it
was measured, so every entry of one recording can be found from the recording.

Entries show the lips of whoever was filmed, so only their owner may read them, and none is kept for
ever.
"""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, private_folder, remove_abandoned, write_atomically
from lipdrift.files.locations import cache_folder
from lipdrift.inputs import storage
from lipdrift.inputs.folders import frame_files, frame_places, is_untimed
from lipdrift.inputs.warning import Warn
from lipdrift.measurements import DEFAULT_FPS, Kind, Measurements

_RECIPES = {"lips": 3, "mouth": 3}  # versions: raise one whenever its measurements change
_ENTRY = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{12})?\.take")  # version 1 had a single digest

_DEFAULT_MEGABYTES = 2000  # eleven hours of faces at 30 fps
_KEPT_DAYS = 30  # since an entry was last used
_TIDY_EVERY = 0.01  # the share of the size limit that is written between two scans of all entries

_written: dict[Path, int] = {}  # for each folder, this process's bytes since it last tidied


def measurements_folder() -> Path:
    """The folder of the entries, which may not exist yet."""
    return cache_folder() / "measurements"


def entry_for(footage: Path, kind: Kind, fps: float) -> Path:
    """Where the measurements of a video or a folder of frames are kept."""
    settings = f"{_RECIPES[kind]} {kind}"
    if is_untimed(footage):
        places = frame_places(frame_files(footage)) if footage.is_dir() else ""
        settings += f" {float(fps)} {places}"
    how = _digest(settings.encode())[:12]
    return measurements_folder() / f"{_digest(_contents(footage))}-{how}{storage.SUFFIX}"


def recall(entry: Path) -> storage.Stored | None:
    """What is kept at `entry`, or None if that is missing or damaged."""
    _tidy_if_due(0)
    try:
        stored = storage.load(entry)
    except (OSError, LipdriftError):
        return None
    with suppress(OSError):  # a cache may be read-only
        os.utime(entry)
    return stored


def keep(entry: Path, measurements: Measurements, warnings: Sequence[str], warn: Warn) -> None:
    """Cache measurements and the warnings that came with them. A failure only costs a warning."""
    try:
        content = storage.encode(measurements, warnings)
    except LipdriftError:  # more than a `.take` file holds
        return
    try:
        private_folder(entry.parent)
        write_atomically(entry, content, private=True)
    except (OSError, LipdriftError):
        warn(
            f"cannot cache measurements in {entry.parent}: set LIPDRIFT_CACHE to a writable folder"
        )
    _tidy_if_due(len(content))


def tidy() -> None:
    """Make the entries private. Remove old ones, and the least recently used beyond the limit."""
    room, oldest = _size_limit(), time.time() - _KEPT_DAYS * 24 * 3600
    make_private(measurements_folder())
    found = []
    for entry in entries():
        with suppress(OSError):  # another process has just removed it
            found.append((entry.stat(), entry))
    for status, entry in sorted(found, key=lambda each: -each[0].st_mtime):
        room -= status.st_size
        if room < 0 or status.st_mtime < oldest:
            with suppress(OSError):
                entry.unlink()
        elif status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            make_private(entry)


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
    """Remove these entries, and any that a killed process left half written."""
    for entry in unwanted:
        entry.unlink(missing_ok=True)
    remove_abandoned(measurements_folder())
    for partial in measurements_folder().glob(".*.partial"):  # which earlier releases left as files
        if partial.is_file():
            partial.unlink(missing_ok=True)


def _tidy_if_due(size: int) -> None:
    """Tidy at this process's first use of the cache, and whenever it has written enough more."""
    folder = measurements_folder()
    if folder in _written and _written[folder] + size <= _TIDY_EVERY * _size_limit():
        _written[folder] += size
    else:
        tidy()
        _written[folder] = 0


def _size_limit() -> int:
    setting = os.environ.get("LIPDRIFT_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not setting.isdecimal():
        raise LipdriftError(f"LIPDRIFT_CACHE_MB must be a whole number, not {setting!r}")
    return int(setting) * 1_000_000


def _digests_within(path: Path) -> Iterator[str]:
    path.stat()  # a mistyped name must not pass for footage that has no entry
    for each in (path, *path.rglob("*")):
        if each.is_dir() or each.is_file():
            contents = _contents(each)
            yield _digest(contents)
            for kind in "lips", "mouth":
                settings = f"1 {kind} {DEFAULT_FPS}" if each.is_dir() else f"1 {kind}"
                yield _digest(settings.encode() + contents)  # the name in version 1


def _contents(footage: Path) -> bytes:
    """The digests of a video, or of each frame in a folder, end to end."""
    digests = []
    for path in frame_files(footage) if footage.is_dir() else [footage]:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return b"".join(digests)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
