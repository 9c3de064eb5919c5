"""Writing a file so that a crash, Ctrl-C or a full disk never leaves half of it."""

import os
import uuid
from pathlib import Path

from lipdrift.errors import LipdriftError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step, or leave it as it was."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LipdriftError(f"cannot write {path}: {error.strerror}") from error
