import selectors
import socket

import pytest

from lipdrift_server import gathering
from lipdrift_server.gathering import GatheringSelector


@pytest.mark.parametrize(
    ("period", "worked", "timeout", "waiting", "sleeps"),
    [
        (0.008, 0.003, 0.002, False, [0.005]),
        (0.008, 0.003, 0.002, True, []),  # an event waits
        (0.008, 0.003, 0, False, []),  # a task is ready
        (0.008, 0.009, 0.002, False, []),  # the work filled the period
        (0.0, 0.003, 0.002, False, []),
    ],
)
def test_only_an_idle_loop_sleeps_out_its_period(
    monkeypatch, period, worked, timeout, waiting, sleeps
):
    taken = []
    sender, receiver = socket.socketpair()
    with sender, receiver, GatheringSelector(lambda: period) as selector:
        selector.register(receiver, selectors.EVENT_READ)
        monkeypatch.setattr(gathering, "monotonic", lambda: 100.0)
        selector.select(0.001)
        if waiting:
            sender.sendall(b"event")
        monkeypatch.setattr(gathering, "sleep", taken.append)
        monkeypatch.setattr(gathering, "monotonic", lambda: 100.0 + worked)
        assert bool(selector.select(timeout)) == waiting
    assert taken == pytest.approx(sleeps)
