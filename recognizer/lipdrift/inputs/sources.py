"""Telling one kind of input from another, and reading it whole or as a stream."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs import storage
from lipdrift.inputs.cache import entry_for, keep, recall
from lipdrift.inputs.folders import frame_files
from lipdrift.inputs.limits import MAX_FRAMES, check_length, check_limit
from lipdrift.inputs.live.names import display_name, is_address, is_live
from lipdrift.inputs.matrices import MATRIX_SUFFIXES, read_matrix
from lipdrift.measurements import DEFAULT_FPS, Frame, Kind, Measurements, check_fps
from lipdrift.vision.models import ModelsError

__all__ = [
    "MEASURED_SUFFIXES",
    "display_name",
    "is_live",
    "naming",
    "read_measurements",
    "stream_frames",
]

MEASURED_SUFFIXES = {storage.SUFFIX, *MATRIX_SUFFIXES}

_log = logging.getLogger(__name__)

_MOST_FRAMES_HELD = 3600  # a stream that ends within this many frames is cached too


def read_measurements(
    path: str | os.PathLike[str],
    *,
    mouth_only: bool = False,
    fps: float = DEFAULT_FPS,
    cache: bool = True,
    max_seconds: Seconds | None = None,
) -> Measurements:
    """Measure a whole recording, with times from 0. Footage is cached by its content.

    Args:
        path: A video, a folder of numbered frames, a `.npy` or `.csv` matrix with a row for each
            frame, or a `.take` file.
        mouth_only: The footage shows the mouth alone, so measure `mouth` and not `lips`.
        fps: The rate of input that has no timestamps.
        cache: False neither reads the cache nor leaves anything in it.
        max_seconds: Refuse a longer recording, where possible before measuring it.
    """
    check_fps(fps)
    path = Path(path)
    with naming(path):
        found = _look_up(path, mouth_only, fps, cache)
        if isinstance(found, Measurements):
            if max_seconds:
                check_length(found.times[-1], max_seconds)
            return found
        warnings: list[str] = []
        frames = _measure(path, mouth_only, fps, warnings, max_seconds)
        measurements = Measurements.from_frames(_kind(mouth_only), frames)
        if found:
            keep(found, measurements, warnings)
        return measurements


def stream_frames(
    source: str | os.PathLike[str],
    *,
    mouth_only: bool = False,
    fps: float = DEFAULT_FPS,
    cache: bool = True,
    retry: bool = False,
) -> Iterator[Frame]:
    """The frames of what `read_measurements` reads, or of a live source, each as it is measured.

    Memory does not grow with the length of the footage. A fault is raised when it is reached.

    Args:
        source: A recording, `camera:N`, an RTSP or HTTP URL, a pipe, or `-` for standard input.
        retry: Wait for a camera or URL that is lost to come back, giving frames with no face
            meanwhile. Without it, the loss is raised.
    """
    check_fps(fps)
    source = os.fspath(source)
    if not is_live(source):
        return _named(source, _recorded_frames(Path(source), mouth_only, fps, cache))
    from lipdrift.inputs.live.watching import watch

    return _named(source, watch(source, mouth_only=mouth_only, fps=fps, retry=retry))


def _named(source: str, frames: Iterator[Frame]) -> Iterator[Frame]:
    with naming(source):
        yield from frames


def _recorded_frames(path: Path, mouth_only: bool, fps: float, cache: bool) -> Iterator[Frame]:
    found = _look_up(path, mouth_only, fps, cache)
    if isinstance(found, Measurements):
        yield from found
        return
    held: list[Frame] = []
    warnings: list[str] = []
    for frame in _measure(path, mouth_only, fps, warnings):
        if len(held) <= _MOST_FRAMES_HELD:
            held.append(frame)
        yield frame
    if found and len(held) <= _MOST_FRAMES_HELD:
        keep(found, Measurements.from_frames(_kind(mouth_only), held), warnings)


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Start the message of any fault in reading `source` with its name."""
    try:
        yield
    except ModelsError:
        raise
    except LipdriftError as error:
        raise LipdriftError(f"{display_name(str(source))}: {error}") from error
    except OSError as error:
        raise LipdriftError(f"{display_name(str(source))}: {error.strerror or error}") from error


def _look_up(path: Path, mouth_only: bool, fps: float, cache: bool) -> Measurements | Path | None:
    """The measurements, if no footage need be decoded for them; else any place in the cache."""
    if path.is_dir():
        files = frame_files(path)
        if not files:
            raise LipdriftError("the folder holds no numbered images, such as 1.jpg and 2.jpg")
        check_limit(len(files), MAX_FRAMES, "frames", "split the folder")
    elif not path.is_file():
        raise LipdriftError(_why_no_file(path))
    elif not path.stat().st_size:
        raise LipdriftError("the file is empty")
    elif path.suffix.lower() == storage.SUFFIX:
        return storage.load_measurements(path)
    elif path.suffix.lower() in MATRIX_SUFFIXES:
        return read_matrix(path, fps)
    if not cache:
        return None
    entry = entry_for(path, _kind(mouth_only), fps)
    if (kept := recall(entry)) is None:
        return entry
    for warning in kept.warnings:
        _log.warning("%s: %s", path, warning)
    return kept.measurements


def _why_no_file(path: Path) -> str:
    if is_address(str(path)):
        return "only `recognize` reads a URL: download it first"
    if is_live(str(path)):
        return "only `recognize` reads a live source: record it to a file first"
    if path.is_char_device():
        return "not a regular file: a camera is named by its number, as in camera:0"
    return "not a regular file" if path.exists() else "no such file or folder"


def _kind(mouth_only: bool) -> Kind:
    return "mouth" if mouth_only else "lips"


def _measure(
    path: Path,
    mouth_only: bool,
    fps: float,
    warnings: list[str],
    max_seconds: Seconds | None = None,
) -> Iterator[Frame]:
    """Measure footage. Its warnings are logged, and added to `warnings` for the cache."""
    from lipdrift.inputs.footage import measure, timed_images

    def warn(warning: str) -> None:
        warnings.append(warning)
        _log.warning("%s: %s", path, warning)

    frames = measure(timed_images(path, fps, warn, max_seconds), mouth_only=mouth_only, warn=warn)
    for count, frame in enumerate(frames, 1):
        check_limit(count, MAX_FRAMES, "frames", "cut the video into parts")
        yield frame
