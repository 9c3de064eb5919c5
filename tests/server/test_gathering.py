import selectors
import socket

import pytest

from lipdrift_server import gathering
from lipdrift_server.gathering import GatheringSelector


@pytest.mark.parametrize(
    ("allowed", "worked", "timeout", "pending", "naps"),
    [
        (True, 0.003, 0.01, b"", [0.005]),
        (False, 0.003, 0.01, b"", []),
        (True, 0.009, 0.01, b"", []),  # the work filled the period
        (True, 0.003, 0, b"", []),  # a task is ready
        (True, 0.003, 0.01, b"event", []),  # a socket is ready
        (True, 0.003, 0.002, b"", [0.002]),  # a timer is due first
    ],
)
def test_it_sleeps_out_a_period_only_if_nothing_is_due(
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
