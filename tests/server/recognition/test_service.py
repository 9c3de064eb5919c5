import asyncio

import grpc
import numpy as np
import pytest

from lipdrift import wire
from lipdrift.client import AsyncClient
from lipdrift.events import Alternative, Checkpoint, Result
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
    finals,
    local_events,
    local_finals,
    open_stream,
    packed,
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
        StreamOptions(connected=True, wake="one", wake_window=1.5),
        StreamOptions(grammar="one two", always_on=("seven",), sentence_timeout=0.5),
    ],
)
async def test_a_stream_reports_what_a_local_recogniser_does(address, options):
    frames = speech("one seven four")
    frames += [Frame(frames[-1].time + step / 30, None) for step in range(1, 40)]
    async with AsyncClient(address) as client:
        events = [event async for event in client.stream(frames, options)]
    local = [event for events in local_events(frames, options) for event in events]
    assert events == [event for event in local if not isinstance(event, Checkpoint)]
    assert events


def test_options_and_a_question_cross_the_wire_and_an_old_client_sees_no_match():
    options = StreamOptions(single=True, always_on=("help",), sentence_timeout=9, question="tea")
    assert wire.read_options(wire.config_message("", options, b"")) == options
    question = Result(None, 0.5, 1, 2, (Alternative("tea", 0.5),), asked=True, reason="unsure")
    message = wire.result_message(question)
    assert (message.no_match, message.word, wire.read_result(message)) == (True, "", question)
    message.reason = "from_a_newer_server"
    assert wire.read_result(message).reason is None


async def test_the_way_frames_are_split_into_messages_changes_nothing(address):
    frames = speech("two nine")
    async with stub(address) as service:
        call = await open_stream(service)
        for start in range(0, len(frames), 37):
            await call.write(request(*frames[start : start + 37]))
        await call.done_writing()
        code, _, finals = await ending(call)
    assert (code, finals) == (Code.OK, local_finals(frames))
    assert finals


async def test_a_take_in_one_call_gets_its_word_with_ordered_alternatives(address):
    frames = speech("five")
    async with stub(address) as service:
        reply = await service.Recognize(pb.RecognizeRequest(frames=map(wire.frame_message, frames)))
    assert [wire.read_result(reply.result)] == local_finals(frames, SINGLE)
    confidences = [other.confidence for other in reply.result.alternatives]
    assert len(confidences) == 5
    assert confidences == sorted(confidences, reverse=True)


async def test_a_take_without_frames_is_refused(address):
    async with stub(address) as service:
        with pytest.raises(grpc.RpcError) as refusal:
            await service.Recognize(pb.RecognizeRequest())
    assert refusal.value.code() == Code.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Frame(0.1, np.zeros(7)), "440"),
        (Frame(0.1, np.full(440, np.nan)), "finite"),
        (Frame(0.1, np.full(440, np.inf)), "finite"),
        (Frame(0.0, np.zeros(440)), "time"),
        (Frame(float("nan"), None), "time"),
        (pb.Frame(time=1.0), "none of measurements, landmarks, image and no_face"),
    ],
)
@pytest.mark.parametrize("together", [True, False], ids=["in a block", "alone"])
async def test_a_bad_frame_is_named_and_harms_no_other_stream(address, bad, cause, together):
    frames = speech("six")
    async with stub(address) as service:
        neighbour = await open_stream(service)
        await neighbour.write(request(*frames[:20]))
        last = [request(frames[2], bad)] if together else [request(frames[2]), request(bad)]
        requests = config(), request(*frames[:2]), *last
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
        ([config(), packed(Frame(0.0, np.zeros(7)))], "28 bytes of values for 1 times"),
        ([config(StreamOptions(wake="eleven"))], "the wake phrase"),
        ([config(StreamOptions(wake="one", wake_window=0))], "the wake window"),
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


@pytest.mark.parametrize("size", [1, 7, 2000])
async def test_packed_frames_give_what_listed_frames_do(address, size):
    frames = speech("two nine")
    parts = [packed(*frames[start : start + size]) for start in range(0, len(frames), size)]
    code, _, responses = await asyncio.to_thread(exchange, address, config(), *parts)
    heard = finals(event for response in responses for event in wire.read_events(response))
    assert (code, heard) == (Code.OK, local_finals(frames))


async def test_a_take_may_be_packed_but_not_both_packed_and_listed(address):
    frames = speech("five")
    take = pb.RecognizeRequest(packed_frames=packed(*frames).packed_frames)
    async with stub(address) as service:
        reply = await service.Recognize(take)
        take.frames.add(time=99.0, no_face=pb.NoFace())
        with pytest.raises(grpc.RpcError, match="not both"):
            await service.Recognize(take)
    assert [wire.read_result(reply.result)] == local_finals(frames, SINGLE)


async def test_the_words_before_a_bad_frame_in_a_block_are_reported(address):
    frames = speech("two nine")
    sent = packed(*frames, Frame(0.0, frames[0].values))
    code, details, responses = await asyncio.to_thread(exchange, address, config(), sent)
    assert (code, details.startswith(f"frame {len(frames)} ")) == (Code.INVALID_ARGUMENT, True)
    heard = finals(event for response in responses for event in wire.read_events(response))
    assert heard == finals(event for events in local_events(frames)[:-1] for event in events) != []


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda number, frame: Frame(1000 * frame.time, frame.values), "time_unit"),
        (lambda number, frame: Frame(number / 10, frame.values), "slow"),
        (lambda number, frame: Frame(frame.time, np.zeros(440)), "still"),
        (lambda number, frame: Frame(frame.time, None), "no_face"),
    ],
)
async def test_silence_comes_with_its_reason_once(address, change, code):
    frames = [change(*each) for each in enumerate(speech("one two three"))]
    status, _, responses = await asyncio.to_thread(exchange, address, config(), request(*frames))
    assert status == Code.OK
    assert [hint.code for response in responses for hint in response.hints].count(code) == 1


async def test_a_take_says_why_it_gave_no_word_and_a_good_one_says_nothing(address):
    def take(frames):
        return service.Recognize(pb.RecognizeRequest(frames=map(wire.frame_message, frames)))

    frames = speech("five")
    async with stub(address) as service:
        sure = pb.RecognizeRequest(frames=map(wire.frame_message, frames), config={"threshold": 0})
        assert not (await service.Recognize(sure)).hints
        unseen = await take(Frame(time, None) for time, _ in frames[:30])
        with pytest.raises(grpc.RpcError, match="not in milliseconds"):
            await take(Frame(1000 * time, values) for time, values in frames)
    assert (unseen.result.no_match, [hint.code for hint in unseen.hints]) == (True, ["no_face"])
