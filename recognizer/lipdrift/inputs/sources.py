"""Chooses the reader for an input, and reads it whole or as a stream."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs import storage
from lipdrift.inputs.cache import entry_for, keep, recall
from lipdrift.inputs.folders import frame_files
from lipdrift.inputs.limits import MAX_FRAMES, check_length, check_limit
from lipdrift.inputs.live.names import display_name, is_address, is_live
from lipdrift.inputs.matrices import MATRIX_SUFFIXES, read_matrix
from lipdrift.inputs.table_layout import DecimalMark
from lipdrift.inputs.tables import AmbiguousError
from lipdrift.inputs.warning import Warn, logged
from lipdrift.measurements import DEFAULT_FPS, Frame, Kind, Measurements, check_fps
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision.models import ModelsError

__all__ = [
    "MEASURED_SUFFIXES",
    "display_name",
    "naming",
    "needs_tracking",
    "read_measurements",
    "stream_frames",
]

MEASURED_SUFFIXES = {storage.SUFFIX, *MATRIX_SUFFIXES}

_MOST_FRAMES_HELD = 3600  # two minutes at 30 fps. `stream_frames` caches nothing longer.


def read_measurements(
    path: str | os.PathLike[str],
    *,
    mouth_only: bool = False,
    fps: float | None = None,
    columns: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    cache: bool = True,
    max_seconds: Seconds | None = None,
    warn: Warn | None = None,
) -> Measurements:
    """Measure a whole recording, with times from 0. Footage is cached by its content.

    Args:
        path: A video, a folder of numbered frames, a `.npy` or `.csv` matrix with a row for each
            frame, or a `.take` file.
        mouth_only: The footage shows the mouth alone, so measure `mouth` and not `lips`.
        fps: The rate of input that has no timestamps. Without it that is 30, and a matrix takes
            the rate of the bank that reads it.
        columns: A table's features: names, patterns such as `x_*`, or `column 2` if it has none.
        decimal: A table's decimal mark, where its numbers do not show it.
        cache: False neither reads the cache nor leaves anything in it.
        max_seconds: Refuse a longer recording, where possible before measuring it.
        warn: Receives each warning, without the file's name. Without it, they are logged.
    """
    if isinstance(columns, str):
        raise LipdriftError(f"columns takes a list of names, such as {columns.split(',')}")
    path, rate = Path(path), _rate(fps)
    warn = warn or logged(path)
    with naming(path):
        _check_readable(path)
        if not _is_measured(path):
            frames = _footage(path, mouth_only, rate, cache, warn, MAX_FRAMES, max_seconds)
            found = Measurements.from_frames(_kind(mouth_only), frames)
        elif path.suffix.lower() == storage.SUFFIX:
            found = storage.load(path).measurements.in_order_of(columns)
        else:
            found = read_matrix(path, fps, columns, decimal, warn)
        if max_seconds:
            check_length(found.times[-1], max_seconds)
        return found


def stream_frames(
    source: str | os.PathLike[str],
    *,
    mouth_only: bool = False,
    fps: float | None = None,
    cache: bool = True,
    retry: bool = False,
    warn: Warn | None = None,
) -> Iterator[Frame] | Measurements:
    """The frames of what `read_measurements` reads, or of a live source, each as it is measured.

    Memory does not grow with the length of the footage. A fault is raised when it is reached.
    A table is read at once and returned as `Measurements`, from which a recogniser learns its
    columns' names and whether it has times.

    Args:
        source: A recording, `camera:N` or a camera's path in /dev, an RTSP or HTTP URL,
            `env:NAME`, a pipe, or `-` for standard input.
        retry: Wait for a camera or URL that is lost to come back, giving frames with no face
            meanwhile. Without it, the loss is raised.
    """
    source, rate = os.fspath(source), _rate(fps)
    warn = warn or logged(display_name(source))
    if is_live(source):
        from lipdrift.inputs.live.watching import watch

        frames = watch(source, mouth_only=mouth_only, fps=rate, retry=retry, warn=warn)
        return _named(source, frames)
    path = Path(source)
    with naming(path):
        _check_readable(path)
    if not _is_measured(path):
        return _named(source, _footage(path, mouth_only, rate, cache, warn, _MOST_FRAMES_HELD))
    recording = read_measurements(path, fps=fps, warn=warn)
    return recording if recording.kind == "vector" else iter(recording)


def needs_tracking(path: Path, *, mouth_only: bool, fps: float) -> bool:
    """Whether `path` may be footage whose measurements are not in the cache."""
    if _is_measured(path):
        return False
    try:
        _check_readable(path)
        return not entry_for(path, _kind(mouth_only), fps).exists()
    except (OSError, LipdriftError):  # reading it will name the fault
        return True


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Start the message of any fault in reading `source` with its name."""
    try:
        yield
    except ModelsError:
        raise
    except LipdriftError as error:
        kind = AmbiguousError if isinstance(error, AmbiguousError) else LipdriftError
        raise kind(f"{display_name(str(source))}: {error}") from error
    except OSError as error:
        raise LipdriftError(f"{display_name(str(source))}: {error.strerror or error}") from error


def _named(source: str, frames: Iterator[Frame]) -> Iterator[Frame]:
    with naming(source):
        yield from frames


def _rate(fps: float | None) -> float:
    check_fps(rate := DEFAULT_FPS if fps is None else fps)
    return rate


def _footage(
    path: Path,
    mouth_only: bool,
    fps: float,
    cache: bool,
    warn: Warn,
    most_cached: int,
    max_seconds: Seconds | None = None,
) -> Iterator[Frame]:
    """The frames from the cache, or as they are measured. Up to `most_cached` are then cached."""
    entry = entry_for(path, _kind(mouth_only), fps) if cache else None
    if entry and (kept := recall(entry)):
        for warning in kept.warnings:
            warn(warning)
        yield from kept.measurements
        return
    from lipdrift.inputs.footage import measure, timed_images

    held: list[Frame] = []
    warnings: list[str] = []

    def note(warning: str) -> None:
        warnings.append(warning)
        warn(warning)

    images = timed_images(path, fps, note, max_seconds)
    for count, frame in enumerate(measure(images, mouth_only=mouth_only, warn=note), 1):
        check_limit(count, MAX_FRAMES, "frames", "cut the video into parts")
        if len(held) <= most_cached:
            held.append(frame)
        yield frame
    if entry and len(held) <= most_cached:
        keep(entry, Measurements.from_frames(_kind(mouth_only), held), warnings, warn)


def _is_measured(path: Path) -> bool:
    """Whether `path` holds measurements, and not footage."""
    return path.suffix.lower() in MEASURED_SUFFIXES and not path.is_dir()


def _check_readable(path: Path) -> None:
    if path.is_dir():
        if not (files := frame_files(path)):
            raise LipdriftError("the folder holds no numbered images, such as 1.jpg and 2.jpg")
        check_limit(len(files), MAX_FRAMES, "frames", "split the folder")
    elif path.is_file():
        if not path.stat().st_size:
            raise LipdriftError("the file is empty")
    elif is_address(str(path)):
        raise LipdriftError("only `recognize` reads a URL: download it first")
    elif is_live(str(path)):
        raise LipdriftError("only `recognize` reads a live source: record it to a file first")
    else:
        raise LipdriftError("not a regular file" if path.exists() else "no such file or folder")


def _kind(mouth_only: bool) -> Kind:
    return "mouth" if mouth_only else "lips"
