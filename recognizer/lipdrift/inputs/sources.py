"""Telling one kind of input from another, and reading it whole or as a stream."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs import cache, storage
from lipdrift.inputs.folders import frame_files
from lipdrift.inputs.limits import MAX_FRAMES, check_limit
from lipdrift.inputs.matrices import MATRIX_SUFFIXES, read_matrix
from lipdrift.measurements import DEFAULT_FPS, Frame, Kind, Measurements, check_fps
from lipdrift.vision.models import ModelsError

MEASURED_SUFFIXES = {storage.SUFFIX, *MATRIX_SUFFIXES}

_CAMERA = "camera:"
_MOST_FRAMES_HELD = 3600  # a stream that ends within this many frames is cached too


def read_measurements(
    path: str | os.PathLike[str], *, mouth_only: bool = False, fps: float = DEFAULT_FPS
) -> Measurements:
    """Measure a whole recording, with times from 0. Footage is cached by its content.

    Args:
        path: A video, a folder of numbered frames, a `.npy` or `.csv` matrix with a row for each
            frame, or a `.take` file.
        mouth_only: The footage shows the mouth alone, so measure `mouth` and not `lips`.
        fps: The rate of input that has no timestamps.
    """
    check_fps(fps)
    path = Path(path)
    with naming(path):
        found = _look_up(path, mouth_only, fps)
        if isinstance(found, Measurements):
            return found
        measurements = Measurements.from_frames(_kind(mouth_only), _measure(path, mouth_only, fps))
        cache.keep(found, measurements)
        return measurements


def stream_frames(
    source: str | os.PathLike[str], *, mouth_only: bool = False, fps: float = DEFAULT_FPS
) -> Iterator[Frame]:
    """The frames of what `read_measurements` reads, or of `camera:N`, each as it is measured.

    Memory does not grow with the length of the footage. A fault is raised when it is reached.
    """
    check_fps(fps)
    source = os.fspath(source)
    with naming(source):
        if source.startswith(_CAMERA):
            yield from _watch(source.removeprefix(_CAMERA), mouth_only)
            return
        found = _look_up(Path(source), mouth_only, fps)
        if isinstance(found, Measurements):
            yield from found
            return
        held: list[Frame] = []
        for frame in _measure(Path(source), mouth_only, fps):
            if len(held) <= _MOST_FRAMES_HELD:
                held.append(frame)
            yield frame
        if len(held) <= _MOST_FRAMES_HELD:
            cache.keep(found, Measurements.from_frames(_kind(mouth_only), held))


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Start the message of any fault in reading `source` with its name."""
    try:
        yield
    except ModelsError:
        raise
    except LipdriftError as error:
        raise LipdriftError(f"{source}: {error}") from error
    except OSError as error:
        raise LipdriftError(f"{source}: {error.strerror or error}") from error


def _look_up(path: Path, mouth_only: bool, fps: float) -> Measurements | Path:
    """The measurements, if no footage need be decoded for them; else their place in the cache."""
    if path.is_dir():
        files = frame_files(path)
        if not files:
            raise LipdriftError("the folder holds no numbered images, such as 1.jpg and 2.jpg")
        check_limit(len(files), MAX_FRAMES, "frames", "split the folder")
        entry = cache.entry_for(files, f"{_kind(mouth_only)} {float(fps)}")
        return cache.recall(entry) or entry
    if not path.is_file():
        raise LipdriftError("not a regular file" if path.exists() else "no such file or folder")
    if not path.stat().st_size:
        raise LipdriftError("the file is empty")
    if path.suffix.lower() == storage.SUFFIX:
        return storage.load_measurements(path)
    if path.suffix.lower() in MATRIX_SUFFIXES:
        return read_matrix(path, fps)
    entry = cache.entry_for([path], _kind(mouth_only))
    return cache.recall(entry) or entry


def _kind(mouth_only: bool) -> Kind:
    return "mouth" if mouth_only else "lips"


def _measure(path: Path, mouth_only: bool, fps: float) -> Iterator[Frame]:
    from lipdrift.inputs.footage import measure, timed_images

    for count, frame in enumerate(measure(timed_images(path, fps), mouth_only=mouth_only), 1):
        check_limit(count, MAX_FRAMES, "frames", "cut the video into parts")
        yield frame


def _watch(number: str, mouth_only: bool) -> Iterator[Frame]:
    from lipdrift.inputs.footage import measure
    from lipdrift.inputs.video import camera_images

    if not (number.isdecimal() and len(number) <= 2):
        raise LipdriftError("a camera is named by its number, as in camera:0")
    return measure(camera_images(int(number)), mouth_only=mouth_only)
