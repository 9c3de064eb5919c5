"""`recognize` on live sources, as it runs without a screen."""

import json
import signal
import subprocess
import sys
import threading

import pysubs2
import pytest

from lipdrift.inputs.video import video_images
from tests.app.actions.devices import PATIENCE
from tests.app.shell import matrix, run, saved
from tests.lipdrift.inputs.live.cameras import rtsp, serving
from tests.server.harness import Replica
from tests.speech import FPS, speak, taught


def test_a_video_on_standard_input_is_read(data, lipdrift):
    with (data / "grid" / "s1" / "bbaf3s.mp4").open("rb") as video:
        done = lipdrift("recognize", "-", "--threshold", 0.1, "--json", stdin=video)
    assert "three" in [json.loads(line)["word"] for line in done.stdout.splitlines()]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
def test_a_lost_camera_acts_again_and_sigterm_keeps_its_labels(data, tmp_path):
    (tmp_path / "a.toml").write_text('[[action]]\nsay = "three"\nrun = ["echo", "acted"]')
    session = rtsp([image for _, image in video_images(data / "grid" / "s1" / "bbaf3s.mp4")])
    with serving(session, session) as port:
        url = f"rtsp://me:secret@127.0.0.1:{port}/live"
        command = [sys.executable, "-m", "lipdrift_app", "recognize", url, "--actions", "a.toml"]
        with subprocess.Popen(
            [*command, "--threshold", "0.1", "-o", "a.srt"],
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
    assert slow.stderr.count("only 10 fps") == 1
