"""Recognises the names of live sources, and shows them without their secrets."""

import os
import re
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.live.urls import without_secrets

STANDARD_INPUT = "-"

_CAMERA = "camera:"
_VARIABLE = "env:"  # which keeps a URL's password out of the list of processes
_DEVICES = ("/dev/video", "/dev/v4l/")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ADDRESS = re.compile(r"(rtsp|http|rtmp)s?:/", re.IGNORECASE)  # a `Path` makes one slash of two


def is_url(source: str) -> bool:
    """Whether a source begins with a scheme, such as `rtsp://`."""
    return _URL.match(source) is not None


def is_address(source: str) -> bool:
    """Whether a source is a URL, or was one before it was made a `Path`."""
    return is_url(source) or _ADDRESS.match(source) is not None


def is_camera(source: str) -> bool:
    """Whether a source is a camera of this machine."""
    return _looked_up(source).startswith((_CAMERA, *_DEVICES))


def is_live(source: str) -> bool:
    """Whether a source is a camera, a URL, a pipe or standard input: it can be read only once."""
    if source == STANDARD_INPUT or source.startswith(_VARIABLE):
        return True
    try:
        return is_camera(source) or is_url(source) or Path(source).is_fifo()
    except OSError:  # the file's reader will report it
        return False


def resolve(source: str) -> str:
    """The source itself or, for `env:NAME`, the one that this environment variable holds."""
    if (found := _looked_up(source)).startswith(_VARIABLE):
        raise LipdriftError("that environment variable must hold a camera, a URL or a pipe")
    return found


def camera_device(source: str) -> int | str:
    """The number or the device's path of a source that `is_camera`."""
    device = source.removeprefix(_CAMERA)
    if device.startswith(_DEVICES):
        return device
    if device.isdecimal() and len(device) <= 2:
        return int(device)
    raise LipdriftError("a camera is named by its number, as in camera:0, or by its path in /dev")


def display_name(source: str) -> str:
    """A source's name, less any password or token in a URL."""
    found = _looked_up(source)
    if is_address(found):
        return without_secrets(found)
    return found if is_camera(found) else source  # a variable may hold a mistyped URL's password


def _looked_up(source: str) -> str:
    if source.startswith(_VARIABLE):
        return os.environ.get(source.removeprefix(_VARIABLE)) or source
    return source
