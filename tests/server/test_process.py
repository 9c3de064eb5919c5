"""`lipdrift serve` as an operator meets it."""

import json
import signal

from lipdrift.bank.file import save_bank
from lipdrift.client import Client
from tests.server.harness import SINGLE, Replica, capitals, free_port, local_finals, speech


def test_a_process_reads_its_environment_reloads_on_sighup_and_stops_on_sigterm(bank_file):
    port = free_port()
    environment = {
        "LIPDRIFT_BANK": str(bank_file),
        "LIPDRIFT_WATCH_INTERVAL": "3600",
        "LIPDRIFT_PORT": str(port),
        "LIPDRIFT_HEALTH_PORT": "tcp://10.96.0.7:50052",  # as a Kubernetes Service would set it
    }
    with Replica(environment=environment, fresh=True) as replica, Client(replica.address) as client:
        assert replica.address == f"127.0.0.1:{port}"
        assert replica.logged("serving")["health"] is None
        assert client.recognize(speech("nine")) in local_finals(speech("nine"), SINGLE)
        save_bank(capitals(), bank_file)
        replica.process.send_signal(signal.SIGHUP)
        assert replica.logged("bank loaded", 2)["fingerprint"] == capitals().fingerprint
        assert client.get_bank().words == capitals().words
        replica.process.terminate()
        assert replica.wait() == 0
    records = [json.loads(line) for line in replica.lines]
    assert {record["level"] for record in records} == {"info"}
    assert [record["event"] for record in records[-2:]] == ["draining", "stopped"]
    assert replica.logged("call ended")["code"] == "OK"
    assert "nine" not in "".join(replica.lines)


def test_a_mistake_at_the_start_is_one_line(lipdrift, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_PORT", "tcp://10.96.0.7:50051")  # not a mistake
    done = lipdrift("serve", "--bank", tmp_path / "absent.bank", ok=False)
    (line,) = done.stderr.splitlines()
    assert "absent.bank" in line
