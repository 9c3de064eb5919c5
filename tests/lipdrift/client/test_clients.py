"""Each test runs on the blocking client and on the asyncio client."""

import asyncio
import functools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lipdrift.bank.file import save_bank
from lipdrift.client import AsyncClient, Client, Security, ServerError, resumption
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity
from lipdrift.measurements import Frame, Measurements
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb
from tests.server.harness import (
    HANDS_FREE,
    SINGLE,
    Code,
    best,
    capitals,
    digits,
    finals,
    free_port,
    local_finals,
    metric,
    open_stream,
    server,
    speech,
    stub,
    until,
)


class Listener:
    """One stream of either client, fed by the test. An exception that it is fed is raised."""

    def __init__(self, blocking, address, options=HANDS_FREE, **more):
        self.events, self._queue, self._more = [], asyncio.Queue(), more
        self._loop = asyncio.get_running_loop()
        arguments = address, options
        run = asyncio.to_thread(self._block, *arguments) if blocking else self._await(*arguments)
        self.task = asyncio.create_task(run)

    def feed(self, frames):
        for frame in frames:
            self._queue.put_nowait(frame)

    async def finish(self, frames=()):
        self.feed([*frames, None])
        await self.task
        return finals(self.events)

    async def _next(self):
        frame = await self._queue.get()
        if isinstance(frame, Exception):
            raise frame
        return frame

    def _block(self, address, options):
        def frames():
            while frame := asyncio.run_coroutine_threadsafe(self._next(), self._loop).result():
                yield frame

        with Client(address) as client:
            for event in client.stream(frames(), options, **self._more):
                self.events.append(event)

    async def _await(self, address, options):
        async def frames():
            while frame := await self._next():
                yield frame

        async with AsyncClient(address) as client:
            async for event in client.stream(frames(), options, **self._more):
                self.events.append(event)


@pytest.fixture(params=[True, False], ids=["blocking", "asyncio"])
def listen(request):
    return functools.partial(Listener, request.param)


@pytest.fixture
def _impatient(monkeypatch):
    """A new stream gives up sooner than it does by default."""
    monkeypatch.setattr(resumption, "_FIRST_PATIENCE", 0.2)


async def scored(running, count):
    await until(lambda: metric(running.metrics_address, "lipdrift_frames_total") >= count)


def test_the_client_imports_neither_numba_nor_opencv():
    code = "import sys, lipdrift.client; print({'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_results_come_while_frames_are_still_being_sent(listen):
    frames = speech("one two")
    async with server() as running:
        listener = listen(running.address)
        listener.feed(frames)
        await until(lambda: finals(listener.events))
        assert await listener.finish() == local_finals(frames)
    assert any(isinstance(event, Activity) for event in listener.events)


@pytest.mark.parametrize(
    "options", [HANDS_FREE, StreamOptions(grammar="one two three four five"), SINGLE]
)
async def test_restarts_lose_and_repeat_no_word(listen, options):
    frames = speech("one" if options.single else "one two three four five")
    port, third, connected = free_port(), len(frames) // 3, []
    async with server(port=port, metrics_port=0, grace=0.2) as running:
        listener = listen(running.address, options, on_connection=connected.append)
        listener.feed(frames[:third])
        await scored(running, third)
    listener.feed(frames[third : 2 * third])
    async with server(port=port, metrics_port=0, grace=0.2) as running:
        await scored(running, third)
    async with server(port=port, metrics_port=0) as running:
        assert await listener.finish(frames[2 * third :]) == local_finals(frames, options)
        resent = metric(running.metrics_address, "lipdrift_frames_total")
    assert connected == [True, False, True, False, True]
    assert options.single or resent < len(frames) - third / 2


