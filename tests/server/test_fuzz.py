"""Whatever a client sends, it gets a status that blames the request, and the server goes on."""

import contextlib
import json
import math

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift import wire
from lipdrift.client import Client
from lipdrift.events import Checkpoint
from lipdrift.v1 import recognizer_pb2 as pb
from tests.server.harness import (
    DEADLINE,
    SINGLE,
    Code,
    Replica,
    config,
    exchange,
    landmark_vectors,
    local_events,
    local_finals,
    metric,
    packed,
    request,
    speech,
)

CLEAN = {
    Code.OK,
    Code.INVALID_ARGUMENT,
    Code.NOT_FOUND,
    Code.RESOURCE_EXHAUSTED,
    Code.FAILED_PRECONDITION,
    Code.UNIMPLEMENTED,
}

FAULTS = "time", "jump", "value", "width", "no_face", "image", "landmarks", "none"

numbers = st.floats() | st.floats(0, 1)
words = st.sampled_from(["one", "two", "_background", ""]) | st.text(max_size=4)
grammars = st.lists(words | st.sampled_from("()[]|\n "), max_size=10).map(" ".join)
odd_configs = st.fixed_dictionaries(
    {},
    optional={
        "threshold": numbers,
        "vocabulary": st.lists(words, max_size=3),
        "grammar": grammars,
        "priors": st.dictionaries(words, numbers, max_size=2),
        "span": st.builds(pb.Span, start=numbers, end=numbers),
        "max_alternatives": st.integers(-(2**31), 2**31 - 1),
    },
).map(lambda fields: pb.RecognitionConfig(**fields))
configs = st.just(pb.RecognitionConfig()) | odd_configs
wakes = st.just({}) | st.fixed_dictionaries({"wake": words, "wake_window": numbers})


@st.composite
def odd_landmarks(draw):
    landmarks = landmark_vectors()[0][0].landmarks
    for field in draw(st.lists(st.sampled_from([landmarks.points, landmarks.box]), max_size=2)):
        field[draw(st.integers(0, len(field) - 1))] = draw(st.floats(width=32))
    landmarks.patch_width = draw(st.just(landmarks.patch_width) | st.integers(-2, 3000))
    return landmarks


@st.composite
def odd_frames(draw):
    """A spoken word in which a few frames have odd times or contents."""
    frames = [wire.frame_message(frame) for frame in speech("four")[: draw(st.integers(0, 80))]]
    for frame in draw(st.lists(st.sampled_from(frames), max_size=3)) if frames else ():
        match draw(st.sampled_from(FAULTS)):
            case "time":
                frame.time = draw(numbers)
            case "jump":
                shift, moment = draw(numbers), frame.time
                for later in frames:
                    later.time += shift if later.time >= moment else 0
            case "value":
                frame.measurements.values[:] = [draw(st.floats(width=32))] * 440
            case "width":
                frame.measurements.values[:] = [0.0] * draw(st.integers(0, 900))
            case "no_face":
                frame.no_face.SetInParent()
            case "image":
                frame.image = draw(st.binary(max_size=20))
            case "landmarks":
                frame.landmarks.CopyFrom(draw(odd_landmarks()))
            case "none":
                frame.ClearField("content")
    return frames


@st.composite
def damaged(draw, sound):
    """`sound` with a few bytes changed, and perhaps cut short."""
    data = bytearray(sound)
    for place in draw(st.lists(st.integers(0, len(data) - 1), min_size=1, max_size=4)):
        data[place] = draw(st.integers(0, 255))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


@pytest.fixture(scope="module")
def replica():
    with Replica() as running:
        yield running
        with Client(running.address) as client:
            assert [client.recognize(speech("four"))] == local_finals(speech("four"), SINGLE)
        assert metric(running.metrics_address, "lipdrift_active_streams") == 0
        assert [line for line in running.lines if json.loads(line)["level"] != "info"] == []


def check(code, details, responses):
    assert code in CLEAN, details
    assert (code == Code.OK) == (not details)
    for response in responses:
        for event in response.events:
            assert 0 <= event.result.confidence <= 1
            assert math.isfinite(event.result.start + event.result.end + event.activity.time)


@settings(max_examples=150)
@given(configs, st.booleans(), st.booleans(), wakes, odd_frames())
def test_odd_streams(replica, recognition, single, interim, wake, frames):
    streaming = pb.StreamingConfig(
        config=recognition, single=single, interim_results=interim, **wake
    )
    first = pb.StreamingRecognizeRequest(streaming_config=streaming)
    check(*exchange(replica.address, first, request(*frames)))


@given(st.data())
def test_damaged_messages(replica, data):
    form, count = data.draw(st.sampled_from([request, packed])), data.draw(st.integers(1, 2))
    requests = [config().SerializeToString(), form(*speech("four")[:count]).SerializeToString()]
    index = data.draw(st.integers(0, 1))
    requests[index] = data.draw(damaged(requests[index]) | st.binary(max_size=40))
    check(*exchange(replica.address, *requests))


@pytest.fixture(scope="module")
def resumption():
    """A sound checkpoint, and the request that follows it."""
    frames = speech("four two")
    events = [event for events in local_events(frames) for event in events]
    checkpoint = next(event for event in events if isinstance(event, Checkpoint))
    rest = [frame for frame in frames if frame.time >= checkpoint.resend_from]
    return checkpoint.state, request(*rest)


@given(st.data())
def test_damaged_checkpoints(replica, resumption, data):
    state, rest = resumption
    check(*exchange(replica.address, config(checkpoint=data.draw(damaged(state))), rest))


@given(st.sampled_from(["Recognize", "GetBank"]), configs, odd_frames(), st.data())
def test_odd_unary_calls(replica, method, recognition, frames, data):
    body = pb.RecognizeRequest(config=recognition, frames=frames).SerializeToString()
    body = data.draw(st.just(body) | damaged(body))
    with grpc.insecure_channel(replica.address) as channel:
        call = channel.unary_unary(f"/lipdrift.v1.Recognizer/{method}").future(body, DEADLINE)
        with contextlib.suppress(grpc.RpcError):
            call.result()
        check(call.code(), call.details(), ())
