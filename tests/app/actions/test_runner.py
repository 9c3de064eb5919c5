"""Commands act once, in order and on time."""

import socket
import threading
import time

import pytest

from tests.app.actions.devices import PATIENCE


def requests(endpoint, more="", **paths):
    return "".join(
        f'[[action]]\nsay = "{say}"\nhttp.url = "{endpoint.url}/{path}"\n{more}\n'
        for say, path in paths.items()
    )


def paths(endpoint):
    return [request.path[1:] for request in endpoint.requests]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr("lipdrift_app.actions.runner._FIRST_PAUSE", 0.01)


@pytest.fixture
def head_start(monkeypatch):
    return lambda seconds: monkeypatch.setattr("lipdrift_app.actions.runner._HEAD_START", seconds)


def test_actions_arrive_in_the_order_said(obey, endpoint, head_start):
    head_start(PATIENCE)
    said = ["on", "off", "off", "on"] * 5
    obey(requests(endpoint, on="on", off="off"), *said)
    assert paths(endpoint) == said


def test_a_hanging_request_neither_stalls_nor_reorders_later_ones(endpoint, live):
    actions = live(requests(endpoint, on="slow", off="off"))
    for number, word in enumerate(["on", "on", "off"], 1):
        actions.say(word, id=number)
    first = actions.report()
    assert (first.status, first.said, first.command) == ("done", "off", 3)
    endpoint.release.set()
    assert actions.rest() == ["done on", "done on"]
    assert paths(endpoint) == ["slow", "slow", "off"]


def test_a_program_that_waits_for_itself_gives_way_to_a_later_one(live, tmp_path, head_start):
    head_start(0.2)
    wait = f"echo on >> {tmp_path}/log; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    actions = live(
        f'[[action]]\nsay = "on"\nrun = ["sh", "-c", "{wait}"]\n'
        f'[[action]]\nsay = "off"\nrun = ["touch", "{tmp_path}/go"]\n'
    )
    for word in ("on", "on", "off"):
        actions.say(word)
    assert sorted(actions.rest()) == ["done off", "done on", "stale on"]
    assert (tmp_path / "log").read_text() == "on\n"


def test_an_old_command_is_dropped_and_reported(endpoint, live):
    actions = live(requests(endpoint, on="on") + requests(endpoint, "confirm = true", off="off"))
    actions.say("on", ago=PATIENCE + 9)
    report = actions.report()
    assert (report.status, report.time) == ("stale", pytest.approx(time.time() - 129, abs=30))
    actions.say("off", ago=PATIENCE + 8)
    assert (actions.rest(), paths(endpoint)) == (["stale off"], [])


def test_a_command_that_grows_old_while_it_connects_is_not_sent(live, monkeypatch):
    resolve = socket.getaddrinfo

    def slowly(host, *arguments, **options):
        time.sleep(2)
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", slowly)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://localhost:{listener.getsockname()[1]}"
        actions = live(f'[[action]]\nsay = "on"\nhttp.url = "{url}"\nmax_age = 1.9')
        actions.say("on")
        assert actions.report().detail.startswith("did not POST")
        with listener.accept()[0] as peer:
            assert peer.recv(100) == b""


def test_a_failed_action_starts_no_cool_down(obey, endpoint, head_start):
    head_start(PATIENCE)
    endpoint.statuses.append(500)
    reports = obey(requests(endpoint, "cooldown = 60", on="on"), "on", "on", "on")
    assert [report.status for report in reports] == ["failed", "done", "cooling"]


def test_an_action_is_retried_only_when_asked(obey, endpoint):
    endpoint.statuses += [500, 500, 500]
    assert [r.status for r in obey(requests(endpoint, on="on"), "on")] == ["failed"]
    reports = obey(requests(endpoint, f"retry_for = {PATIENCE}", on="on"), "on")
    assert ([r.status for r in reports], len(endpoint.requests)) == (["retrying", "done"], 4)


def test_the_fallback_runs_once_when_the_deadline_has_passed(obey, endpoint):
    more = 'retry_for = 0.2\nfallback.run = ["echo", "{sentence} is unanswered"]'
    *_, failure, fallback = obey(requests(endpoint, more, on="500"), "on")
    assert (failure.status, fallback.status) == ("failed", "done")
    assert (fallback.answer, fallback.command) == ("on is unanswered", failure.command)


@pytest.mark.parametrize(("more", "end"), [("", "stale on"), ("always_on = true", "cancelled on")])
def test_only_a_call_is_retried_after_a_later_command(endpoint, live, head_start, more, end):
    head_start(0.05)
    retried = requests(endpoint, f"retry_for = {PATIENCE}\n{more}", on="500")
    actions = live(retried + requests(endpoint, off="off"))
    actions.say("on", id=7)
    assert actions.outcomes(1) == ["retrying on"]
    actions.say("off")
    while more and "500" not in paths(endpoint)[[*paths(endpoint), "off"].index("off") :]:
        threading.Event().wait(0.02)
    if more:
        actions.dispatcher.cancel(7)
    assert sorted(actions.rest()) == sorted(["done off", end])


def test_an_alarm_with_a_fallback_is_not_sent_after_its_all_clear(endpoint, live, head_start):
    head_start(0.05)
    more = f'retry_for = {PATIENCE}\nfallback.http.url = "{endpoint.url}/fallback"'
    tables = requests(endpoint, more, camera_lost="500") + requests(endpoint, camera_back="back")
    actions = live(tables.replace("say =", "when ="))
    actions.dispatcher.end_input(camera_is_lost=True)
    assert actions.outcomes(1) == ["retrying camera lost"]
    actions.dispatcher.notice("camera", True)
    assert sorted(actions.rest()) == ["done camera back", "stale camera lost"]
    assert set(paths(endpoint)) == {"500", "back"}


def test_a_dry_run_does_nothing(obey, endpoint):
    (report,) = obey(requests(endpoint, on="{word}"), "on", dry_run=True)
    assert (report.detail, endpoint.requests) == (f"would POST {endpoint.url}/on", [])
