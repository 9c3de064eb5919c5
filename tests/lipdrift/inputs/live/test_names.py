import pytest

from lipdrift.inputs.live.names import display_name, is_live


def test_live_sources_are_told_from_files():
    assert all(map(is_live, ["-", "camera:0", "rtsp://door/1", "HTTP://door/video.mjpg"]))
    assert not any(map(is_live, ["clip.mp4", "./-", "C://clips/a.mp4", "a" * 5000, __file__]))


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://ann:p@s/s@door:554/1", "rtsp://ann:***@door:554/1"),
        ("http://door/v?user=ann&pwd=x&rate=0", "http://door/v?user=***&pwd=***&rate=***"),
        ("rtsp://door/user=a&password=x&channel=1", "rtsp://door/user=***&password=***&channel=***"),
        ("http://door:8080/video", "http://door:8080/video"),
        ("takes/key=1 a:b@c.mp4", "takes/key=1 a:b@c.mp4"),
    ],
)
def test_passwords_are_hidden(source, shown):
    assert display_name(source) == shown
