"""Conversions between the library's values and the messages of `lipdrift.v1`.

A `*_message` function makes a message, and a `read_*` function reads one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from lipdrift.diagnosis import Code, Hint
from lipdrift.errors import LipdriftError
from lipdrift.events import REASONS, Activity, ActivityKind, Alternative, Checkpoint, Event, Result
from lipdrift.measurements import Frame, Kind
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb

REVISION = 1
"""What this release's servers send as `StreamingRecognizeResponse.revision`."""

KINDS: dict[Kind, pb.MeasurementKind.ValueType] = {
    "lips": pb.MEASUREMENT_KIND_LIPS,
    "mouth": pb.MEASUREMENT_KIND_MOUTH,
    "vector": pb.MEASUREMENT_KIND_VECTOR,
}
_ACTIVITIES: dict[ActivityKind, pb.ActivityKind.ValueType] = {
    "speech_begin": pb.ACTIVITY_KIND_SPEECH_BEGIN,
    "speech_end": pb.ACTIVITY_KIND_SPEECH_END,
    "face_lost": pb.ACTIVITY_KIND_FACE_LOST,
    "face_found": pb.ACTIVITY_KIND_FACE_FOUND,
    "awake": pb.ACTIVITY_KIND_AWAKE,
    "asleep": pb.ACTIVITY_KIND_ASLEEP,
}
_KIND_NAMES = {number: name for name, number in KINDS.items()}
_ACTIVITY_NAMES = {number: name for name, number in _ACTIVITIES.items()}


@dataclass(frozen=True)
class BankInfo:
    """What a server says of a bank.

    Attributes:
        kind: The measurements that it reads.
        width: The number of values in a frame.
        rate: The frames a second to which streams are resampled.
        model: "paced" or "paper".
        threshold: The least confidence at which a word is accepted, by default.
        fingerprint: Changes whenever the bank does.
        columns: The names of a frame's values, if the bank was taught from tables with a header.
    """

    words: tuple[str, ...]
    kind: Kind
    width: int
    rate: float
    model: str
    threshold: float
    fingerprint: str
    columns: tuple[str, ...] = ()


def read_bank(bank: pb.Bank) -> BankInfo:
    if bank.kind not in _KIND_NAMES:
        raise LipdriftError("the server's bank reads a newer kind of measurements: upgrade")
    return BankInfo(
        tuple(bank.words),
        _KIND_NAMES[bank.kind],
        bank.width,
        bank.rate,
        bank.model,
        bank.threshold,
        bank.fingerprint,
        tuple(bank.columns),
    )


def config_message(bank: str, options: StreamOptions, checkpoint: bytes) -> pb.StreamingConfig:
    return pb.StreamingConfig(
        config=pb.RecognitionConfig(
            bank=bank,
            threshold=options.threshold,
            vocabulary=options.vocabulary,
            grammar=options.grammar,
            priors=options.priors,
            max_alternatives=options.max_alternatives,
            span=options.span and pb.Span(start=options.span[0], end=options.span[1]),
            always_on=options.always_on,
            question=options.question,
        ),
        single=options.single,
        interim_results=options.interim,
        checkpoint=checkpoint,
        connected=options.connected,
        wake=options.wake,
        wake_window=options.wake_window if options.wake else None,
        sentence_timeout=options.sentence_timeout,
    )


def read_options(streaming: pb.StreamingConfig) -> StreamOptions:
    config = streaming.config
    return StreamOptions(
        single=streaming.single,
        interim=streaming.interim_results,
        threshold=config.threshold if config.HasField("threshold") else None,
        vocabulary=tuple(config.vocabulary),
        grammar=config.grammar,
        priors=dict(config.priors),
        max_alternatives=config.max_alternatives
        if config.HasField("max_alternatives")
        else StreamOptions.max_alternatives,
        span=(config.span.start, config.span.end) if config.HasField("span") else None,
        connected=streaming.connected,
        wake=streaming.wake,
        wake_window=streaming.wake_window
        if streaming.HasField("wake_window")
        else StreamOptions.wake_window,
        always_on=tuple(config.always_on),
        question=config.question,
        sentence_timeout=streaming.sentence_timeout
        if streaming.HasField("sentence_timeout")
        else StreamOptions.sentence_timeout,
    )


def copy_row(given: Floats) -> Floats:
    """A frame's values as they travel, in an array that the caller cannot change afterwards."""
    values = np.array(given, "<f4")
    if values.ndim != 1:
        raise LipdriftError(f"a frame's values must be one row, not of shape {values.shape}")
    return values


def frame_message(frame: Frame) -> pb.Frame:
    time, given = frame
    if given is None:
        return pb.Frame(time=time, no_face=pb.NoFace())
    # protobuf reads a list five times faster than it reads an array.
    return pb.Frame(time=time, measurements=pb.Measurements(values=copy_row(given).tolist()))


def packed_message(times: Sequence[Seconds], rows: Sequence[Floats]) -> pb.PackedFrames:
    return pb.PackedFrames(times=times, values=np.asarray(rows, "<f4").tobytes())


def hint_message(hint: Hint) -> pb.Hint:
    return pb.Hint(code=hint.code, message=hint.message)


def read_hint(hint: pb.Hint) -> Hint:
    return Hint(cast(Code, hint.code), hint.message)


def result_message(result: Result) -> pb.Result:
    return pb.Result(
        word=result.word or "",
        no_match=result.word is None,
        confidence=result.confidence,
        start=result.start,
        end=result.end,
        alternatives=[
            pb.Alternative(word=other.word, confidence=other.confidence)
            for other in result.alternatives
        ],
        is_final=result.final,
        asked=result.asked,
        reason=result.reason or "",
    )


def read_result(result: pb.Result) -> Result:
    return Result(
        None if result.no_match else result.word,
        result.confidence,
        result.start,
        result.end,
        tuple(Alternative(other.word, other.confidence) for other in result.alternatives),
        result.is_final,
        result.asked,
        next((known for known in REASONS if known == result.reason), None),
    )


def events_message(
    events: Sequence[Event], hints: Sequence[Hint] = ()
) -> pb.StreamingRecognizeResponse:
    """One response for `events`, which keeps only the last of their checkpoints."""
    response = pb.StreamingRecognizeResponse()
    if hints:
        response.hints.extend(map(hint_message, hints))
    for event in events:
        match event:
            case Result():
                response.events.add(result=result_message(event))
            case Activity(kind, time):
                response.events.add(activity=pb.Activity(kind=_ACTIVITIES[kind], time=time))
            case Checkpoint(resend_from, state):
                response.checkpoint.CopyFrom(pb.Checkpoint(resend_from=resend_from, state=state))
    return response


def read_events(response: pb.StreamingRecognizeResponse) -> list[Result | Activity]:
    """The results and activity in a response, without the kinds that a newer server may add."""
    events: list[Result | Activity] = []
    for event in response.events:
        if event.HasField("result"):
            events.append(read_result(event.result))
        elif event.activity.kind in _ACTIVITY_NAMES:
            events.append(Activity(_ACTIVITY_NAMES[event.activity.kind], event.activity.time))
    return events
