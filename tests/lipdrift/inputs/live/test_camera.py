"""Cameras, by stand-ins that behave as OpenCV's drivers do, on a clock of their own."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import stream_frames
from lipdrift.inputs.live import camera, watching
from tests.lipdrift.inputs.live.cameras import noise

pytestmark = pytest.mark.usefixtures("untracked")


class Clock:
    now = 0.0

    def perf_counter(self):
        return self.now

    monotonic = perf_counter

    def sleep(self, seconds):
        self.now += seconds


class Capture:
    """Its frames are due at given times. As on DirectShow, only `retrieve` waits, and for 1 s."""

    def __init__(self, clock, due=(), opened=True):
        self.clock, self.due, self.opened = clock, list(due), opened

    def isOpened(self):
        return self.opened

    def release(self):
        self.opened = False

    def grab(self):
        return True

    def retrieve(self):
        if self.due and self.due[0] <= self.clock.now + 1:
            self.clock.now = max(self.clock.now, self.due.pop(0))
            return True, noise(1)[0]
        self.clock.sleep(1)
        return False, None

    read = retrieve


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(camera, "time", clock)
    monkeypatch.setattr(watching, "time", clock)
    monkeypatch.setattr(camera, "sys", type("System", (), {"platform": "win32"}))
    return clock


def times(frames, count):
    return [frame.time for frame in itertools.islice(frames, count)]


def test_frames_are_timed_as_they_come_across_a_stall_and_silence_ends_them(clock, monkeypatch):
    capture = Capture(clock, [0.5, 0.6, 0.9, 3.5])
    monkeypatch.setattr(cv2, "VideoCapture", {2: capture}.get)
    frames = stream_frames("camera:2", mouth_only=True)
    assert times(frames, 4) == pytest.approx([0, 0.1, 0.4, 3])
    with pytest.raises(LipdriftError, match="camera:2: the camera stopped"):
        next(frames)
    assert clock.now < 10
    assert not capture.isOpened()


def test_an_unplugged_camera_is_awaited(clock, monkeypatch, caplog):
    def capture(_):
        return Capture(clock, [clock.now + 0.1, clock.now + 0.2], not 1 < clock.now < 60)

    monkeypatch.setattr(cv2, "VideoCapture", capture)
    frames = stream_frames("camera:0", mouth_only=True, retry=True)
    seen = times((frame for frame in frames if frame.values is not None), 4)
    assert 60 < seen[2] < 66
    assert seen[3] - seen[2] == pytest.approx(0.1)
    assert caplog.text.count("trying again") == 1


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_camera_that_never_opens_is_refused(clock, monkeypatch, platform):
    camera.sys.platform = platform
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: Capture(clock, opened=False))
    frames = stream_frames("camera:0", retry=True)
    with pytest.raises(LipdriftError, match="plugged in, free and allowed"):
        next(frames)
    assert clock.now == (30 if platform == "darwin" else 0)


def test_macos_asks_on_the_main_thread_and_is_given_time_to_hear(clock, monkeypatch, caplog):
    asked = []

    def capture(_):
        if threading.current_thread() is threading.main_thread():
            asked.append(clock.now)
        return Capture(clock, [0, 0], bool(asked) and clock.now > asked[0] + 7)

    camera.sys.platform = "darwin"
    monkeypatch.setattr(cv2, "VideoCapture", capture)
    frames = stream_frames("camera:0", mouth_only=True)
    with ThreadPoolExecutor() as sender:  # as a gRPC client reads them
        assert sender.submit(next, frames).result().time == 0
    assert caplog.text.count("allow it when macOS asks") == 1


def test_linux_lets_go_of_an_unplugged_camera_at_once(clock, monkeypatch, tmp_path):
    capture, node = Capture(clock, [0.1]), tmp_path / "video2"
    node.touch()
    (tmp_path / "by-id").symlink_to(node)
    camera.sys.platform = "linux"
    monkeypatch.setattr(cv2, "VideoCapture", lambda _, api: api == cv2.CAP_V4L2 and capture)
    images = camera.camera_images(str(tmp_path / "by-id"))
    next(images)
    node.unlink()
    with pytest.raises(LipdriftError, match="unplugged"):
        next(images)
    assert clock.now == pytest.approx(1.1)  # the one read that failed
    assert not capture.isOpened()


def test_a_raspberry_pi_module_gets_the_command_that_pipes_it(clock, monkeypatch, tmp_path):
    (tmp_path / "video0").mkdir()
    (tmp_path / "video0/name").write_text("unicam-image\n")
    camera.sys.platform = "linux"
    monkeypatch.setattr(camera, "_DRIVERS", tmp_path)
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: Capture(clock))
    with pytest.raises(LipdriftError, match="rpicam-vid"):
        next(stream_frames("camera:0"))


def test_a_camera_needs_a_number():
    frames = stream_frames("camera:front")
    with pytest.raises(LipdriftError, match="as in camera:0"):
        next(frames)
