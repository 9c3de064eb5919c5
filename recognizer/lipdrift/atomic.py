"""Writing a file so that a crash, Ctrl-C or a full disk never leaves half of it.

The content goes to a hidden `.partial` file beside the target, which then takes the target's name.
Its writer holds a lock on it, so the next write to that folder can tell one that a kill left behind
from one in use, and removes it.
"""

import errno
import os
import re
import stat
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lipdrift.errors import LipdriftError

if sys.platform != "win32":
    import fcntl

_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")
_UNLOCKED_SECONDS = 60  # far longer than a live writer goes without its lock


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step, or leave it as it was.

    The file keeps its mode, and its owner where that is allowed. A symbolic link stays, and the
    file that it names is replaced. A device or a pipe is written to.
    """
    with _naming(path):
        present = _replaceable(path)
        if present and not stat.S_ISREG(present.st_mode):
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        remove_abandoned(target.parent)
        with _partial(target.parent, present) as (partial, file):
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # which renames no open file
                file.close()
            partial.replace(target)
        _sync(target.parent)


def check_writable(path: Path) -> None:
    """Raise now what `write_atomically` would raise after the work, leaving `path` as it is."""
    with _naming(path):
        present = _replaceable(path)
        if not present or stat.S_ISREG(present.st_mode):
            _try_writing(Path(os.path.realpath(path)).parent, present)


def prepare_folder(folder: Path) -> None:
    """Make a folder for output, and refuse it before any work if no file can be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LipdriftError(f"cannot make the folder {folder}: {error.strerror}") from error
    with _naming(folder):
        _try_writing(folder, None)


def remove_abandoned(folder: Path) -> None:
    """Remove the partial files of writers that were killed."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _PARTIAL.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with suppress(OSError):
                    _remove_unless_in_use(Path(entry))


def _try_writing(folder: Path, like: os.stat_result | None) -> None:
    with _partial(folder, like) as (_, file):
        file.write(b"\0")  # a full disk still takes an empty file
        file.flush()


def _sync(folder: Path) -> None:
    """Make a rename outlast a power cut. Windows and some network shares cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove_unless_in_use(partial: Path) -> None:
    status = partial.stat()
    old = time.time() - status.st_mtime > _UNLOCKED_SECONDS
    if sys.platform == "win32":  # which removes no open file
        if old:
            partial.unlink()
    elif old or status.st_size:  # a writer takes its lock before it writes
        with partial.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            partial.unlink()


def _replaceable(path: Path) -> os.stat_result | None:
    """The status of what is at `path`, if anything is. A folder or a protected file is refused."""
    try:
        present = path.stat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(present.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "the file is read-only")
    return present


@contextmanager
def _partial(folder: Path, like: os.stat_result | None) -> Iterator[tuple[Path, BinaryIO]]:
    partial = folder / f".{uuid.uuid4().hex}.partial"
    mode = stat.S_IMODE(like.st_mode) if like else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if sys.platform != "win32":
                with suppress(OSError):  # some network shares have no locks
                    fcntl.flock(file, fcntl.LOCK_EX)
                if like:
                    _copy_permissions(like, file.fileno())
            yield partial, file
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(like: os.stat_result, descriptor: int) -> None:
    """As far as the account and the disk allow: only root gives a file away, and FAT has none."""
    for owner, group in (-1, like.st_gid), (like.st_uid, -1):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(like.st_mode))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LipdriftError(f"cannot write {path}: {error.strerror}") from error
