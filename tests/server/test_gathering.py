import asyncio
import selectors
import socket

import pytest

from lipdrift.client import AsyncClient
from lipdrift_server import gathering
from lipdrift_server.gathering import GatheringLoop, GatheringSelector
from tests.server.harness import server


@pytest.mark.parametrize(
    ("allowed", "worked", "timeout", "sleeps", "looks"),
    [
        (True, 0.003, 0.01, [0.005], True),
        (False, 0.003, 0.01, [], True),
        (True, 0.009, 0.01, [], True),  # the work filled the period
        (True, 0.009, 0, [], True),  # and goes on
        (True, 0.003, 0, [], False),  # a task is ready
        (True, 0.003, 0.002, [0.002], False),  # a timer is due first
    ],
)
def test_it_looks_for_work_once_in_a_period_and_sleeps_only_if_nothing_is_due(
    monkeypatch, allowed, worked, timeout, sleeps, looks
):
    taken = []
    monkeypatch.setattr(gathering, "sleep", taken.append)
    sender, receiver = socket.socketpair()
    with sender, receiver, GatheringSelector(lambda: allowed) as selector:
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
    with asyncio.Runner(loop_factory=lambda: GatheringLoop(lambda: True)) as runner:
        assert len(runner.run(call_often())) == 20
    assert readers == ["read_signals"]
