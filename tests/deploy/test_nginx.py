import asyncio
import contextlib
import itertools
from types import SimpleNamespace

import pytest

from lipdrift.client import AsyncClient, Security
from lipdrift.client.own_token import own_token_file
from lipdrift.client.teacher import TeacherClient
from lipdrift.measurements import Frame
from tests.deploy.programs import DEPLOY, daemon, rewrite
from tests.server.harness import (
    Replica,
    finals,
    free_port,
    is_listening,
    local_finals,
    metric,
    speech,
    until,
)
from tests.server.test_web import ORIGIN, call

STREAMS = 20
ANY_LOAD = "--max-load", "inf"  # other tests may hold the cores


@pytest.fixture
async def balanced(program, tmp_path):
    """nginx's addresses for gRPC and for browsers, and the two replicas behind it."""
    flags = "--teach", tmp_path / "people", "--web-port", 0, "--web-origins", ORIGIN, *ANY_LOAD
    with Replica(*flags) as first, Replica(*flags) as second:
        port, web = free_port(), f"127.0.0.1:{free_port()}"
        addresses = {
            "127.0.0.1:50051": f"127.0.0.1:{port}",
            "127.0.0.1:50061": first.address,
            "127.0.0.1:50062": second.address,
            "127.0.0.1:8443": web,
            "127.0.0.1:8461": first.logged("serving")["web"],
            "127.0.0.1:8462": second.logged("serving")["web"],
        }
        conf = rewrite(DEPLOY / "nginx.conf", tmp_path / "nginx.conf", addresses)
        with daemon(program("nginx"), "-c", conf, "-p", tmp_path, "-g", "daemon off;"):
            await until(lambda: is_listening(port))
            yield f"127.0.0.1:{port}", web, first, second


def active(replica):
    return metric(replica.metrics_address, "lipdrift_active_streams")


async def test_live_streams_lose_and_repeat_no_word_as_replicas_drain_and_die(balanced):
    address, _, first, second = balanced
    done = asyncio.Event()

    async def speak(number, client):
        """Say digits at the camera's pace, each speaker out of step with the others."""
        sent, lips = [], speech("one two three four five six", seed=number)[number % 10 :]

        async def camera():
            for tick, frame in enumerate(itertools.cycle(lips)):
                if done.is_set():
                    return
                sent.append(Frame(tick / 30, frame.values))
                yield sent[-1]
                await asyncio.sleep(1 / 30)

        return finals([event async for event in client.stream(camera())]), sent

    async def words_from(replica):
        """Wait until a replica has reported about one more word for each stream."""
        results = replica.metrics_address, "lipdrift_results_total"
        enough = metric(*results) + active(replica)
        await until(lambda: metric(*results) >= enough)

    async with contextlib.AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(AsyncClient(address)) for _ in range(STREAMS)]
        speakers = asyncio.gather(*(speak(*each) for each in enumerate(clients)))
        stack.callback(done.set)
        await until(lambda: active(first) + active(second) == STREAMS)
        assert min(active(first), active(second)) >= STREAMS * 0.4
        await words_from(first)

        first.process.terminate()
        assert await asyncio.to_thread(first.wait) == 0
        await until(lambda: active(second) == STREAMS)
        restarted = stack.enter_context(
            Replica("--port", first.address.rpartition(":")[2], *ANY_LOAD)
        )
        await asyncio.to_thread(restarted.logged, "serving")
        await words_from(second)

        second.process.kill()
        await until(lambda: active(restarted) == STREAMS)
        await words_from(restarted)
        done.set()
        outcomes = await speakers

    for heard, sent in outcomes:
        assert heard == local_finals(sent)
    assert sum(len(heard) for heard, _ in outcomes) >= 2 * STREAMS


async def test_a_stream_passes_the_megabyte_at_which_nginx_would_cut_it(balanced):
    address, web, *replicas = balanced
    frames = speech("one two three four five six seven eight nine zero " * 3)
    assert len(frames) * frames[0].values.nbytes > 2**20
    async with AsyncClient(address) as client:
        assert finals([event async for event in client.stream(frames)]) == local_finals(frames)
    assert sum(metric(each.metrics_address, "grpc_server_started_total") for each in replicas) == 1

    browser = SimpleNamespace(web_address=web)
    assert (await call(browser, "{}", method="lipdrift.v1.Recognizer/GetBank"))[0] == "OK"

    # A teacher's calls have a location of their own.
    with TeacherClient(address, "ana", security=Security(token_file=own_token_file())) as teacher:
        await asyncio.to_thread(teacher.add_words, ["tea"])
        assert await asyncio.to_thread(teacher.people) == ("ana",)
