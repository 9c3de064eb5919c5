import json
import os
import select
import socket
import sys
import threading
from urllib.parse import unquote

import pytest

from tests.app.actions.devices import PASSWORD, PATIENCE, USER

ODD = """$(touch x); "ç'/#+ {env:HOME} %2F&a=1"""


def anything(effect):
    return f'[[action]]\nsay = "*"\n{effect}\n'


@pytest.fixture
def silent_port():
    """Takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_a_program_gets_a_word_as_one_argument(obey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = 'printf "%s|" "$@"'
    command = json.dumps(["sh", "-c", script, "sh", "{sentence}", "{1}", "{{word}}"])
    (report,) = obey(anything(f"run = {command}"), ODD, words=[ODD])
    assert report.status == "done"
    assert report.detail.endswith(f": {ODD}|{ODD}|{{word}}|")
    assert not (tmp_path / "x").exists()


def test_a_request_carries_a_word_as_data_and_its_secret_is_not_shown(obey, endpoint, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    monkeypatch.setenv("http_proxy", f"{endpoint.url}/proxy")
    effect = f"""[action.http]
        url = "{endpoint.url}/{{env:TOKEN}}/{{word}}?q={{word}}"
        headers = {{ Authorization = "Bearer {{env:TOKEN}}", X-Said = "{{word}}" }}
        json = {{ said = ["{{sentence}}"], sure = "{{confidence}}", level = 3 }}"""
    (report,) = obey(anything(effect), ODD, words=[ODD])
    ((method, path, headers, body),) = endpoint.requests
    _, token, rest = path.split("?")[0].split("/")
    assert (method, token, unquote(rest)) == ("POST", "secret", ODD)
    assert [unquote(pair) for pair in path.split("?")[1].split("&")] == [f"q={ODD}"]
    assert (headers["Authorization"], unquote(headers["X-Said"])) == ("Bearer secret", ODD)
    assert headers["Content-Type"] == "application/json"
    assert json.loads(body) == {"said": [ODD], "sure": 0.9, "level": 3}
    assert report.status == "done"
    assert "secret" not in str(report)


def test_a_password_in_a_url_is_sent_and_not_shown(obey, endpoint):
    url = endpoint.url.replace("//", "//me:secret@")
    (report,) = obey(anything(f'http = {{url = "{url}/on", method = "GET"}}'), "on")
    assert endpoint.requests[0].headers["Authorization"] == "Basic bWU6c2VjcmV0"
    assert report.detail == f"GET {endpoint.url}/on: 200 OK"


@pytest.mark.parametrize("status", [302, 401, 500])
def test_an_answer_that_is_no_success_fails(obey, endpoint, status):
    (report,) = obey(anything(f'http.url = "{endpoint.url}/{status}"'), "on")
    assert (report.status, len(endpoint.requests)) == ("failed", 1)
    assert f"the answer was {status}" in report.detail


def message(port, password=PASSWORD, more=""):
    account = f'host = "127.0.0.1", port = {port}, username = "{USER}", password = "{password}"'
    return anything(f'mqtt = {{ topic = "said/{{word}}", {account}{more} }}')


@pytest.mark.parametrize("qos", [0, 1, 2])
def test_a_message_reaches_the_broker_with_the_word_as_one_level(obey, broker, qos):
    port, receive = broker
    (report,) = obey(message(port, more=f", qos = {qos}"), ODD, words=[ODD])
    assert report.status == "done", report
    topic, payload = receive()
    assert ([unquote(level) for level in topic.split("/")], payload) == (["said", ODD], ODD)


def test_a_wrong_password_is_reported(obey, broker):
    (report,) = obey(message(broker[0], "wrong"), "on")
    assert report.status == "failed"
    assert "Not authorized" in report.detail


def test_a_message_that_the_broker_denies_fails(obey, broker):
    (report,) = obey(message(broker[0]).replace("said/", "denied/"), "on")
    assert report.status == "failed"
    assert "refused the message: Not authorized" in report.detail


def test_a_broker_without_mqtt_5_gets_the_message_in_3_1_1(obey):
    published = []

    def serve(listener):
        for _ in range(2):
            with listener.accept()[0] as peer:
                is_old = peer.recv(1000)[8] == 4  # the protocol's level
                peer.sendall(bytes([0x20, 2, 0, 0 if is_old else 1]))  # CONNACK
                published.append(peer.recv(1000) if is_old else b"")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=serve, args=[listener], daemon=True)).start()
        (report,) = obey(message(listener.getsockname()[1], more=", qos = 0"), "on")
        thread.join(PATIENCE)
    assert (report.status, report.answer[:5]) == ("done", "sent;")
    assert b"said/onon" in published[1]


@pytest.mark.parametrize("secret", ["hunter2", "a'b\\c\"d9", "first\nsecond", "p@s/s?w#d", "#!"])
@pytest.mark.parametrize(
    "shown", ["s", "repr(s)", "'key=' + urllib.parse.quote(s)", "s[:5] + '...'", "s + 199 * '.'"]
)
def test_what_a_program_prints_of_a_secret_is_hidden(obey, monkeypatch, secret, shown):
    monkeypatch.setenv("TOKEN", secret)
    code = f"import sys, urllib.parse; s = sys.argv[1]; sys.exit({shown} + ' is invalid')"
    command = json.dumps([sys.executable, "-IS", "-c", code, "{env:TOKEN}"])
    (report,) = obey(anything(f"run = {command}"), "on")
    printed = report.detail.partition("status 1: ")[2]
    assert printed.replace("{env:TOKEN} ", "") == "is invalid"


def test_an_answer_is_kept_apart_and_a_secret_hides_nothing_else(obey, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    (report,) = obey(anything('run = ["echo", "it is 14:32", "{env:TOKEN}"]'), "on")
    assert report.answer == "it is 14:32 {env:TOKEN}"


@pytest.mark.parametrize(
    "effect",
    [
        'http.url = "http://127.0.0.1:PORT"',
        'mqtt = {topic = "a", host = "127.0.0.1", port = PORT}',
        'mqtt = {topic = "a", host = "127.0.0.1", port = PORT, tls = true}',
        'run = ["sleep", "600"]',
    ],
)
def test_what_never_answers_is_stopped(obey, silent_port, effect):
    (report,) = obey(anything(effect.replace("PORT", str(silent_port)) + "\ntimeout = 0.3"), "on")
    assert report.status == "failed"
    assert "timeout of 0.3 s" in report.detail


def test_a_script_that_is_stopped_takes_its_commands_with_it(obey, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    obey(anything(f'run = ["sh", "-c", "sleep 600 > {pipe}; true"]\ntimeout = 0.5'), "on")
    with os.fdopen(reader, "rb") as held:  # it ends when its last writer does
        assert select.select([held], [], [], PATIENCE)[0]


@pytest.mark.parametrize(
    ("effect", "cause"),
    [
        ('http.url = "http://127.0.0.1:PORT"', "Connection refused"),
        ('mqtt = {topic = "a", host = "127.0.0.1", port = PORT}', "Connection refused"),
        ('run = ["/absent/program"]', "No such file"),
        ('run = ["sh", "-c", "echo one; echo two >&2; exit 3"]', "status 3: two"),
        ('run = ["echo", "{2}"]', "the sentence has no word 2"),
    ],
)
def test_a_failure_is_reported_with_its_cause(obey, effect, cause):
    with socket.socket() as bound:  # but not listening
        bound.bind(("127.0.0.1", 0))
        reports = obey(anything(effect.replace("PORT", str(bound.getsockname()[1]))), "on", "off")
    assert [report.status for report in reports] == ["failed", "failed"]
    assert cause in reports[0].detail
