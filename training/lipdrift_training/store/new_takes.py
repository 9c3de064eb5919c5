"""Whether new takes fit a store, and their records."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.inputs.mouths import converted
from lipdrift.measurements import Measurements
from lipdrift.teaching import NewTake, limits
from lipdrift.teaching.errors import QuotaError, StateError
from lipdrift_training.datasets.rows import MAX_TAKE_FRAMES
from lipdrift_training.store.folder import Folder
from lipdrift_training.store.state import TakeRecord, new_id, own_path


def check_length(take: NewTake, *, background: bool) -> None:
    """Refuse a word that is longer than training accepts."""
    recording = take.recording
    frames = len(recording.between(take.start or 0, np.inf if take.end is None else take.end))
    if frames > MAX_TAKE_FRAMES and not background:
        raise LipdriftError(
            f"a word of {frames:,} frames is over the limit of {MAX_TAKE_FRAMES:,}: cut it shorter"
        )


def records(
    words: Sequence[str], takes: Sequence[NewTake], columns: dict[str, str]
) -> dict[str, TakeRecord]:
    """A record for each take, by a new id. It holds its word's text, and not yet that word's id."""
    ids = [new_id() for _ in takes]
    return {
        key: TakeRecord(own_path(key), word, take.start, take.end, columns)
        for key, word, take in zip(ids, words, takes, strict=True)
    }


def like_the_others(folder: Folder, takes: Sequence[NewTake]) -> list[Measurements]:
    """The recordings, as the kind of measurements that the folder's takes have."""
    first = _first_recording(folder) or takes[0].recording
    ordered = (take.recording.in_order_of(first.columns) for take in takes)
    recordings = [converted(recording, first.kind, first.width) for recording in ordered]
    for recording in recordings:
        # Exported measurements come back as plain matrices.
        if recording.width != first.width or recording.kind not in (first.kind, "vector"):
            raise StateError(
                f"this take has {recording.width} measurements of kind {recording.kind} a frame, "
                f"but the others have {first.width} of kind {first.kind}: teach with one kind"
            )
    return [replace(recording, kind=first.kind) for recording in recordings]


def check_quota(folder: Folder, quota: limits.Quota, recordings: Sequence[Measurements]) -> None:
    """Refuse recordings for which there is no room. With none, refuse a history that has none."""
    remedy = "remove takes and empty the bin"
    if recordings and len(folder.state.takes) + len(recordings) > quota.takes:
        raise QuotaError(f"a person has at most {quota.takes:,} takes, with the bin: {remedy}")
    if quota.bytes < np.inf:
        held = sum(folder.size_of(take.path) for take in folder.state.takes.values())
        new = sum(r.times.nbytes + r.values.nbytes + r.seen.nbytes for r in recordings)
        if held + len(folder.history.content) + new > quota.bytes:
            raise QuotaError(f"a person has at most {quota.bytes:,} bytes, with the bin: {remedy}")


def _first_recording(folder: Folder) -> Measurements | None:
    for take in folder.state.present().values():
        if file := folder.own_file(take.path):
            try:
                return read_measurements(file)
            except LipdriftError:
                continue
    return None
