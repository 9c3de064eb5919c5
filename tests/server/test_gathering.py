import selectors
import socket

import pytest

from lipdrift_server import admission, gathering
from lipdrift_server.admission import Admission
from lipdrift_server.gathering import GatheringSelector


@pytest.mark.parametrize(
    ("allowed", "worked", "timeout", "pending", "naps"),
    [
        (True, 0.003, 0.01, b"", [0.005]),
        (False, 0.003, 0.01, b"", []),
        (True, 0.009, 0.01, b"", []),  # the work filled the period
        (True, 0.003, 0, b"", []),  # a task is ready
        (True, 0.003, 0.01, b"event", []),  # a socket is ready
        (True, 0.003, 0.002, b"", []),  # a timer is due first
    ],
)
def test_it_naps_out_a_period_only_if_nothing_is_due(
    monkeypatch, allowed, worked, timeout, pending, naps
):
    taken = []
    monkeypatch.setattr(gathering, "sleep", taken.append)
    sender, receiver = socket.socketpair()
    with sender, receiver, GatheringSelector(lambda: allowed) as selector:
        selector.register(receiver, selectors.EVENT_READ)
        monkeypatch.setattr(gathering, "monotonic", lambda: 100.0)
        selector.select(0.001)
        monkeypatch.setattr(gathering, "monotonic", lambda: 100.0 + worked)
        sender.sendall(pending)
        assert bool(selector.select(timeout)) == bool(pending)
    assert taken == pytest.approx(naps)


async def test_frames_gather_only_while_streams_are_many_and_none_is_in_a_hurry(monkeypatch):
    now = 100.0
    monkeypatch.setattr(admission, "monotonic", lambda: now)
    monkeypatch.setattr(admission, "_CROWD", 2)
    door = Admission(max_streams=2, max_idle=60)
    async with door.seat():
        assert not door.is_live_crowd()
        async with door.seat() as seat:
            for interval, live in ((1 / 30, True), (gathering.PERIOD, False), (1 / 30, True)):
                for _ in range(20):
                    now += interval
                    seat.progress(in_word=False)
                assert door.is_live_crowd() == live
