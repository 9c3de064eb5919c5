"""How a live source is named."""

import re
from pathlib import Path

CAMERA = "camera:"
STANDARD_INPUT = "-"

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# A `Path` has made one slash of the two. People leave a password's own @ and / unescaped.
_PASSWORD = re.compile(r"^([a-z][a-z0-9+.-]+:/+[^:/]*:).*@", re.IGNORECASE | re.DOTALL)
_SECRET_FIELD = re.compile(r"((?:pass\w*|pwd|token|key|secret|auth\w*)=)[^&;]*", re.IGNORECASE)
_ADDRESS = re.compile(r"(rtsp|http|rtmp)s?:/", re.IGNORECASE)


def is_url(source: str) -> bool:
    """Whether a source begins with a scheme, such as `rtsp://`."""
    return _URL.match(source) is not None


def is_address(source: str) -> bool:
    """Whether a source is a URL, or was one before it was made a `Path`."""
    return is_url(source) or _ADDRESS.match(source) is not None


def is_live(source: str) -> bool:
    """Whether a source is a camera, a URL, a pipe or standard input: it can be read only once."""
    if source == STANDARD_INPUT or source.startswith(CAMERA) or is_url(source):
        return True
    try:
        return Path(source).is_fifo()
    except OSError:  # whoever reads it says why
        return False


def display_name(source: str) -> str:
    """A source's name, less any password or token in a URL."""
    if not is_address(source):
        return source
    return _SECRET_FIELD.sub(r"\1***", _PASSWORD.sub(r"\1***@", source))
