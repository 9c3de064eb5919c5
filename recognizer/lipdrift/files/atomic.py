"""Writing a file so that a crash, Ctrl-C or a full disk never leaves half of it.

The content is written in a hidden, private folder beside the target, and then takes the target's
name. The writer holds a lock in that folder, so the next write can tell one that a kill left behind
from one in use, and removes it.
"""

import errno
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lipdrift.errors import LipdriftError

_PREFIX, _SUFFIX = ".lipdrift-", ".partial"
_UNLOCKED_SECONDS = 60  # far longer than a live writer goes without its lock


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    """Replace `path` with `content` in one step, or leave it as it was.

    The file keeps its mode, and its owner where that is allowed. A `private` one can be read only
    by its owner, whatever its mode was. A symbolic link stays, and the file that it names is
    replaced. A device or a pipe is written to.
    """
    with _naming(path):
        present = _replaceable(path)
        if present and not stat.S_ISREG(present.st_mode):
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        remove_abandoned(target.parent)
        with _partial(target.parent) as partial:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if present:
                _copy_permissions(present, partial)
            if private:
                make_private(partial)
            partial.replace(target)
        sync_folder(target.parent)


def make_private(path: Path) -> None:
    """Shut other accounts out of a file or folder, if it is there and its disk has modes."""
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)


def private_folder(folder: Path) -> None:
    """Make a folder that only its owner can enter, or mend the one that is there."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(folder)


def check_writable(path: Path) -> None:
    """Raise now what `write_atomically` would raise after the work, leaving `path` as it is."""
    with _naming(path):
        present = _replaceable(path)
        if not present or stat.S_ISREG(present.st_mode):
            _try_writing(Path(os.path.realpath(path)).parent)


def prepare_folder(folder: Path) -> None:
    """Make a folder for output, and refuse it before any work if no file can be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LipdriftError(f"cannot make the folder {folder}: {error.strerror}") from error
    with _naming(folder):
        _try_writing(folder)


def remove_abandoned(folder: Path) -> None:
    """Remove what writers that were killed have left."""
    import filelock

    for scratch in folder.glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError, NotImplementedError):
            # A writer takes its lock before it makes its file.
            old = time.time() - scratch.stat().st_mtime > _UNLOCKED_SECONDS
            if old or (scratch / "content").exists():
                filelock.FileLock(scratch / "lock").acquire(blocking=False).lock.release()
                shutil.rmtree(scratch)


def sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut. Windows and some network shares cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _try_writing(folder: Path) -> None:
    with _partial(folder) as partial:
        partial.write_bytes(b"\0")  # a full disk still takes an empty file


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
def _partial(folder: Path) -> Iterator[Path]:
    """A name for a new file, which nobody else can reach until it is moved."""
    import filelock  # it takes 50 ms, which a program that only reads need not spend

    with ExitStack() as stack:
        made = tempfile.TemporaryDirectory(_SUFFIX, _PREFIX, folder, ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(made))
        with suppress(OSError, NotImplementedError):  # some network shares have no locks
            stack.enter_context(filelock.FileLock(scratch / "lock", blocking=False))
        yield scratch / "content"


def _copy_permissions(like: os.stat_result, path: Path) -> None:
    """As far as the account and the disk allow: only root gives a file away, and FAT has none."""
    if sys.platform != "win32":
        for owner, group in (-1, like.st_gid), (like.st_uid, -1):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(like.st_mode))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LipdriftError(f"cannot write {path}: {error.strerror}") from error
