"""Measures each recording that the rows name, once, and finds the takes in it."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.inputs.limits import MAX_FRAMES
from lipdrift.inputs.matrices import TABLE_SUFFIXES
from lipdrift.inputs.sources import needs_tracking
from lipdrift.inputs.table_layout import DecimalMark
from lipdrift.inputs.tables import AmbiguousError
from lipdrift.inputs.warning import Warn, logged
from lipdrift.language.words import BACKGROUND, first_of
from lipdrift.measurements import DEFAULT_FPS, Measurements, check_fps
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision.models import ModelsError, ensure_models
from lipdrift_training.datasets.rows import MAX_TAKE_FRAMES, Row
from lipdrift_training.datasets.splitting import spoken_takes
from lipdrift_training.takes import Take

_OVERHANG: Seconds = 0.1  # labels made from the sound may outlast the picture by this much
_LONGEST_JUMP = 100  # frames: 4 s at 25 fps, which is longer than any word
_LONGEST_RECORDING = 10 * MAX_FRAMES  # frames, once its gaps are filled
_WORKER_BYTES = 10_000_000  # of tables, which take a few seconds to parse


@dataclass(frozen=True)
class Unreadable:
    """A row that gave no take. `reason` is one line, to follow the row's `path`."""

    row: Row
    reason: str


def load_takes(rows: Sequence[Row], **options: Any) -> list[Take | Unreadable]:
    """The takes that `load_rows` finds with these options. A row may give several."""
    return [take for _, take in load_rows(rows, **options)]


def load_rows(
    rows: Sequence[Row],
    *,
    mouth_only: bool = False,
    fps: float | None = None,
    columns: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    refuse_unclear: bool = True,
    jobs: int = 1,
    progress: Callable[[int, int], None] | None = None,
    warn: Warn | None = None,
) -> list[tuple[Row, Take | Unreadable]]:
    """Each row with its take, or with the reason why it has none.

    A row comes once for each time that its video says the phrase.

    Args:
        rows: What `read_dataset` returned, or some of it.
        mouth_only, fps, columns, decimal: As for `read_measurements`.
        refuse_unclear: Stop at a video that cannot be split into takes. False makes it unreadable.
        jobs: The most files to measure at once, on whichever joblib backend is in force.
        progress: Called after each file with the number done and their total.
        warn: Receives each warning. Without it, they are logged.

    Raises:
        LipdriftError: A table can be read in two ways, or a video's pauses are unclear.
    """
    check_fps(rate := DEFAULT_FPS if fps is None else fps)
    paths = {row.source: row.path for row in rows if isinstance(row.source, Path)}
    read = partial(
        read_measurements, mouth_only=mouth_only, fps=fps, columns=columns, decimal=decimal
    )
    workers = jobs if jobs != 1 and _needs_workers(paths, mouth_only, rate) else 1
    results = joblib.Parallel(n_jobs=workers, return_as="generator")(
        joblib.delayed(_measure)(read, file) for file in paths
    )
    recordings: dict[Path, Measurements | str] = {}
    warned: dict[str, list[str]] = {}
    for file, (result, warnings) in zip(paths, results, strict=True):
        recordings[file] = result
        for warning in warnings:
            warned.setdefault(warning, []).append(paths[file])
        if progress:
            progress(len(recordings), len(paths))
    for warning, names in warned.items():
        (warn or logged())(f"{first_of(names)}: {warning}")
    measured = [one for one in recordings.values() if not isinstance(one, str) and len(one) > 1]
    period = float(np.median([_period(one) for one in measured])) if measured else 1 / rate
    pairs = []
    for row in rows:
        if isinstance(row.source, Path):
            recording = recordings[row.source]
        else:
            recording = Measurements.from_matrix(row.source, fps)
        try:
            pairs += [(row, take) for take in _takes(row, recording, period)]
        except LipdriftError as error:
            if refuse_unclear:
                raise LipdriftError(f"{row.path}: {error}") from error
            pairs.append((row, Unreadable(row, str(error))))
    return pairs


