"""The services over WebSockets, as a program other than the JavaScript client meets them."""

import asyncio
import base64
import contextlib
import json

import aiohttp
import pytest
from google.protobuf.json_format import MessageToJson, ParseDict

from lipdrift import wire
from lipdrift.client.own_token import own_token_file
from lipdrift.client.teacher import TeacherClient
from lipdrift.errors import LipdriftError
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.v1 import teacher_pb2
from tests.server.harness import (
    config,
    finals,
    local_finals,
    metric,
    packed,
    request,
    server,
    speech,
    until,
)

ORIGIN = "https://lips.example"
WEB = {"web_port": 0, "web_origins": "http://localhost:8000, https://LIPS.example:443/"}
STREAM = "lipdrift.v1.Recognizer/StreamingRecognize"


@contextlib.asynccontextmanager
async def connect(running, method=STREAM, form="json", token="", origin=ORIGIN):
    bearer = "bearer." + base64.urlsafe_b64encode(token.encode()).decode().rstrip("=")
    url = f"ws://{running.web_address}/{method}"
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(url, protocols=[f"lipdrift-{form}", bearer], origin=origin) as socket,
    ):
        yield socket


async def ending(socket):
    """Read a call to its end: its code, its message and its responses."""
    *responses, last = [message.data async for message in socket]
    status = json.loads(last)["status"]
    return status["code"], status["message"], responses


async def call(running, *requests, **how):
    async with connect(running, **how) as socket:
        with contextlib.suppress(ConnectionError):
            for each in (*requests, ""):
                await (socket.send_str if isinstance(each, str) else socket.send_bytes)(each)
        return await ending(socket)


@pytest.mark.parametrize("form", ["json", "proto"])
async def test_a_stream_gives_what_a_local_recogniser_does_and_is_counted(form):
    frames = speech("two nine")
    requests = [MessageToJson(request(*frames[:3])), packed(*frames[3:]).SerializeToString()]
    async with server(**WEB, metrics_port=0) as running:
        code, _, responses = await call(running, MessageToJson(config()), *requests, form=form)
        assert metric(running.metrics_address, "grpc_server_handled_total", grpc_code="OK") == 1
    kind = pb.StreamingRecognizeResponse
    parsed = [
        kind.FromString(each)
        if form == "proto"
        else ParseDict(json.loads(each)["response"], kind())
        for each in responses
    ]
    heard = finals(event for response in parsed for event in wire.read_events(response))
    assert (code, heard) == ("OK", local_finals(frames))


@pytest.mark.parametrize("origin", ["https://lips.example.org", "http://lips.example", "null"])
async def test_an_origin_that_is_not_named_is_refused(origin):
    async with server(**WEB) as running:
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await call(running, origin=origin)


@pytest.mark.parametrize("origins", ["", "*", "example.com", "https://example.com/app"])
def test_origins_must_be_named(origins):
    with pytest.raises(LipdriftError, match="name "):
        server(web_port=0, web_origins=origins)


def test_origins_without_a_web_port_are_a_mistake():
    with pytest.raises(LipdriftError, match="needs web-port"):
        server(web_origins=ORIGIN)


@pytest.mark.parametrize(
    ("sent", "how", "code", "cause"),
    [
        (["{"], {}, "INVALID_ARGUMENT", "in JSON"),
        (["[" * 9999], {}, "INVALID_ARGUMENT", "in JSON"),
        (['{"unknown": 1}'], {}, "INVALID_ARGUMENT", "unknown"),
        ([b"\xff"], {}, "INVALID_ARGUMENT", "is not a"),
        ([], {"method": "lipdrift.v1.Teacher/Train"}, "UNIMPLEMENTED", "--teach"),
        ([], {"method": "grpc.health.v1.Health/Check"}, "UNIMPLEMENTED", "no such"),
    ],
)
async def test_a_mistake_gets_a_status(sent, how, code, cause):
    async with server(**WEB) as running:
        status, message, _ = await call(running, *sent, **how)
    assert (status, cause in message) == (code, True)


async def test_tokens_limits_and_the_drain_apply_as_over_grpc(tmp_path):
    (tmp_path / "tokens").write_text("s3cret+/=\nnarrow ana")
    first, token = config().SerializeToString(), "s3cret+/="
    running = await server(**WEB, token_file=tmp_path / "tokens", max_streams=1).__aenter__()
    assert (await call(running, first))[0] == "UNAUTHENTICATED"
    assert (await call(running, first, token="narrow"))[0] == "PERMISSION_DENIED"
    async with connect(running, token=token) as socket:
        await socket.send_bytes(first)
        await socket.receive()
        assert (await call(running, first, token=token))[0] == "RESOURCE_EXHAUSTED"
        ended, _ = await asyncio.gather(ending(socket), running.__aexit__())
    assert ended[0] == "UNAVAILABLE"


async def test_an_upload_whose_socket_closes_early_adds_nothing(tmp_path):
    async with server(**WEB, teach=tmp_path, metrics_port=0) as running:
        with TeacherClient(running.address, "ana") as teacher:
            await asyncio.to_thread(teacher.add_words, ["tea"])
            token = own_token_file().read_text().strip()
            async with connect(running, "lipdrift.v1.Teacher/AddTakes", token=token) as socket:
                await socket.send_json({"config": {"person": "ana", "word": "tea"}})
                take = teacher_pb2.AddTakesRequest(frames=request(*speech("one")).frames)
                await socket.send_bytes(take.SerializeToString())
            handled = running.metrics_address, "grpc_server_handled_total"
            await until(lambda: metric(*handled, grpc_method="AddTakes", grpc_code="Canceled"))
            assert not (await asyncio.to_thread(teacher.read)).takes
