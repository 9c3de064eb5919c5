"""Measuring the recordings that rows name, each once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.measurements import DEFAULT_FPS, Measurements, check_fps
from lipdrift.vision.models import ModelsError
from lipdrift.words import BACKGROUND
from lipdrift_training.datasets.rows import MAX_TAKE_FRAMES, Row
from lipdrift_training.takes import Take

_OVERHANG: Seconds = 0.1  # labels made from the sound may outlast the picture by this much


@dataclass(frozen=True)
class Unreadable:
    """A row that gave no take. `reason` is one line, to follow the row's `path`."""

    row: Row
    reason: str


def load_takes(
    rows: Sequence[Row],
    *,
    mouth_only: bool = False,
    fps: float = DEFAULT_FPS,
    jobs: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> list[Take | Unreadable]:
    """A take for each row, in order, or the reason why there is none.

    Args:
        rows: What `read_dataset` returned, or some of it.
        mouth_only: The footage shows the mouth alone.
        fps: The rate of input that has no timestamps.
        jobs: How many files to measure at once, on whichever joblib backend is in force.
        progress: Called after each file with the number done and their total.
    """
    check_fps(fps)
    files = list(dict.fromkeys(row.source for row in rows if isinstance(row.source, Path)))
    results = joblib.Parallel(n_jobs=jobs, return_as="generator")(
        joblib.delayed(_measure)(file, mouth_only, fps) for file in files
    )
    recordings: dict[Path, Measurements | str] = {}
    for file, result in zip(files, results, strict=True):
        recordings[file] = result
        if progress:
            progress(len(recordings), len(files))
    return [
        _take(row, recordings[row.source])
        if isinstance(row.source, Path)
        else _take(row, Measurements.from_matrix(row.source, fps))
        for row in rows
    ]


def _measure(file: Path, mouth_only: bool, fps: float) -> Measurements | str:
    try:
        return read_measurements(file, mouth_only=mouth_only, fps=fps)
    except ModelsError:
        raise
    except LipdriftError as error:
        return str(error).removeprefix(f"{file}: ")


def _take(row: Row, recording: Measurements | str) -> Take | Unreadable:
    if isinstance(recording, str):
        fault = recording
    elif not (fault := _span_fault(row, recording)):
        return Take(row.word, recording, row.start, row.end, row.context, row.columns)
    return Unreadable(row, f"{fault} ({row.place})" if row.place else fault)


def _span_fault(row: Row, recording: Measurements) -> str:
    """Why the row's span cannot be a take, or an empty string."""
    last = float(recording.times[-1])
    step = last / max(len(recording) - 1, 1)
    length = last + step
    start, end = row.start or 0.0, length if row.end is None else row.end
    if (start > 0 and start >= length - 1e-9) or end > length + max(step, _OVERHANG):
        return (
            f"the span from {start:g} s to {end:g} s lies outside the recording's {length:g} s: "
            "check the times, and --fps for input without timestamps"
        )
    first, stop = np.searchsorted(recording.times, [start, end])
    if stop - first > MAX_TAKE_FRAMES and row.word != BACKGROUND:
        return (
            f"a take of {stop - first:,} frames is over the limit of {MAX_TAKE_FRAMES:,}: "
            "give the word's start and end in a manifest"
        )
    # A word may be shorter than a frame, so the frames on either side count.
    if not recording.seen[max(first - 1, 0) : stop + 1].any():
        return f"no face was found from {start:g} s to {end:g} s"
    return ""
