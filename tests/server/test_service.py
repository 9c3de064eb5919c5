import asyncio

import grpc
import numpy as np
import pytest

from lipdrift import wire
from lipdrift.client import AsyncClient
from lipdrift.events import Checkpoint
from lipdrift.measurements import Frame
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb
from tests.server.harness import (
    SINGLE,
    Code,
    config,
    digits,
    ending,
    exchange,
    local_events,
    local_finals,
    open_stream,
    request,
    server,
    speech,
    stub,
)


@pytest.fixture
async def address():
    async with server() as running:
        yield running.address


async def test_get_bank_describes_the_bank(address):
    async with AsyncClient(address) as client:
        info = await client.get_bank()
    assert vars(info) == {name: getattr(digits(), name) for name in vars(info)}


@pytest.mark.parametrize(
    "options",
    [
        StreamOptions(),
        StreamOptions(interim=True, max_alternatives=2),
        StreamOptions(threshold=1.0, vocabulary=("one", "seven")),
        StreamOptions(threshold=0.0, grammar="(one|two) seven [four]", priors={"two": 3.0}),
        StreamOptions(single=True, interim=True, span=(0.5, 1.5)),
    ],
)
async def test_a_stream_reports_what_a_local_recogniser_does(address, options):
    frames = speech("one seven four")
    frames += [Frame(frames[-1].time + step / 30, None) for step in range(1, 40)]
    async with AsyncClient(address) as client:
        events = [event async for event in client.stream(frames, options)]
    local = [event for events in local_events(frames, options) for event in events]
    assert events == [event for event in local if not isinstance(event, Checkpoint)]
    assert len(events) > 3


async def test_the_way_frames_are_split_into_messages_changes_nothing(address):
    frames = speech("two nine")
    async with stub(address) as service:
        call = await open_stream(service)
        for start in range(0, len(frames), 37):
            await call.write(request(*frames[start : start + 37]))
        await call.done_writing()
        code, _, finals = await ending(call)
    assert (code, finals) == (Code.OK, local_finals(frames))
    assert [final.word for final in finals] == ["two", "nine"]


async def test_a_take_in_one_call_gets_its_word_with_ordered_alternatives(address):
    frames = speech("five")
    async with stub(address) as service:
        reply = await service.Recognize(pb.RecognizeRequest(frames=map(wire.frame_message, frames)))
    assert [wire.read_result(reply.result)] == local_finals(frames, SINGLE)
    confidences = [other.confidence for other in reply.result.alternatives]
    assert reply.result.word == reply.result.alternatives[0].word == "five"
    assert confidences == sorted(confidences, reverse=True)


async def test_a_take_without_frames_is_refused(address):
    async with stub(address) as service:
        with pytest.raises(grpc.RpcError) as refusal:
            await service.Recognize(pb.RecognizeRequest())
    assert refusal.value.code() == Code.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Frame(1.0, np.zeros(7)), "440"),
        (Frame(1.0, np.full(440, np.nan)), "finite"),
        (Frame(1.0, np.full(440, np.inf)), "finite"),
        (Frame(0.0, np.zeros(440)), "time"),
        (Frame(float("nan"), None), "time"),
        (pb.Frame(time=1.0), "none of measurements, image and no_face"),
    ],
)
async def test_a_bad_frame_is_named_and_harms_no_other_stream(address, bad, cause):
    frames = speech("six")
    async with stub(address) as service:
        neighbour = await open_stream(service)
        await neighbour.write(request(*frames[:20]))
        requests = config(), request(*frames[:2]), request(frames[2], bad)
        code, details, _ = await asyncio.to_thread(exchange, address, *requests)
        await neighbour.write(request(*frames[20:]))
        await neighbour.done_writing()
        assert (await ending(neighbour))[2] == local_finals(frames)
    assert code == Code.INVALID_ARGUMENT
    assert details.startswith("frame 3 ")
    assert cause in details


@pytest.mark.parametrize(
    ("requests", "cause"),
    [
        ([], "first request must hold streaming_config"),
        ([request(Frame(0.0, None))], "frame 0: a stream's first request"),
        ([config(), config()], "after the first must hold frames"),
        ([config(), b""], "after the first must hold frames"),
        ([b"\xff\xff"], "is not a lipdrift.v1.StreamingRecognizeRequest"),
        ([config(StreamOptions(vocabulary=("eleven",)))], "eleven"),
        ([config(StreamOptions(vocabulary=("😀" * 9000,)))], "😀"),
        ([config(StreamOptions(grammar="(one|two"))], "line 1"),
        ([config(checkpoint=b"not one")], "checkpoint"),
    ],
)
async def test_a_call_that_breaks_the_protocol_is_told_how(address, requests, cause):
    code, details, _ = await asyncio.to_thread(exchange, address, *requests)
    assert code == Code.INVALID_ARGUMENT
    assert cause in details
