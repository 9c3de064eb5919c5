"""The small text files that people write for a command, such as a grammar."""

from pathlib import Path

from lipdrift.errors import LipdriftError

_MOST_CHARACTERS = 1_000_000  # far more than anyone types, and little memory


def read_text(path: Path, what: str) -> str:
    """The file's text. `what` names it in an error, as in "the grammar"."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MOST_CHARACTERS + 1)
    except OSError as error:
        raise LipdriftError(f"cannot read {what} {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise LipdriftError(f"{what} {path} is not UTF-8 text; save it as UTF-8") from error
    if len(text) > _MOST_CHARACTERS:
        raise LipdriftError(f"{what} {path} is longer than {_MOST_CHARACTERS:,} characters")
    if not text.strip():
        raise LipdriftError(f"{what} {path} is empty")
    return text
