import queue
import socket

import pytest

from lipdrift import LipdriftError, Result, StreamOptions
from lipdrift_app.recognition.listener import LiveStream, LocalListener, OutageError, ServerListener
from tests.app.actions.devices import PATIENCE
from tests.app.shell import saved
from tests.server.harness import Replica
from tests.speech import speak, taught

RECORDING = speak(0.8, "up", 0.9)[0]


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    bank = saved(taught(), tmp_path_factory.mktemp("bank"))
    with Replica("--bank", bank) as server, ServerListener(server.address) as listener:
        yield listener


@pytest.mark.parametrize("recording", [RECORDING, speak(0.8, "up", 0.9, fps=10)[0], speak(1)[0]])
def test_a_recording_has_one_answer_here_and_on_a_server(remote, recording):
    here, there = (
        listener.recognize(recording, StreamOptions())
        for listener in (LocalListener(taught()), remote)
    )
    assert [(r.word, r.reason) for r in here.results] == [(r.word, r.reason) for r in there.results]
    assert here.hints == there.hints


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_live_stream_reports_its_last_word_when_it_is_closed(remote, is_remote):
    listener, events = remote if is_remote else LocalListener(taught()), queue.Queue()
    stream = LiveStream(listener, StreamOptions(single=True), events.put)
    for frame in RECORDING:
        stream.put(frame)
    stream.close()
    while not isinstance(event := events.get(timeout=PATIENCE), Result):
        assert not isinstance(event, LipdriftError)
    assert event.alternatives[0].word == "up"


def test_a_refusal_is_told_from_an_outage(remote):
    events = queue.Queue()
    LiveStream(remote, StreamOptions(wake="nonsense"), events.put)
    refusal = events.get(timeout=PATIENCE)
    assert isinstance(refusal, LipdriftError)
    assert not isinstance(refusal, OutageError)
    with socket.socket() as bound:  # but not listening
        bound.bind(("127.0.0.1", 0))
        with (
            ServerListener(f"127.0.0.1:{bound.getsockname()[1]}") as absent,
            pytest.raises(OutageError),
        ):
            absent.refresh()
