import asyncio
import signal
import socket
import time

import pytest

from lipdrift.client import AsyncClient, Client, Security, channel
from lipdrift.client.addresses import is_local
from lipdrift.v1.recognizer_pb2_grpc import RecognizerStub
from tests.server.harness import Code, Replica, config, digits, ending, server


@pytest.mark.parametrize(
    ("address", "local"),
    [
        ("127.0.0.1:50051", True),
        ("127.8.0.2:1", True),
        ("LocalHost:50051", True),
        ("[::1]:50051", True),
        ("0.0.0.0:50051", True),
        ("dns:///localhost:50051", True),
        ("ipv4:127.0.0.1:1,127.0.0.1:2", True),
        ("ipv4:127.0.0.1:1,192.0.2.7:2", False),
        ("lips.example.com:50051", False),
        ("localhost.example.com:443", False),
        ("192.0.2.7:50051", False),
    ],
)
def test_only_this_machine_is_exempt_from_a_proxy(address, local):
    assert is_local(address) == local


@pytest.mark.parametrize("variable", ["http_proxy", "https_proxy", "grpc_proxy"])
async def test_loopback_does_not_go_through_a_proxy(monkeypatch, variable):
    def blocking():
        with Client(running.address) as client:
            return client.get_bank()

    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # it refuses every connection
        for exemption in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(exemption, raising=False)
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        async with server() as running, AsyncClient(running.address) as client:
            banks = await client.get_bank(), await asyncio.to_thread(blocking)
    assert {bank.words for bank in banks} == {digits().words}


async def test_a_frozen_server_is_noticed_after_a_ping_and_its_timeout(monkeypatch):
    waits = "grpc.keepalive_time_ms", "grpc.http2.ping_timeout_ms"
    shorter = [(name, value // 5 if name in waits else value) for name, value in channel._OPTIONS]
    monkeypatch.setattr(channel, "_OPTIONS", shorter)
    with Replica(fresh=True) as replica:
        async with channel.open_async_channel(replica.address, Security()) as opened:
            call = RecognizerStub(opened).StreamingRecognize()
            await call.write(config())
            await call.read()
            replica.process.send_signal(signal.SIGSTOP)
            began = time.monotonic()
            assert (await ending(call))[0] == Code.UNAVAILABLE
    assert time.monotonic() - began < 45  # 4 s, where gRPC's own timeout would make it 62
