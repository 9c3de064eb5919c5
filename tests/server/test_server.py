"""Starting, and draining."""

import asyncio

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from lipdrift.errors import LipdriftError
from lipdrift.v1.recognizer_pb2_grpc import RecognizerStub
from lipdrift_server.calls import Call
from lipdrift_server.refusal import unavailable
from tests.server.harness import (
    DEADLINE,
    SINGLE,
    Code,
    config,
    ending,
    frames_into_word,
    free_port,
    is_listening,
    local_finals,
    metric,
    open_stream,
    request,
    server,
    speech,
    stub,
    until,
)

Health = health_pb2.HealthCheckResponse


@pytest.mark.parametrize("setting", ["port", "metrics_port", "health_port"])
async def test_a_taken_port_stops_the_start_and_frees_the_others(setting):
    async with server() as first:
        taken = int(first.address.rpartition(":")[2])
        ports = {"port": free_port(), "metrics_port": free_port()}
        with pytest.raises(LipdriftError, match=first.address):
            await server(**ports | {setting: taken}).__aenter__()
    assert not any(map(is_listening, ports.values()))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"port": 70_000}, "port must be between"),
        ({"max_streams": 0}, "max-streams must be more than 0"),
        ({"grace": float("nan")}, "grace must be more than 0"),
        ({"tls_key": "key.pem"}, "both tls-certificate and tls-key"),
        ({"tls_client_ca": "ca.pem"}, "tls-client-ca needs"),
    ],
)
def test_a_senseless_setting_is_named(settings, cause):
    with pytest.raises(LipdriftError, match=cause):
        server(**settings)


async def test_a_drain_ends_resting_streams_at_once_and_others_after_their_word():
    frames, take = speech("seven one"), speech("four")
    inside = frames_into_word(frames)
    running = await server(metrics_port=0, grace=60).__aenter__()
    async with grpc.aio.insecure_channel(running.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert (await health.read()).status == Health.SERVING
        service = RecognizerStub(channel)
        resting, speaking = await open_stream(service), await open_stream(service)
        talking = await open_stream(service, config(SINGLE))
        await speaking.write(request(*frames[:inside]))
        await until(lambda: metric(running.metrics_address, "lipdrift_frames_total") == inside)

        stopping = asyncio.create_task(running.__aexit__())
        assert (await health.read()).status == Health.NOT_SERVING
        assert (await ending(resting))[0] == Code.UNAVAILABLE
        assert (await ending(service.StreamingRecognize()))[0] == Code.UNAVAILABLE
        port = int(running.address.rpartition(":")[2])
        await until(lambda: not is_listening(port))

        await speaking.write(request(*frames[inside:]))
        code, _, finals = await ending(speaking)
        assert (code, finals) == (Code.UNAVAILABLE, local_finals(frames)[:1])
        await talking.write(request(*take))
        await talking.done_writing()
        code, _, finals = await ending(talking)
        assert (code, finals) == (Code.OK, local_finals(take, SINGLE))
        await stopping


async def test_a_stream_that_is_ended_during_its_first_response_gets_its_status(monkeypatch):
    write = Call.write

    async def end_meanwhile(call, response):
        asyncio.get_running_loop().call_soon(call.end, unavailable("is shutting down"))
        await write(call, response)

    monkeypatch.setattr(Call, "write", end_meanwhile)
    async with server() as running, stub(running.address) as service:
        for _ in range(20):
            call = service.StreamingRecognize(timeout=DEADLINE)
            await call.write(config())
            assert (await ending(call))[0] == Code.UNAVAILABLE


async def test_a_word_that_never_ends_does_not_outlast_the_grace():
    running = await server(grace=0.6).__aenter__()
    async with stub(running.address) as service:
        call = await open_stream(service, config(SINGLE))
        await running.__aexit__()
        assert (await ending(call))[0] == Code.UNAVAILABLE
