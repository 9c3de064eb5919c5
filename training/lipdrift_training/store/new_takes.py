"""Checks that new takes fit a store: their length, their kind, and its quota."""

import math
from contextlib import suppress
from dataclasses import replace

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.inputs.mouths import converted
from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import Measurements
from lipdrift.teaching.errors import QuotaError, StateError
from lipdrift.teaching.limits import Quota
from lipdrift.teaching.values import TakeBatch
from lipdrift_training.datasets.rows import MAX_TAKE_FRAMES
from lipdrift_training.store.folder import Folder
from lipdrift_training.store.plans import Plan


def fit_to_store(folder: Folder, batch: TakeBatch) -> TakeBatch:
    """Convert takes to the kind of the store's others. Refuse any that would stop training."""
    first = _first_recording(folder) or batch.takes[0].recording
    takes = []
    for word, take in zip(batch.words, batch.takes, strict=True):
        recording, start, end = take
        frames = len(recording.between(start or 0, math.inf if end is None else end))
        if frames > MAX_TAKE_FRAMES and word != BACKGROUND:
            raise LipdriftError(
                f"a word of {frames:,} frames is over the limit of {MAX_TAKE_FRAMES:,}: "
                "cut it shorter"
            )
        recording = converted(recording.in_order_of(first.columns), first.kind, first.width)
        # Exported measurements come back as plain matrices.
        if recording.width != first.width or recording.kind not in (first.kind, "vector"):
            raise StateError(
                f"this take has {recording.width} measurements of kind {recording.kind} a frame, "
                f"but the others have {first.width} of kind {first.kind}: teach with one kind"
            )
        takes.append(take._replace(recording=replace(recording, kind=first.kind)))
    return batch._replace(takes=takes)


def check_quota(folder: Folder, quota: Quota, plan: Plan) -> None:
    """Refuse a change for which there is no room. One without takes still lengthens the history."""
    if plan.always_fits or plan.is_empty:
        return
    remedy = "remove takes and empty the bin"
    if plan.recordings and len(folder.state.takes) + len(plan.recordings) > quota.takes:
        raise QuotaError(f"a person has at most {quota.takes:,} takes, with the bin: {remedy}")
    if quota.bytes < math.inf:
        held = sum(folder.size_of(take.path) for take in folder.state.takes.values())
        new = sum(r.times.nbytes + r.values.nbytes + r.seen.nbytes for _, r in plan.recordings)
        if held + len(folder.history.content) + new > quota.bytes:
            raise QuotaError(f"a person has at most {quota.bytes:,} bytes, with the bin: {remedy}")


def _first_recording(folder: Folder) -> Measurements | None:
    for take in folder.state.present().values():
        if file := folder.own_file(take.path):
            with suppress(LipdriftError):
                return read_measurements(file)
    return None
