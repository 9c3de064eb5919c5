"""Conversions between the values of teaching and the messages of `lipdrift.v1.Teacher`.

A `*_message` function makes a message, and a `read_*` function reads one.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, get_args

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Frame, Kind, Measurements
from lipdrift.teaching.values import Change, Contents, KeptTake, Origin, Report, Word
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.wire import frame_message

PART_BYTES = 48 * 2**10
"""Of a file or of measurements in one message. With its framing, that fits a 64 KiB window."""

KINDS: dict[Kind, recognizer_pb2.MeasurementKind.ValueType] = {
    kind: recognizer_pb2.MeasurementKind.Value(f"MEASUREMENT_KIND_{kind.upper()}")
    for kind in get_args(Kind)
}
ORIGINS: dict[Origin, pb.TakeOrigin.ValueType] = {
    origin: pb.TakeOrigin.Value(f"TAKE_ORIGIN_{origin.upper()}") for origin in get_args(Origin)
}

_FRAME_BYTES = 16  # beside its values


def read_kind(number: int) -> Kind | None:
    """The kind, or None if it is unspecified."""
    kind = next((kind for kind in KINDS if KINDS[kind] == number), None)
    if number and not kind:
        raise LipdriftError(f"{number} is no kind of measurements that this lipdrift knows")
    return kind


def read_origin(number: int) -> Origin:
    origin = next((origin for origin in ORIGINS if ORIGINS[origin] == number), None)
    if number and not origin:
        raise LipdriftError(f"{number} is no origin of a take that this lipdrift knows")
    return origin or "prompt"


def read_span(message: pb.Take | pb.TakeConfig) -> tuple[float | None, float | None]:
    start = message.start if message.HasField("start") else None
    return start, message.end if message.HasField("end") else None


def frame_messages(recording: Measurements) -> Iterator[list[recognizer_pb2.Frame]]:
    """The frames, in lists that each fit one message."""
    frames = map(frame_message, recording)
    count = max(PART_BYTES // (4 * recording.width + _FRAME_BYTES), 1)
    while part := list(itertools.islice(frames, count)):
        yield part


def read_frame(frame: recognizer_pb2.Frame) -> Frame:
    """A frame that holds measurements or no face."""
    if frame.HasField("no_face"):
        return Frame(frame.time, None)
    if not frame.HasField("measurements"):
        raise LipdriftError("a frame must hold measurements, an image or no_face")
    return Frame(frame.time, np.array(frame.measurements.values, np.float32))


def change_message(change: Change) -> pb.Change:
    return pb.Change(**vars(change))


def read_change(change: pb.Change) -> Change:
    return Change(change.number, change.description, tuple(change.takes))


def report_message(report: Report) -> pb.Report:
    pairs = [pb.LookAlike(first=a, second=b, share=share) for a, b, share in report.look_alikes]
    fields: dict[str, Any] = vars(report) | {"look_alikes": pairs}
    return pb.Report(**fields)


def read_report(report: pb.Report) -> Report:
    return Report(
        tuple(report.words),
        report.takes,
        report.accuracy if report.HasField("accuracy") else None,
        report.held_out or None,
        report.caveat,
        tuple((pair.first, pair.second, pair.share) for pair in report.look_alikes),
        tuple(report.unreadable),
    )


def contents_message(contents: Contents) -> pb.GetPersonResponse:
    return pb.GetPersonResponse(
        words=[pb.Word(id=w.id, text=w.text, takes=_messages(w.takes)) for w in contents.words],
        background=_messages(contents.background),
        bin=_messages(contents.bin),
        spoken=contents.spoken,
        undo=change_message(contents.undo) if contents.undo else None,
        redo=change_message(contents.redo) if contents.redo else None,
        report=report_message(contents.report) if contents.report else None,
        stale=contents.stale,
        sitting=contents.sitting,
        created=contents.created,
    )


def read_contents(person: pb.GetPersonResponse) -> Contents:
    return Contents(
        tuple(Word(word.id, word.text, _read_takes(word.takes)) for word in person.words),
        _read_takes(person.background),
        _read_takes(person.bin),
        dict(person.spoken),
        read_change(person.undo) if person.HasField("undo") else None,
        read_change(person.redo) if person.HasField("redo") else None,
        read_report(person.report) if person.HasField("report") else None,
        person.stale,
        person.sitting,
        person.created,
    )


def _messages(takes: Iterable[KeptTake]) -> list[pb.Take]:
    return [pb.Take(**vars(take)) for take in takes]


def _read_takes(takes: Iterable[pb.Take]) -> tuple[KeptTake, ...]:
    return tuple(
        KeptTake(take.id, take.word, *read_span(take), take.origin, take.sitting, take.recorded)
        for take in takes
    )
