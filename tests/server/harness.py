"""Real servers, generated speech and raw calls, for the tests of server, client and deployment."""

import asyncio
import contextlib
import copy
import dataclasses
import functools
import json
import os
import socket
import subprocess
import threading
import time
import urllib.request
from pathlib import Path
from wsgiref.simple_server import WSGIServer

import grpc
import numpy as np
from google.protobuf.json_format import ParseDict
from prometheus_client.parser import text_string_to_metric_families

from lipdrift import wire
from lipdrift.bank.file import load_bank
from lipdrift.events import Result
from lipdrift.generate import generate_stream
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.v1.recognizer_pb2_grpc import RecognizerStub
from lipdrift_server import Server, ServerSettings
from tests import warm

ROOT = Path(__file__).resolve().parents[2]
Code = grpc.StatusCode
HANDS_FREE = StreamOptions()
SINGLE = StreamOptions(single=True)
DEADLINE = 90  # seconds; only a broken test waits this long

# A metrics port would otherwise take up to half a second to close.
WSGIServer.serve_forever = functools.partialmethod(WSGIServer.serve_forever, poll_interval=0.02)


@functools.cache
def digits():
    return load_bank(None)


@functools.cache
def capitals():
    """Another bank, which reports the digits in capitals."""
    return dataclasses.replace(digits(), words=tuple(word.upper() for word in digits().words))


@functools.cache
def _generated(words, seed):
    return generate_stream(digits(), words.split(), np.random.default_rng(seed))


def speech(words, seed=0):
    """Frames of generated lip movement, which a test may change."""
    return list(copy.deepcopy(_generated(words, seed)))


def landmark_vectors():
    """The frames in proto/vectors, each with its measurements."""
    cases = json.loads((ROOT / "proto" / "vectors" / "landmarks.json").read_text())["cases"]
    return [(ParseDict(case["frame"], pb.Frame()), case["measurements"]) for case in cases]


def finals(events):
    return [event for event in events if isinstance(event, Result) and event.final]


def best(result):
    """A result's best word, whether or not it was accepted."""
    return result.alternatives[0].word


def local_events(frames, options=HANDS_FREE):
    """What a recogniser reports without a server: a list for each frame, and one for the close."""
    recognizer = Recognizer(digits(), options)
    return [recognizer.push(*frame) for frame in frames] + [recognizer.close()]


def local_finals(frames, options=HANDS_FREE):
    return finals(event for events in local_events(frames, options) for event in events)


def frames_into_word(frames):
    """How many of the frames a stream must be sent to be inside its first word."""
    for count, events in enumerate(local_events(frames), start=1):
        if any(getattr(event, "kind", None) == "speech_begin" for event in events):
            assert not finals(events)
            return count
    raise AssertionError("no speech begins")


def server(**settings):
    """A server in this process, on free ports."""
    settings = ServerSettings(**{"port": 0, "metrics_port": None} | settings)
    return Server(settings)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def scrape(address):
    with urllib.request.urlopen(f"http://{address}/metrics") as reply:
        return reply.read().decode()


def metric(address, name, **labels):
    """The sum of a metric's series that have these labels."""
    lines = [line for line in scrape(address).splitlines() if line.startswith(name)]
    families = text_string_to_metric_families("\n".join(lines))
    series = [sample for family in families for sample in family.samples if sample.name == name]
    assert series, f"no metric is named {name}"
    return sum(sample.value for sample in series if labels.items() <= sample.labels.items())


async def until(condition):
    """Wait until `condition()` holds, and return its value."""
    async with asyncio.timeout(DEADLINE):
        while not (value := await asyncio.to_thread(condition)):
            await asyncio.sleep(0.02)
    return value


def config(options=HANDS_FREE, bank="", checkpoint=b""):
    message = wire.config_message(bank, options, checkpoint)
    return pb.StreamingRecognizeRequest(streaming_config=message)


def request(*frames):
    messages = [f if isinstance(f, pb.Frame) else wire.frame_message(f) for f in frames]
    return pb.StreamingRecognizeRequest(frames=pb.Frames(frames=messages))


def packed(*frames):
    message = wire.packed_message(*zip(*frames, strict=True))
    return pb.StreamingRecognizeRequest(packed_frames=message)


@contextlib.asynccontextmanager
async def stub(address, options=()):
    async with grpc.aio.insecure_channel(address, options) as channel:
        yield RecognizerStub(channel)


async def open_stream(stub, first=None, headers=()):
    """A raw call that the server has accepted."""
    call = stub.StreamingRecognize(timeout=DEADLINE, metadata=headers)
    await call.write(first or config())
    assert (await call.read()).HasField("bank")
    return call


async def ending(call):
    """Read a raw call to its end: its status, its details and its finals."""
    events = []
    with contextlib.suppress(grpc.RpcError):
        while (response := await call.read()) is not grpc.aio.EOF:
            events += wire.read_events(response)
    return await call.code(), await call.details(), finals(events)


def exchange(address, *requests):
    """Send requests, as messages or as bytes, on one call: its status, details and responses."""
    encoded = [r if isinstance(r, bytes) else r.SerializeToString() for r in requests]
    with grpc.insecure_channel(address) as channel:
        method = channel.stream_stream("/lipdrift.v1.Recognizer/StreamingRecognize")
        call, responses = method(iter(encoded), timeout=DEADLINE), []
        with contextlib.suppress(grpc.RpcError):
            responses.extend(map(pb.StreamingRecognizeResponse.FromString, call))
        return call.code(), call.details(), responses


class Replica:
    """`lipdrift serve` in a process of its own, on free ports unless the arguments name others.

    Unless it is `fresh`, `process` only stands in for a forked server: see `tests.warm`.
    """

    def __init__(self, *arguments, environment=None, fresh=False):
        ports = {"LIPDRIFT_PORT": "0", "LIPDRIFT_METRICS_PORT": "0"}
        self.process = subprocess.Popen(
            [*(warm.FRESH if fresh else warm.command()), "serve", *map(str, arguments)],
            env=os.environ | ports | (environment or {}),
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.lines = []
        self._reader = threading.Thread(target=self._read_log)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()

    @property
    def address(self):
        return self.logged("serving")["address"]

    @property
    def metrics_address(self):
        return self.logged("serving")["metrics"]

    def logged(self, event, count=1):
        """Wait for the log to hold an event `count` times, and return that record."""
        deadline = time.monotonic() + DEADLINE
        while True:
            alive = self._reader.is_alive()
            records = [json.loads(line) for line in self.lines if f'"event": "{event}"' in line]
            if len(records) >= count:
                return records[count - 1]
            assert alive, self.lines
            assert time.monotonic() < deadline, self.lines
            time.sleep(0.02)

    def wait(self):
        """Wait for the exit, and return its code."""
        code = self.process.wait(DEADLINE)
        self._reader.join()
        return code

    def _read_log(self):
        with self.process.stderr as log:
            for line in log:
                self.lines.append(line)