def _needs_workers(files: Collection[Path], mouth_only: bool, fps: float) -> bool:
    """Whether there is enough work to pay for worker processes, which take a second to start."""
    videos = (file for file in files if needs_tracking(file, mouth_only=mouth_only, fps=fps))
    if len(list(itertools.islice(videos, 2))) == 2:
        ensure_models()  # once and with a notice, before each worker would fetch them
        return True
    tables = (file for file in files if file.suffix.lower() in TABLE_SUFFIXES and file.is_file())
    return sum(file.stat().st_size for file in tables) > _WORKER_BYTES


def _measure(read: Callable[..., Measurements], file: Path) -> tuple[Measurements | str, list[str]]:
    """A file's measurements or its fault, and its warnings."""
    warnings: list[str] = []
    try:
        return read(file, warn=warnings.append), warnings
    except (ModelsError, AmbiguousError):
        raise
    except LipdriftError as error:
        return str(error).removeprefix(f"{file}: "), []


def _period(recording: Measurements) -> Seconds:
    """The usual time between frames. Faces are read no faster than `DEFAULT_FPS`."""
    usual = float(np.median(np.diff(recording.times)))
    return usual if recording.kind == "vector" else max(usual, 1 / DEFAULT_FPS)


def _takes(row: Row, recording: Measurements | str, period: Seconds) -> list[Take | Unreadable]:
    """A row's takes, in a data set whose frames are usually `period` apart."""

    def unreadable(fault: str) -> Unreadable:
        return Unreadable(row, f"{fault} ({row.place})" if row.place else fault)

    if isinstance(recording, str):
        return [unreadable(recording)]
    if fault := span_fault(row, recording, period):
        return [unreadable(fault)]
    whole = Take(row.word, recording, row.start, row.end, row.context, row.columns)
    takes = spoken_takes(row, whole)
    return [unreadable(fault) if (fault := _length_fault(one, period)) else one for one in takes]


def span_fault(row: Row, recording: Measurements, period: Seconds = 1 / DEFAULT_FPS) -> str:
    """Why no take can be cut from a row's span, or else "". `period` is the data set's."""
    times = recording.times
    step = float(times[-1]) / max(len(times) - 1, 1)
    length = float(times[-1]) + step
    start, end = row.start or 0.0, length if row.end is None else row.end
    if (start > 0 and start >= length - 1e-9) or end > length + max(step, _OVERHANG):
        return (
            f"the span from {start:g} s to {end:g} s lies outside the recording's {length:g} s: "
            "check --fps, and that the times are seconds or are named as in `start_ms`"
        )
    first, stop = np.searchsorted(times, [start, end])
    # A word may be shorter than a frame, so the frames on either side count.
    if not recording.seen[max(first - 1, 0) : stop + 1].any():
        return f"no face was found from {start:g} s to {end:g} s"
    # Training fills every gap at the data set's rate, so a gap counts as its frames would.
    if length > _LONGEST_RECORDING * period:
        return f"{length:g} s is too long beside takes with frames of {period:.3g} s"
    return ""


def _length_fault(take: Take, period: Seconds) -> str:
    """Why a take is too long for one word, or else ""."""
    span = take.recording.between(take.start or 0.0, np.inf if take.end is None else take.end)
    faces = np.flatnonzero(span.seen)
    if take.word == BACKGROUND or len(faces) < 2:
        return ""
    times = span.times[faces[0] : faces[-1] + 1]  # padding at either end does not count
    steps = np.diff(times)
    if steps.max() > _LONGEST_JUMP * period:
        before, after = times[steps.argmax() :][:2]
        return (
            f"its time jumps from {before:g} s to {after:g} s, over the limit of "
            f"{_LONGEST_JUMP} frames of {period:.3g} s: mend the times, or cut the recording there"
        )
    if (frames := max(len(times), round(steps.sum() / period))) > MAX_TAKE_FRAMES:
        return (
            f"a take of {frames:,} frames is over the limit of {MAX_TAKE_FRAMES:,}: "
            "give the word's start and end in a manifest"
        )
    return ""
