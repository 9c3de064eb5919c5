"""An option that cannot apply is named, and one that applies is not."""

import re

import pytest

from lipdrift.inputs.export import export_measurements
from lipdrift.vision.observation import Observation
from tests.app.shell import manifest, matrix, run, saved
from tests.speech import FPS, speak, takes, taught


def ignored(*arguments):
    return " ".join(re.findall(r"^warning: ignored (.*?):", run(*arguments).stderr, re.MULTILINE))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recording, _ = speak(1, "up", 1)
    matrix(recording, "a.npy")
    export_measurements(tmp_path / "timed.csv", recording)
    manifest(takes(count=1), tmp_path)
    saved(taught(), tmp_path)
    (tmp_path / "g.txt").write_text("up down")
    (tmp_path / "a.toml").write_text('[[action]]\nsay = "up down"\nrun = ["true"]')


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("recognize a.npy --fps 40 --connected", ""),
        ("recognize a.npy --mouth-only", "--mouth-only"),
        ("recognize a.npy --decimal comma", "--decimal"),
        (f"recognize timed.csv --decimal point --fps {FPS}", ""),
        ("recognize timed.csv --fps 41", "--fps"),
        ("recognize a.npy --single --connected", "--connected"),
        ("recognize a.npy --sentence-timeout 2", "--sentence-timeout"),
        ("recognize a.npy --sentence-timeout 2 --grammar g.txt", ""),
        ("recognize a.npy --sentence-timeout 2 --actions a.toml --dry-run", ""),
        ("recognize a.npy --tls --token-file token", "--tls, --token-file"),
        ("align timed.csv up --fps 41", "--fps"),
        ("evaluate words.csv --connected --sentence-timeout 2", "--connected, --sentence-timeout"),
        ("evaluate words.csv --continuous --connected --fps 40", ""),
        ("evaluate words.csv --mouth-only --decimal comma", "--decimal --mouth-only"),
    ],
)
def test_options_that_cannot_apply_are_named(command, expected):
    assert ignored(*command.split(), "--bank", "taught.bank") == expected


def test_the_environment_may_describe_a_server_that_is_not_used(monkeypatch):
    monkeypatch.setenv("LIPDRIFT_TOKEN_FILE", "token")
    assert not ignored("recognize", "a.npy", "--bank", "taught.bank")


def test_a_video_has_its_own_times_and_no_columns(data):
    video = data / "grid" / "s1" / "bbaf3s.mp4"
    assert ignored("features", video, "--fps", 50, "--columns", "x") == "--columns --fps"


def test_so_has_a_camera(monkeypatch):
    frame = Observation(0, speak(1, kind="lips")[0].values[0])
    monkeypatch.setattr("lipdrift.inputs.live.watching.observe", lambda *_, **__: iter([frame]))
    assert ignored("recognize", "camera:0", "--fps", 50, "--columns", "x") == "--columns --fps"
    assert not ignored("recognize", "-", "--fps", 50)
