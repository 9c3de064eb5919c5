"""Conversions between the values of teaching and the messages of `lipdrift.v1.Teacher`.

A value and its message have the same fields, by name. A `*_message` function makes a message, and a
`read_*` function reads one.
"""

import itertools
from collections.abc import Iterable, Iterator, MutableSequence
from dataclasses import asdict, fields, replace
from typing import Any, TypeVar, get_args

import numpy as np
from google.protobuf.message import Message

from lipdrift.errors import LipdriftError
from lipdrift.measurements import LIPS_WIDTH, Frame, Kind, Measurements
from lipdrift.teaching.values import (
    Change,
    Contents,
    KeptTake,
    NewTake,
    Origin,
    Report,
    Settings,
    Word,
)
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.wire import frame_message

T = TypeVar("T")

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


def read_span(message: pb.TakeConfig) -> tuple[float | None, float | None]:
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


def take_message(take: NewTake, word: str = "") -> pb.TakeConfig:
    """All of a take but its frames."""
    recording, start, end = take
    kind, columns = KINDS[recording.kind], recording.columns
    return pb.TakeConfig(kind=kind, start=start, end=end, columns=columns, word=word)


def read_take(config: pb.TakeConfig, frames: Iterable[Frame]) -> NewTake:
    """With no kind, frames are `lips` if they have that width, and otherwise `vector`."""
    kind = read_kind(config.kind)
    recording = Measurements.from_frames(kind or "lips", frames)
    if not kind and recording.width != LIPS_WIDTH:
        recording = replace(recording, kind="vector")
    columns = tuple(config.columns)
    if columns and not len(set(columns) - {""}) == len(columns) == recording.width:
        raise LipdriftError(f"columns must be {recording.width} distinct names, or none")
    return NewTake(replace(recording, columns=columns), *read_span(config))


def read_value(kind: type[T], message: Message, **given: Any) -> T:
    """A dataclass from the message's fields of the same names, except those that are `given`."""
    for field in fields(kind):  # type: ignore[arg-type]
        value, described = (
            getattr(message, field.name),
            message.DESCRIPTOR.fields_by_name[field.name],
        )
        if described.has_presence and not message.HasField(field.name):
            value = None
        given.setdefault(field.name, tuple(value) if isinstance(value, MutableSequence) else value)
    return kind(**given)


def report_message(report: Report) -> pb.Report:
    pairs = [pb.LookAlike(first=a, second=b, share=share) for a, b, share in report.look_alikes]
    given: dict[str, Any] = asdict(report) | {"look_alikes": pairs}
    return pb.Report(**given)


def read_report(report: pb.Report) -> Report:
    pairs = tuple((pair.first, pair.second, pair.share) for pair in report.look_alikes)
    return read_value(Report, report, look_alikes=pairs, held_out=report.held_out or None)


def contents_message(contents: Contents) -> pb.GetPersonResponse:
    report = contents.report and report_message(contents.report)
    given: dict[str, Any] = asdict(contents) | {"report": report}
    return pb.GetPersonResponse(**given)


def read_contents(person: pb.GetPersonResponse) -> Contents:
    return read_value(
        Contents,
        person,
        words=tuple(Word(word.id, word.text, _read_takes(word.takes)) for word in person.words),
        background=_read_takes(person.background),
        bin=_read_takes(person.bin),
        spoken=dict(sorted(person.spoken.items())),
        undo=read_value(Change, person.undo) if person.HasField("undo") else None,
        redo=read_value(Change, person.redo) if person.HasField("redo") else None,
        report=read_report(person.report) if person.HasField("report") else None,
        settings=read_value(Settings, person.settings)
        if person.HasField("settings")
        else Settings(),
    )


def _read_takes(takes: Iterable[pb.Take]) -> tuple[KeptTake, ...]:
    return tuple(read_value(KeptTake, take) for take in takes)
