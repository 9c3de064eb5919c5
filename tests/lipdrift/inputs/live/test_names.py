import pytest

from lipdrift import LipdriftError, stream_frames
from lipdrift.inputs.live.names import display_name, is_camera, is_live


def test_live_sources_are_told_from_files():
    assert all(map(is_live, ["-", "camera:0", "rtsp://door/1", "HTTP://door/video.mjpg"]))
    assert not any(map(is_live, ["clip.mp4", "./-", "C://clips/a.mp4", "a" * 5000, __file__]))


def test_a_camera_may_be_named_by_its_path():
    assert all(map(is_camera, ["/dev/video2", "/dev/v4l/by-id/usb-cam-video-index0"]))


def test_only_a_url_is_taken_to_hold_secrets():
    assert display_name("takes/key=1 a:b@c.mp4") == "takes/key=1 a:b@c.mp4"
    assert display_name("rtsp:/ann:secret@door/1") == "rtsp:/ann:***@door/1"


def test_a_source_may_be_in_an_environment_variable(monkeypatch):
    monkeypatch.setenv("DOOR", "rtsp://ann:secret@door/1")
    monkeypatch.setenv("MISTYPED", "rstp:ann:secret@door")
    monkeypatch.setenv("DESK", "camera:1")
    monkeypatch.delenv("UNSET", raising=False)
    assert display_name("env:DOOR") == "rtsp://ann:***@door/1"
    assert is_camera("env:DESK")
    with pytest.raises(LipdriftError, match="env:UNSET: that environment variable must hold"):
        next(stream_frames("env:UNSET"))
    with pytest.raises(LipdriftError, match=r"^env:MISTYPED: No such file or directory$"):
        next(stream_frames("env:MISTYPED"))
