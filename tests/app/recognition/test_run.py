"""`recognize` on live sources, as it runs without a screen."""

import contextlib
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pysubs2
import pytest

from lipdrift import LipdriftError, read_measurements
from lipdrift.diagnosis import HINTS
from lipdrift.inputs.video import video_images
from lipdrift.vision.observation import Observation
from lipdrift_app.recognition.clock import StreamClock
from tests import warm
from tests.app.actions.devices import PATIENCE
from tests.app.shell import matrix, run, saved
from tests.lipdrift.inputs.live.cameras import rtsp, serving
from tests.server.harness import Replica
from tests.speech import FPS, speak, taught


def test_a_video_on_standard_input_is_read(data, lipdrift):
    with (data / "grid" / "s1" / "bbaf3s.mp4").open("rb") as video:
        done = lipdrift("recognize", "-", "--threshold", 0, "--json", stdin=video)
    assert "three" in [json.loads(line)["word"] for line in done.stdout.splitlines()]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
def test_a_lost_camera_acts_again_and_sigterm_keeps_its_labels(data, tmp_path):
    (tmp_path / "a.toml").write_text(
        '[[action]]\nsay = "three"\nrun = ["echo", "acted"]\nmax_age = 600'
    )
    session = rtsp([image for _, image in video_images(data / "grid" / "s1" / "bbaf3s.mp4")])
    with serving(session, session) as port:
        url = f"rtsp://me:secret@127.0.0.1:{port}/live"
        command = [*warm.command(), "recognize", url, "--actions", "a.toml"]
        with subprocess.Popen(
            [*command, "--threshold", "0", "-o", "a.srt"],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            said, deadline = "", threading.Timer(PATIENCE, process.kill)
            deadline.start()
            try:
                while said.count(": acted") < 2 and said.count("\n") < 10:
                    said += process.stderr.readline() or "\n"
            finally:
                deadline.cancel()
                process.terminate()
            said += process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 128 + signal.SIGTERM, said
    assert "trying again" in said
    assert "secret" not in said
    assert [cue.text for cue in pysubs2.load(tmp_path / "a.srt")].count("three") == 2


def test_through_a_server_the_wake_phrase_gates_and_a_reason_is_given_once(tmp_path):
    clip = matrix(speak(1, "up", 1, "light", 1, "down", 1)[0], tmp_path / "a.npy")
    with Replica("--bank", saved(taught(), tmp_path)) as server:
        command = "recognize", clip, "--server", server.address, "--json"
        lines = run(*command, "--fps", FPS, "--wake", "light").json()
        slow = run(*command, "--fps", 10)
    story = [line.get("state") or line["word"] for line in lines]
    assert story == ["asleep", "light", "awake", "down"]
    assert slow.stderr.count("10 a second") == 1


@pytest.fixture
def camera(data, monkeypatch, tmp_path):
    """Stand in for a live source, which shows real video and a script's gaps at no cost in time.

    In the script, None is a video of "three", and anything else gives observations.
    """
    monkeypatch.chdir(tmp_path)
    video = read_measurements(data / "grid" / "s1" / "bbaf3s.mp4")

    def show(*script, ago=0.0):
        def observe(*_, **__):
            start = 0.0
            for item in script:
                seen = item or (Observation(*frame) for frame in video)
                for each in seen:
                    now = start + each.time
                    yield replace(each, time=now, captured=began - ago + now)
                start = now + 0.04

        began = time.monotonic()
        monkeypatch.setattr("lipdrift.inputs.live.watching.observe", observe)

    return show


def actions_in(lines):
    return [f"{line['action']} {line['said']}" for line in lines if "action" in line]


LISTEN = "recognize", "camera:0", "--threshold", 0, "--json", "--actions", "a.toml"


@pytest.mark.parametrize(("ago", "outcome"), [(0, "done"), (2 * PATIENCE, "stale")])
def test_a_backlog_is_printed_and_does_not_act(camera, ago, outcome):
    Path("a.toml").write_text(f'[[action]]\nsay = "three"\nrun = ["true"]\nmax_age = {PATIENCE}')
    camera(None, ago=ago)
    lines = run(*LISTEN).json()
    assert "three" in [line.get("word") for line in lines]
    assert actions_in(lines) == [f"{outcome} three"]


@pytest.mark.parametrize(
    ("problem", "lost", "warning"),
    [
        ("no_face", {"face"}, "no face is in view"),
        ("other_face", {"face"}, HINTS["other_face"].message),
        ("no_picture", {"face", "camera"}, ""),
    ],
)
def test_a_loss_is_named_and_sets_off_its_events(camera, problem, lost, warning):
    events = [f"{what}_{change}" for what in ("face", "camera") for change in ("lost", "back")]
    tables = (f'[[action]]\nwhen = "{event}"\n' for event in events)
    Path("a.toml").write_text('[defaults]\nafter = 1\nrun = ["true"]\n' + "".join(tables))

    def gap():
        for frame in range(75):
            time.sleep(0.015)
            yield Observation(frame / 25, None, problem)

    camera(None, gap(), None)
    done = run(*LISTEN, "--dry-run")
    told = [each.removeprefix("dry_run ") for each in actions_in(done.json())]
    assert set(told[:-2]) == {f"{what} {change}" for what in lost for change in ("lost", "back")}
    assert set(told[-2:]) == {"camera lost", "face lost"}  # the source has ended
    assert warning in done.stderr


def test_a_lost_server_is_waited_for_and_sets_off_its_events(camera):
    Path("a.toml").write_text(
        f'[defaults]\nafter = 1\nmax_age = {PATIENCE}\nrun = ["touch", "{{sentence}}"]\n'
        '[[action]]\nwhen = "server_lost"\n[[action]]\nwhen = "server_back"\n'
        '[[action]]\nsay = "three"'
    )
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(Replica(fresh=True))

        def restart():
            wait_for("three")
            first.process.kill()
            wait_for("server lost")
            stack.enter_context(Replica("--port", first.address.rpartition(":")[2]))

        def gap():
            yield from (Observation(frame / 25, None, "no_face") for frame in range(25))
            restart()

        camera(None, gap(), None)
        done = run(*LISTEN, "--server", first.address)
    said = ["done three", "done server lost", "done server back", "done three"]
    assert actions_in(done.json()) == said
    assert "the server is lost" in done.stderr


EVENTS = '[defaults]\nafter = 1\nmax_age = 600\nrun = ["touch", "{sentence}"]\n'


def follow(subject):
    tables = (f'[[action]]\nwhen = "{subject}_{change}"\n' for change in ("lost", "back"))
    Path("a.toml").write_text(EVENTS + "".join(tables))


def test_a_camera_that_is_missing_at_the_start_is_waited_for_if_an_action_follows_it(
    camera, monkeypatch
):
    def missing():
        if not Path("camera lost").exists():
            raise LipdriftError("there is no such camera")
        yield Observation(0, None, "no_face")

    class Unplugged:
        __iter__ = staticmethod(missing)

    monkeypatch.setattr("lipdrift_app.recognition.live_input._RETRY_AFTER", 0.1)
    camera(Unplugged(), None)
    assert "no such camera" in run("recognize", "camera:0", ok=False).stderr
    follow("camera")
    told = actions_in(run(*LISTEN).json())
    assert told == [f"done camera {change}" for change in ("lost", "back", "lost")]


def test_a_server_that_is_missing_at_the_start_is_waited_for_too(camera):
    follow("server")
    camera(None)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(1) as thread:
        unanswering = stack.enter_context(socket.socket())
        unanswering.bind(("127.0.0.1", 0))
        port = unanswering.getsockname()[1]

        def start_late():
            wait_for("server lost")
            unanswering.close()
            stack.enter_context(Replica("--port", port))

        thread.submit(start_late)
        lines = run(*LISTEN, "--server", f"127.0.0.1:{port}").json()
    assert actions_in(lines) == ["done server lost", "done server back"]
    assert "three" in [line.get("word") for line in lines]


def test_a_pipe_that_closes_is_a_lost_camera(camera):
    follow("camera")
    camera(None)
    assert actions_in(run("recognize", "-", *LISTEN[2:]).json()) == ["done camera lost"]


def test_the_next_source_brings_back_the_camera_and_a_single_take_loses_none(camera):
    follow("camera")
    camera(None)
    told = actions_in(run("recognize", "-", "-", *LISTEN[2:], "--dry-run").json())
    assert told == [f"dry_run camera {change}" for change in ("lost", "back", "lost")]
    assert not actions_in(run("recognize", "-", *LISTEN[2:], "--single").json())


def test_a_pipe_that_fails_is_a_lost_camera(camera):
    def broken():
        raise LipdriftError("the stream is damaged")
        yield

    follow("camera")
    camera(None, broken())
    done = run("recognize", "-", *LISTEN[2:], ok=False)
    assert actions_in(done.json()) == ["done camera lost"]


@pytest.mark.parametrize("subject", ["camera", "face"])
def test_a_pipe_that_is_silent_from_the_start_is_a_loss_too(camera, subject):
    def silence():
        wait_for(f"{subject} lost")
        yield Observation(0, None, "no_face")

    follow(subject)
    camera(silence(), None)
    told = actions_in(run("recognize", "-", *LISTEN[2:]).json())
    assert told == [f"done {subject} {change}" for change in ("lost", "back", "lost")]


def test_a_pipe_that_stalls_and_then_closes_is_lost_once(camera):
    def stall():
        wait_for("camera lost")
        yield from ()

    follow("camera")
    camera(None, stall())
    assert actions_in(run("recognize", "-", *LISTEN[2:]).json()) == ["done camera lost"]


def test_a_pipe_that_is_closed_from_the_start_sets_off_no_event(lipdrift, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("camera")
    done = lipdrift("recognize", "-", *LISTEN[2:], input="", ok=False)
    assert "error: " in done.stderr
    assert not done.stdout
    assert not Path("camera lost").exists()


def test_a_closed_output_costs_no_command_and_raises_the_alarm(camera, monkeypatch):
    def closed(_):
        raise BrokenPipeError

    Path("a.toml").write_text(
        f'{EVENTS}[[action]]\nwhen = "camera_lost"\n[[action]]\nsay = "three"'
    )
    monkeypatch.setattr("lipdrift_app.output.terminal.write", closed)
    camera(None)
    run(*LISTEN, "--word", "three", ok=False)
    assert (Path("three").exists(), Path("camera lost").exists()) == (True, True)


def test_ctrl_c_raises_no_alarm(camera):
    def interrupted():
        raise KeyboardInterrupt
        yield

    follow("camera")
    camera(None, interrupted())
    assert not actions_in(run(*LISTEN, ok=False).json())


def wait_for(name):
    deadline = time.monotonic() + PATIENCE
    while not Path(name).exists():
        assert time.monotonic() < deadline, name
        time.sleep(0.02)


def test_a_poured_recording_keeps_its_pauses_and_a_camera_follows_the_clock():
    clock = StreamClock()
    for frame in range(250):  # ten seconds in one
        clock.add(frame / 25, 100 + frame / 250)
    assert clock.read(9) - clock.read(1) == pytest.approx(8)
    for frame in range(250, 350):  # and then at a camera's pace
        clock.add(frame / 25, 91 + frame / 25)
    clock.add(14, 120)  # after a stall that the stream's times do not show
    assert (clock.read(13.98), clock.read(14.1)) == pytest.approx((104.98, 120.1))
    clock.add(23, 120.04)  # a backlog, after a stall that they do show
    assert clock.read(23.5) == pytest.approx(120.54)
