import queue

from lipdrift import Activity, Result, StreamOptions
from lipdrift_app.actions import Dispatcher
from tests.app.actions.devices import PATIENCE


def requests(endpoint, more="", **paths):
    return "".join(
        f'[[action]]\nsay = "{say}"\nhttp.url = "{endpoint.url}/{path}"\n{more}\n'
        for say, path in paths.items()
    )


def test_actions_arrive_in_the_order_said(obey, endpoint, monkeypatch):
    monkeypatch.setattr("lipdrift_app.actions.dispatcher._HEAD_START", PATIENCE)
    said = ["on", "off", "off", "on"] * 5
    obey(requests(endpoint, on="on", off="off"), *said)
    assert [request.path[1:] for request in endpoint.requests] == said


def test_a_slow_action_stalls_neither_listening_nor_other_actions(written, endpoint):
    file = written(requests(endpoint, f"timeout = {PATIENCE}", on="slow", off="quick"))
    reports = queue.Queue()
    with Dispatcher(file, reports.put) as dispatcher:
        follow = dispatcher.listen(["on", "off"], StreamOptions())
        for start, word in enumerate(["on", "on", "off"]):
            follow(Result(word, 0.9, start, start + 0.5, ()))
        assert reports.get(timeout=PATIENCE).said == "off"
        endpoint.release.set()
    assert [reports.get_nowait().status for _ in range(2)] == ["done", "done"]


def test_a_command_that_has_waited_too_long_is_dropped_and_reported(obey, endpoint):
    reports = obey(requests(endpoint, "timeout = 0.3", on="slow"), *["on"] * 30)
    assert [report.status for report in reports] == ["failed"] * 30
    assert "waiting too long" in reports[-1].detail
    assert len(endpoint.requests) < 10


def test_a_sentence_that_could_go_on_acts_once_the_speaker_rests(written):
    file = written('[[action]]\nsay = "on [please]"\nrun = ["true"]')
    reports = queue.Queue()
    with Dispatcher(file, reports.put, dry_run=True) as dispatcher:
        follow = dispatcher.listen(["on", "please"], StreamOptions())
        follow(Activity("speech_begin", 1))
        follow(Result("on", 0.9, 1, 1.5, ()))
        assert reports.empty()
        follow(Activity("speech_end", 1.5))
        assert str(reports.get(timeout=PATIENCE)) == '"on" 90%: would run true'


def test_a_dry_run_does_nothing(obey, endpoint):
    (report,) = obey(requests(endpoint, on="{word}"), "on", dry_run=True)
    assert (report.detail, endpoint.requests) == (f"would POST {endpoint.url}/on", [])


def test_a_cool_down_outlasts_its_live_stream_whatever_the_next_ones_clock(written):
    file, reports = written('[[action]]\nsay = "on"\nrun = ["true"]\ncooldown = 600'), []
    with Dispatcher(file, reports.append, dry_run=True) as dispatcher:
        for time in (5000, 0, 9000):
            dispatcher.listen(["on"], StreamOptions())(Result("on", 0.9, time, time + 1, ()))
    assert [report.status for report in reports] == ["dry_run", "cooling", "cooling"]