async def test_a_stream_outlives_its_connections(listen):
    frames = speech("six zero eight")
    async with server(metrics_port=0, max_connection_age=0.3, grace=0.1) as running:
        listener = listen(running.address)
        listener.feed(frames[: len(frames) // 2])
        await until(lambda: metric(running.metrics_address, "grpc_server_started_total") >= 3)
        assert await listener.finish(frames[len(frames) // 2 :]) == local_finals(frames)


async def test_a_restart_with_another_bank_repeats_no_word(listen, tmp_path):
    save_bank(capitals(), tmp_path / "other.bank")
    frames, port = speech("one two three"), free_port()
    cut = sum(frame.time < local_finals(frames)[1].start for frame in frames)
    async with server(port=port, grace=0.2) as running:
        listener = listen(running.address)
        listener.feed(frames[:cut])
        await until(lambda: finals(listener.events))
    async with server(port=port, bank=tmp_path / "other.bank"):
        heard = await listener.finish(frames[cut:])
    first, *later = local_finals(frames)
    assert heard[0] == first
    assert [best(final) for final in heard[1:]] == [best(final).upper() for final in later] != []


@pytest.mark.usefixtures("_impatient")
async def test_a_resuming_stream_waits_long_for_room_but_a_new_one_does_not(listen):
    frames, port = speech("one two"), free_port()
    async with server(port=port, metrics_port=0, grace=0.2) as running:
        listener = listen(running.address)
        listener.feed(frames[:5])
        await scored(running, 5)
    async with server(port=port, metrics_port=0, max_streams=1) as full, stub(full.address) as raw:
        occupant = await open_stream(raw)
        refusals = full.metrics_address, "grpc_server_handled_total"
        await until(lambda: metric(*refusals, grpc_code="ResourceExhausted"))
        with pytest.raises(ServerError, match="too many streams"):
            await listen(full.address).finish()
        occupant.cancel()
        assert await listener.finish(frames[5:]) == local_finals(frames)


async def test_a_server_that_never_returns_is_reported(listen):
    async with server(metrics_port=0) as running:
        listener = listen(running.address, patience=0.1)
        listener.feed(speech("one")[:5])
        await scored(running, 5)
    with pytest.raises(ServerError, match=f"{running.address} is unavailable"):
        await listener.finish()


@pytest.mark.usefixtures("_impatient")
async def test_an_absent_server_is_reported_without_waiting_for_it(listen):
    with pytest.raises(
        ServerError, match=r"`lipdrift serve` runs.*connection was refused"
    ) as failure:
        await listen(f"127.0.0.1:{free_port()}", patience=float("inf")).finish()
    assert failure.value.code == Code.UNAVAILABLE
    assert "\n" not in str(failure.value)


async def test_a_refusal_reaches_a_caller_that_is_still_sending(listen):
    frames = speech("one two three four five")
    frames[9] = Frame(frames[9].time, np.zeros(3))
    async with server() as running:
        for _ in range(10):  # the status races with the frames that follow the bad one
            with pytest.raises(ServerError, match=r"^frame 9 ") as refusal:
                await listen(running.address).finish(frames)
            assert refusal.value.code == Code.INVALID_ARGUMENT


@pytest.mark.parametrize("count", [0, 40])
async def test_an_error_in_the_frames_reaches_the_caller_and_yields_no_word(listen, count):
    error = OSError("the camera was unplugged")
    async with server() as running:
        listener = listen(running.address, SINGLE)
        with pytest.raises(OSError, match="unplugged") as raised:
            await listener.finish([*speech("one")[:count], error])
    assert raised.value is error
    assert finals(listener.events) == []


async def test_a_caller_that_stops_listening_frees_its_stream():
    def first_event():
        with Client(running.address) as client:
            for event in client.stream(speech("one two three")):
                return event
        return None

    async with server(metrics_port=0) as running, AsyncClient(running.address) as client:
        events = client.stream(speech("one two three"))
        assert await anext(events) == await asyncio.to_thread(first_event)
        await events.aclose()
        await until(lambda: metric(running.metrics_address, "lipdrift_active_streams") == 0)


async def test_a_closed_client_refuses_a_call_in_plain_words():
    address = f"127.0.0.1:{free_port()}"
    with Client(address) as blocking:
        events = blocking.stream([])
    async with AsyncClient(address) as client:
        calls = asyncio.to_thread(next, events), asyncio.to_thread(blocking.get_bank)
    for call in (*calls, client.recognize([]), client.get_bank()):
        with pytest.raises(ServerError, match="has been closed"):
            await call


EXITS_WHILE_READING = """
import sys, threading, time
from lipdrift.client import Client

reading = threading.Event()

def frames():
    yield from ((number / 30, None) for number in range(60))
    reading.set()
    time.sleep(0.5)
    print("the read has ended", flush=True)
    yield 2.0, None

with Client(sys.argv[1]) as client:
    events = client.stream(frames())
    next(events)
    reading.wait()
    sys.exit(143)
"""


async def test_a_program_that_exits_lets_the_read_of_a_frame_end():
    """Otherwise Python kills the thread, and aborts if that is inside the face tracker."""
    async with server() as running:
        command = [sys.executable, "-c", EXITS_WHILE_READING, running.address]
        done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (143, "the read has ended\n")


def test_bad_security_files_are_named(tmp_path):
    with pytest.raises(LipdriftError, match="both a certificate and its key"):
        Security(key=tmp_path / "key.pem")
    with pytest.raises(LipdriftError, match=r"cannot read .*ca\.pem"):
        Client("127.0.0.1:1", security=Security(ca=tmp_path / "ca.pem"))
    (tmp_path / "token").write_text("one\ntwo\n")
    address, security = f"127.0.0.1:{free_port()}", Security(token_file=tmp_path / "token")
    with (
        Client(address, security=security) as client,
        pytest.raises(LipdriftError, match="one tok"),
    ):
        client.get_bank()


async def test_the_wake_state_survives_a_restart(listen):
    frames, port = speech("two one three"), free_port()
    said = local_finals(frames, StreamOptions(threshold=0))
    options = StreamOptions(threshold=0, wake=said[0].word, wake_window=60)
    cut = sum(frame.time < said[-1].start for frame in frames)
    async with server(port=port, grace=0.2) as running:
        listener = listen(running.address, options)
        listener.feed(frames[:cut])
        await until(lambda: "awake" in [getattr(event, "kind", "") for event in listener.events])
    async with server(port=port):
        heard = await listener.finish(frames[cut:])
    assert heard == local_finals(frames, options)
    assert heard[-1].word


@pytest.mark.parametrize(
    "asked", [{"wake": "one"}, {"always_on": ("one",)}, {"sentence_timeout": 9}]
)
def test_a_server_that_would_ignore_an_option_is_not_used(asked):
    stream = resumption.Resumption("old:1", "", StreamOptions(**asked))
    stream.begin_call()
    with pytest.raises(ServerError, match="too old for"):
        stream.receive(pb.StreamingRecognizeResponse(bank=pb.Bank(width=440)))


@pytest.mark.parametrize(("offered", "sizes"), [(0, [1] * 5), (3, [3, 2])])
def test_frames_are_packed_only_for_a_server_that_reads_them_so(offered, sizes):
    stream, row = resumption.Resumption("any:1", "", HANDS_FREE), np.zeros(2, np.float32)
    stream.begin_call()
    stream.outbox.next_request()
    first = {"bank": pb.Bank(width=2), "packed_frames_per_request": offered}
    stream.receive(pb.StreamingRecognizeResponse(**first))
    stream.send(Frame(number, row) for number in range(5))
    requests = [stream.outbox.next_request() for _ in sizes]
    assert [
        len(each.packed_frames.times if offered else each.frames.frames) for each in requests
    ] == sizes
    assert not stream.outbox


async def test_every_new_call_finds_the_replica_that_has_room(listen):
    frames = speech("one")
    async with server(max_streams=1) as full, server() as empty, stub(full.address) as raw:
        occupant, both = await open_stream(raw), f"ipv4:{full.address},{empty.address}"
        assert await listen(both).finish(frames) == local_finals(frames)
        async with AsyncClient(both) as client:
            assert [await client.recognize(frames) for _ in range(6)] == 6 * local_finals(
                frames, SINGLE
            )
        occupant.cancel()


async def test_a_hint_is_logged_or_handed_over(caplog):
    frames, hints = [Frame(1000 * time, values) for time, values in speech("one")], []
    async with server() as running, AsyncClient(running.address) as client:
        _ = [event async for event in client.stream(frames, on_hint=hints.append)]
        assert (hints[0].code, caplog.messages) == ("time_unit", [])
        _ = [event async for event in client.stream(frames)]
    assert caplog.messages == [hint.message for hint in hints]


def test_a_hint_comes_again_when_its_cause_returns_but_not_because_of_a_new_call():
    hints, counts = [], []
    stream = resumption.Resumption("any:1", "", HANDS_FREE, on_hint=hints.append)
    for _ in range(2):
        stream.begin_call()
        for _ in range(2):
            stream.receive(pb.StreamingRecognizeResponse(hints=[pb.Hint(code="dark")]))
            counts.append(len(hints))
    assert counts == [1, 2, 2, 3]


async def test_named_columns_are_sent_in_the_order_of_the_bank(tmp_path):
    def blocking(table):
        with Client(running.address) as client:
            return client.recognize(table)

    names, frames = tuple(f"c{number}" for number in range(440)), speech("four")
    save_bank(replace(digits(), columns=names), tmp_path / "named.bank")
    table = Measurements.from_frames("vector", frames)
    swapped = replace(table, values=table.values[:, ::-1], columns=names[::-1])
    async with (
        server(bank=tmp_path / "named.bank") as running,
        AsyncClient(running.address) as client,
    ):
        heard = [await client.recognize(swapped), await asyncio.to_thread(blocking, swapped)]
        with pytest.raises(LipdriftError, match=r"no column is named .?c0"):
            await client.recognize(replace(table, columns=("other", *names[1:])))
    assert heard == 2 * local_finals(frames, SINGLE)
