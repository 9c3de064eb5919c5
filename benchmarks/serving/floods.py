"""Traffic that is as large as a server's default limits allow."""

import asyncio
import contextlib
import functools
import itertools
from collections import Counter

import grpc
import numpy as np

from lipdrift import wire
from lipdrift.bank.file import load_bank
from lipdrift.generate import generate_stream
from lipdrift.measurements import Frame
from lipdrift.v1 import recognizer_pb2 as pb

RECOGNIZE = "/lipdrift.v1.Recognizer/Recognize"
CHECK_HEALTH = "/grpc.health.v1.Health/Check"

_OWN_CONNECTION = [
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.lb_policy_name", "round_robin"),
]


@functools.cache
def long_speech(count: int, first: int = 0) -> list[pb.Frame]:
    """Frames of generated digits at 30 fps, from frame `first` on."""
    bank = load_bank(None)
    rows = itertools.cycle(generate_stream(bank, bank.words, np.random.default_rng(0)).values)
    return [wire.frame_message(Frame(n / 30, next(rows))) for n in range(first, first + count)]


def long_take() -> bytes:
    """A `Recognize` request of 3 MB."""
    return pb.RecognizeRequest(frames=long_speech(1700)).SerializeToString()


async def send_streams(
    address: str, streams: int, messages: int, frames: int = 2000, token: str = ""
) -> Counter[str]:
    """Send streams of large messages all at once, and count their statuses."""
    requests = [pb.StreamingRecognizeRequest(streaming_config=pb.StreamingConfig())] + [
        pb.StreamingRecognizeRequest(frames=pb.Frames(frames=long_speech(frames, number * frames)))
        for number in range(messages)
    ]
    encoded = [request.SerializeToString() for request in requests]

    async def write(call: grpc.aio.StreamStreamCall) -> None:
        with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):
            for request in encoded:
                await call.write(request)
            await call.done_writing()

    async def send() -> str:
        async with grpc.aio.insecure_channel(address, _OWN_CONNECTION) as channel:
            method = channel.stream_stream("/lipdrift.v1.Recognizer/StreamingRecognize")
            call = method(metadata=_headers(token))
            writer = asyncio.create_task(write(call))
            call.add_done_callback(lambda _: writer.cancel())  # or a failed write hides the status
            with contextlib.suppress(grpc.RpcError):
                async for _ in call:
                    pass
            return (await call.code()).name

    return Counter(await asyncio.gather(*(send() for _ in range(streams))))


async def send_calls(
    address: str, method: str, request: bytes, calls: int, token: str = ""
) -> Counter[str]:
    """Make unary calls all at once over one connection, and count their statuses."""
    async with grpc.aio.insecure_channel(address, _OWN_CONNECTION) as channel:
        statuses: Counter[str] = Counter()
        invoke = channel.unary_unary(method)
        for call in [invoke(request, metadata=_headers(token)) for _ in range(calls)]:
            with contextlib.suppress(grpc.RpcError):
                await call
            statuses[(await call.code()).name] += 1
        return statuses


def _headers(token: str) -> list[tuple[str, str]]:
    return [("authorization", f"Bearer {token}")] if token else []
