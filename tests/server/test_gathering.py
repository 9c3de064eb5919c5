import socket

import pytest

from lipdrift_server import gathering
from lipdrift_server.gathering import GatheringSelector


@pytest.mark.parametrize(
    ("streams", "timeout", "naps"),
    [
        (1, None, []),
        (11, None, [0.001]),
        (1000, 5.0, [0.003]),
        (1000, 0, []),  # the loop has work to do
        (1000, 0.002, []),  # a timer is due first
    ],
)
def test_it_naps_only_when_streams_are_many_and_nothing_is_due(monkeypatch, streams, timeout, naps):
    taken = []
    monkeypatch.setattr(gathering, "sleep", taken.append)
    sender, receiver = socket.socketpair()
    with sender, receiver, GatheringSelector(lambda: streams) as selector:
        key = selector.register(receiver, gathering.selectors.EVENT_READ)
        sender.send(b"frame")
        assert [ready for ready, _ in selector.select(timeout)] == [key]
    assert taken == pytest.approx(naps)
