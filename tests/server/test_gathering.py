import asyncio
import selectors
import socket

import pytest

from lipdrift.client import AsyncClient
from lipdrift_server import gathering
from lipdrift_server.gathering import GatheringLoop, GatheringSelector
from tests.server.harness import server


@pytest.mark.parametrize(
    ("period", "worked", "timeout", "sleeps", "looks"),
    [
        (0.008, 0.003, 0.01, [0.005], True),
        (0.008, 0.003, 0.002, [0.005], True),  # a timer waits too
        (0.0, 0.003, 0.01, [], True),
        (0.008, 0.009, 0.01, [], True),  # the work filled the period
        (0.008, 0.009, 0, [], True),  # and goes on
        (0.008, 0.003, 0, [], False),  # a task is ready
    ],
)
def test_it_looks_for_work_once_in_a_period_and_sleeps_only_if_no_task_is_ready(
    monkeypatch, period, worked, timeout, sleeps, looks
):
    taken = []
    monkeypatch.setattr(gathering, "sleep", taken.append)
    sender, receiver = socket.socketpair()
    with sender, receiver, GatheringSelector(lambda: period) as selector:
        selector.register(receiver, selectors.EVENT_READ)
        sender.sendall(b"event")
        monkeypatch.setattr(gathering, "monotonic", lambda: 100.0)
        selector.select(0)
        monkeypatch.setattr(gathering, "monotonic", lambda: 100.0 + worked)
        assert bool(selector.select(timeout)) == looks
    assert taken == pytest.approx(sleeps)


def test_the_loop_knows_the_reader_of_grpc_and_loses_none_of_its_events(monkeypatch):
    readers, add_reader = [], asyncio.SelectorEventLoop.add_reader

    def note(loop, fd, callback):
        readers.append(callback.__name__)
        add_reader(loop, fd, callback)

    async def call_often():
        async with server() as running, AsyncClient(running.address) as client:
            return await asyncio.gather(*(client.get_bank() for _ in range(20)))

    monkeypatch.setattr(asyncio.SelectorEventLoop, "add_reader", note)
    with asyncio.Runner(loop_factory=lambda: GatheringLoop(lambda: 0.008)) as runner:
        assert len(runner.run(call_often())) == 20
    assert readers == ["read_signals"]
