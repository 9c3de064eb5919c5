"""Conversions between the values of teaching and the messages of `lipdrift.v1.Teacher`.

A value and its message have the same fields, by name. So `dataclasses.asdict` gives the arguments
of most messages, and `read_value` turns any of them back.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableSequence
from dataclasses import asdict, replace
from typing import Any, TypeVar, get_args

import numpy as np
from google.protobuf.message import Message

from lipdrift.errors import LipdriftError
from lipdrift.measurements import LIPS_WIDTH, Frame, Kind, Measurements
from lipdrift.teaching import values
from lipdrift.teaching.values import NewTake, Origin
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.wire import KINDS, frame_message

T = TypeVar("T")

PART_BYTES = 48 * 2**10
"""The bytes of a file or of measurements in one message. With framing, it fits a 64 KiB window."""

ORIGINS: dict[Origin, pb.TakeOrigin.ValueType] = {
    origin: pb.TakeOrigin.Value(f"TAKE_ORIGIN_{origin.upper()}") for origin in get_args(Origin)
}

_FRAME_BYTES = 16  # of a frame's time and protobuf's tags
_NESTED: dict[type[Message], Callable[..., object]] = {
    pb.Change: values.Change,
    pb.LookAlike: lambda first, second, share: (first, second, share),
    pb.Report: lambda held_out, **others: values.Report(held_out=held_out or None, **others),
    pb.Settings: values.Settings,
    pb.Take: values.KeptTake,
    pb.Word: values.Word,
}


def read_fields(message: Message) -> dict[str, Any]:
    """A message's fields as plain values, by name. An optional field that is unset is left out."""
    fields = message.DESCRIPTOR.fields
    names = (f.name for f in fields if not f.has_presence or message.HasField(f.name))
    return {name: _read_field(getattr(message, name)) for name in names}


def read_value(kind: Callable[..., T], message: Message) -> T:
    """The value that has a message's fields."""
    return kind(**read_fields(message))


def report_message(report: values.Report | None) -> pb.Report | None:
    if report is None:
        return None
    pairs = [pb.LookAlike(first=a, second=b, share=share) for a, b, share in report.look_alikes]
    fields: dict[str, Any] = asdict(report) | {"look_alikes": pairs}
    return pb.Report(**fields)


def contents_message(contents: values.Contents) -> pb.GetPersonResponse:
    fields: dict[str, Any] = asdict(contents) | {"report": report_message(contents.report)}
    return pb.GetPersonResponse(**fields)


def change_message(operation: str, arguments: Mapping[str, Any]) -> tuple[str, Message]:
    """The RPC that carries out a change of `Teaching`, and its request."""
    method, fields = operation.title().replace("_", ""), dict(arguments)
    kind = getattr(pb, f"{method}Request")
    if "changes" in fields:
        fields |= {"names": list(fields["changes"]), "settings": fields.pop("changes")}
    if "create_person" in kind.DESCRIPTOR.fields_by_name:
        fields["create_person"] = True
    try:
        return method, kind(**fields)
    except (ValueError, TypeError) as error:
        raise LipdriftError(f"the request cannot be sent: {error}") from error


def read_change(method: str, request: Message) -> tuple[str, dict[str, Any]]:
    """The method of `Teaching` that an RPC asks for, and its arguments."""
    fields = read_fields(request)
    if isinstance(request, pb.ConfigureRequest):
        settings = read_fields(request.settings)
        fields["changes"] = {name: settings.get(name) for name in request.names}
    unused = "person", "create_person", "settings", "names"
    operation = re.sub(r"\B([A-Z])", r"_\1", method).lower()
    return operation, {name: value for name, value in fields.items() if name not in unused}


def read_kind(number: int) -> Kind | None:
    """The kind, or None if it is unspecified."""
    return _read_enum(KINDS, number, "kind of measurements")


def read_origin(number: int) -> Origin:
    return _read_enum(ORIGINS, number, "origin of a take") or "prompt"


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
    kind, fields = read_kind(config.kind), read_fields(config)
    recording = Measurements.from_frames(kind or "lips", frames)
    if not kind and recording.width != LIPS_WIDTH:
        recording = replace(recording, kind="vector")
    columns = fields["columns"]
    if columns and not len(set(columns) - {""}) == len(columns) == recording.width:
        raise LipdriftError(f"columns must be {recording.width} distinct names, or none")
    return NewTake(replace(recording, columns=columns), fields.get("start"), fields.get("end"))


def _read_field(value: object) -> object:
    match value:
        case Message():
            return read_value(_NESTED[type(value)], value)
        case Mapping():
            return dict(sorted(value.items()))
        case MutableSequence():
            return tuple(map(_read_field, value))
    return value


def _read_enum(numbers: Mapping[T, int], number: int, what: str) -> T | None:
    name = next((name for name in numbers if numbers[name] == number), None)
    if number and not name:
        raise LipdriftError(f"{number} is no {what} that this lipdrift knows")
    return name
