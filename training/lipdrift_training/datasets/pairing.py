"""Pairs each label file with its recording. A label file without one is an error."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.folders import frame_files, visible_entries
from lipdrift.inputs.sources import naming
from lipdrift.inputs.warning import Warn
from lipdrift_training.datasets.file_roles import (
    VIDEO_SUFFIXES,
    Role,
    label_names,
    lists_files,
    role_of,
)
from lipdrift_training.datasets.label_files import read_labels
from lipdrift_training.datasets.rows import SAME_TIME, Row
from lipdrift_training.datasets.tiers import linked_recordings

_LANGUAGE = re.compile(r"\.[a-z]{2,3}([-_][A-Za-z]+)?")


def read_pair(file: Path, tier: str | None, warn: Warn) -> list[Row] | None:
    """The rows of a recording and its labels, given either. None if `file` is neither."""
    if lists_files(file):
        return None
    folder, name = file.parent, _key(file).name.partition(".")[0]
    entries = [entry for entry in visible_entries(folder) if _key(entry).name.startswith(name)]
    names = label_names(entries)
    roles = {entry: _role(entry, names) for entry in entries}
    recordings = [entry for entry, role in roles.items() if role is Role.RECORDING]
    if role_of(file, names) is not Role.LABELS:
        own = _by_name([file])
        labels = [one for one in roles if roles[one] is Role.LABELS and _namesake(one, own)]
        return read_labelled(file, labels, folder, tier, warn) if labels else None
    linked = (place for place in linked_recordings(file) if _role(place, ()) is Role.RECORDING)
    recording = _namesake(file, _by_name(recordings)) or next(filter(Path.exists, linked), None)
    if recording:
        return read_labels(file, recording, _shown(recording, folder), tier, warn)
    raise LipdriftError(f"no recording of that name lies beside it, such as {file.stem}.mp4")


def pair(
    label_files: Sequence[Path], recordings: Sequence[Path], root: Path
) -> dict[Path, list[Path]]:
    """The label files of each recording under `root` that has any."""
    by_name = _by_name(recordings)
    paired: dict[Path, list[Path]] = {}
    for file in label_files:
        recording = _namesake(file, by_name)
        if not recording:
            with naming(_shown(file, root)):
                linked = (by_name.get(_key(place)) for place in linked_recordings(file))
            recording = next(filter(None, linked), None)
        if not recording:
            raise misplaced(file, recordings, root)
        paired.setdefault(recording, []).append(file)
    return paired


def misplaced(file: Path, recordings: Sequence[Path], root: Path) -> LipdriftError:
    """The error for a label file that is beside no recording of its name."""
    if lists_files(file):
        remedy = "give it as DATA, with the columns `path` and `word`, or move it away"
    elif namesakes := [one for one in recordings if one.stem == file.stem]:
        # Several speakers may have a clip of this name. Prefer the one with the most similar path.
        nearest = max(namesakes, key=lambda one: len({*one.parts} & {*file.parts}))
        remedy = f"it belongs beside its recording, as {_shown(nearest.parent / file.name, root)}"
    else:
        remedy = "put it beside its recording and give both one name, or move it away"
    return LipdriftError(f"the labels in {_shown(file, root)} would not be used: {remedy}")


def read_labelled(
    recording: Path, files: Sequence[Path], root: Path, tier: str | None, warn: Warn
) -> list[Row]:
    """The rows of a recording. Where it has several label files, they must agree."""
    path, readings = _shown(recording, root), []
    for file in files:
        with naming(_shown(file, root)):
            readings.append(read_labels(file, recording, path, tier, warn))
    for file, rows in zip(files, readings, strict=True):
        if not _agree(rows, readings[0]):
            raise LipdriftError(
                f"{files[0].name} and {file.name} label {path} differently: keep one beside it"
            )
    if not readings[0]:
        warn(f"skipped {path}: {files[0].name} holds no labels")
    return readings[0]


def _agree(rows: list[Row], others: list[Row]) -> bool:
    if [row.word for row in rows] != [row.word for row in others]:
        return False
    spans = [np.array([(row.start, row.end) for row in some], float) for some in (rows, others)]
    return np.allclose(spans[0], spans[1], rtol=0, atol=SAME_TIME, equal_nan=True)


def _role(entry: Path, names: Collection[str]) -> Role | None:
    if entry.is_dir():
        return Role.RECORDING if frame_files(entry) else None
    return role_of(entry, names)


def _key(file: Path) -> Path:
    """A path as it is compared: macOS stores accents apart from their letters."""
    return Path(unicodedata.normalize("NFC", os.path.normpath(file.absolute())))


def _by_name(recordings: Sequence[Path]) -> dict[Path, Path]:
    """The recordings by path, with and without the suffix. A video wins over its export."""
    ordered = sorted(recordings, key=lambda one: one.suffix.lower() in VIDEO_SUFFIXES)
    stems = {_key(one).with_suffix(""): one for one in ordered}
    return stems | {_key(one): one for one in ordered if one.suffix}


def _namesake(file: Path, by_name: dict[Path, Path]) -> Path | None:
    """The recording `clip.mp4` for `clip.srt`, `clip.mp4.srt` or `clip.en.srt`."""
    stem = _key(file).with_suffix("")
    tagged = _LANGUAGE.fullmatch(stem.suffix)
    return by_name.get(stem) or (by_name.get(stem.with_suffix("")) if tagged else None)


def _shown(file: Path, root: Path) -> str:
    return Path(os.path.relpath(file, root)).as_posix()
