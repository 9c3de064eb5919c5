"""The limits, and clients that misbehave."""

import asyncio
import itertools

import pytest

from lipdrift.client import AsyncClient
from lipdrift.measurements import Frame
from lipdrift.options import StreamOptions
from tests.server.harness import (
    Code,
    config,
    ending,
    exchange,
    finals,
    local_finals,
    metric,
    open_stream,
    request,
    server,
    speech,
    stub,
    until,
)


def faceless(count, fps=30):
    return [Frame(number / fps, None) for number in range(count)]


def endless(frames):
    """The same frames over and over, on a clock that goes on."""
    for number, frame in enumerate(itertools.cycle(frames)):
        yield Frame(number / 30, frame.values)


def grammar(lines):
    return config(StreamOptions(grammar="one two\n" * lines))


@pytest.mark.parametrize(
    ("setting", "within", "beyond"),
    [
        (
            {"max_frames_per_message": 10},
            [config(), request(*faceless(10))],
            [config(), request(*faceless(11))],
        ),
        (
            {"max_frame_rate": 60},
            [config(), request(*faceless(200, fps=60))],
            [config(), request(*faceless(200, fps=62))],
        ),
        ({"max_grammar_bytes": 100}, [grammar(10)], [grammar(13)]),
    ],
)
async def test_a_limit_is_reached_but_not_passed(setting, within, beyond):
    async with server(**setting) as running:
        assert (await asyncio.to_thread(exchange, running.address, *within))[0] == Code.OK
        code, details, _ = await asyncio.to_thread(exchange, running.address, *beyond)
    ((name, limit),) = setting.items()
    assert code == Code.RESOURCE_EXHAUSTED
    assert f"{limit} (--{name.replace('_', '-')})" in details


async def test_a_message_over_the_size_limit_is_refused():
    async with server(max_message_bytes=10_000) as running:
        requests = config(), request(*speech("one")[:5]), request(*speech("one")[5:11])
        assert (await asyncio.to_thread(exchange, running.address, *requests[:2]))[0] == Code.OK
        code, details, _ = await asyncio.to_thread(exchange, running.address, *requests)
    assert code == Code.RESOURCE_EXHAUSTED
    assert "10000" in details


async def test_streams_over_the_limit_are_refused_until_one_is_dropped():
    async with server(max_streams=2, metrics_port=0) as running, stub(running.address) as service:
        dropped, kept = await open_stream(service), await open_stream(service)
        code, details, _ = await asyncio.to_thread(exchange, running.address, config())
        assert (code, "--max-streams" in details) == (Code.RESOURCE_EXHAUSTED, True)
        dropped.cancel()
        await until(lambda: metric(running.metrics_address, "lipdrift_active_streams") == 1)
        assert (await asyncio.to_thread(exchange, running.address, config()))[0] == Code.OK
        kept.cancel()


@pytest.mark.parametrize("configured", [False, True])
async def test_an_idle_stream_is_ended(configured):
    async with server(max_idle=0.2) as running, stub(running.address) as service:
        call = service.StreamingRecognize()
        if configured:
            await call.write(config())
        code, details, _ = await ending(call)
    assert (code, "--max-idle" in details) == (Code.DEADLINE_EXCEEDED, True)


async def test_frames_keep_a_stream_alive_past_the_idle_limit():
    async with server(max_idle=1.5) as running, stub(running.address) as service:
        call = await open_stream(service)
        for frame in faceless(40):
            await call.write(request(frame))
            await asyncio.sleep(0.05)
        await call.done_writing()
        assert (await ending(call))[0] == Code.OK


async def test_a_client_that_never_reads_is_held_back_and_then_removed():
    small_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    sent = 0

    async def flood(call):
        nonlocal sent
        for frame in itertools.islice(endless(speech("one two three")), 100_000):
            await call.write(request(frame))
            sent += 1

    async with (
        server(max_idle=1.0, metrics_port=0) as running,
        stub(running.address, small_window) as service,
    ):
        call = await open_stream(service, config(StreamOptions(interim=True)))
        flooding = asyncio.create_task(flood(call))
        await until(lambda: metric(running.metrics_address, "lipdrift_active_streams") == 0)
        scored = metric(running.metrics_address, "lipdrift_frames_total")
        assert 0 < scored <= sent < 100_000
        assert sent - scored < 100  # what the server's window holds
        assert (await asyncio.to_thread(exchange, running.address, config()))[0] == Code.OK
        call.cancel()
        await asyncio.gather(flooding, return_exceptions=True)


async def test_a_huge_message_does_not_hold_up_another_stream():
    frames, count = speech("eight"), 200_000
    settings = {"max_frames_per_message": count, "metrics_port": 0}
    async with server(**settings) as running, stub(running.address) as service:
        flooder = await open_stream(service)
        await flooder.write(request(*faceless(count)))
        await until(lambda: metric(running.metrics_address, "lipdrift_frames_total"))
        async with AsyncClient(running.address) as client:
            assert finals([event async for event in client.stream(frames)]) == local_finals(frames)
        assert metric(running.metrics_address, "lipdrift_frames_total") < count
        flooder.cancel()
