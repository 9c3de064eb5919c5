import itertools
import logging
import ssl
import subprocess
import threading
import time

import numpy as np
import pytest

from lipdrift import Recognizer, Result, load_bank
from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, stream_frames
from lipdrift.inputs.live import network, watching
from lipdrift.inputs.video import video_images
from tests.lipdrift.inputs.live.cameras import answer, jpeg, mjpeg, noise, rtsp, serving, unsized

pytestmark = pytest.mark.usefixtures("untracked")

PATTERN = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=2")
MINUTE = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=2:duration=60")
FRAGMENTS = ("-movflags", "frag_keyframe+empty_moov", "-g", 2)


def until_lost(url, **settings):
    frames = []
    with pytest.raises(LipdriftError) as lost:
        frames.extend(stream_frames(url, mouth_only=True, **settings))
    return np.array([frame.time for frame in frames]), str(lost.value)


@pytest.mark.parametrize(("scheme", "camera"), [("rtsp", rtsp), ("http", mjpeg)])
def test_a_word_is_heard_before_and_after_the_camera_is_lost(
    data, caplog, monkeypatch, scheme, camera
):
    monkeypatch.setattr(network, "_MOST_LAG", 600)  # the machine may be busy
    caplog.set_level(logging.INFO)
    session = camera([image for _, image in video_images(data / "grid/s1/bbaf3s.mp4")], 25)
    with serving(session, answer(status="503 Busy"), session) as port:
        frames = stream_frames(f"{scheme}://127.0.0.1:{port}/live", retry=True)
        events = Recognizer(load_bank()).run(itertools.islice(frames, 154))
        matches = (each for each in events if isinstance(each, Result) and each.word and each.final)
        first, second = itertools.islice(matches, 2)
        frames.close()
    assert (first.word, second.word) == ("three", "three")
    assert first.start == pytest.approx(1.2, abs=0.15)
    assert second.start > first.start + 3
    assert "trying again" in caplog.messages[0]
    assert "source is back" in caplog.messages[1]


def test_rtsp_is_timed_by_its_own_timestamps():
    with serving(rtsp(noise(20), 10, login="ann:p@ss")) as port:
        times, message = until_lost(f"RTSP://ann:p%40ss@127.0.0.1:{port}/")
    np.testing.assert_allclose(times, np.arange(20) / 10, atol=1e-6)
    assert message == f"RTSP://ann:***@127.0.0.1:{port}/: the stream ended"


@pytest.mark.parametrize(
    "style",
    [{"lengths": False}, {"boundary": "--myboundary"}],
    ids=["no lengths", "dashes"],
)
def test_mjpeg_is_timed_by_its_arrival_though_its_reader_is_busy(style):
    with serving(mjpeg(noise(12), 12, **style)) as port:
        frames = stream_frames(f"http://127.0.0.1:{port}/", mouth_only=True)
        next(frames)
        time.sleep(1)
        times = [frame.time for frame in itertools.islice(frames, 10)]
    assert np.median(np.diff(times)) == pytest.approx(1 / 12, rel=0.3)


def test_frames_that_have_waited_too_long_are_skipped(monkeypatch, caplog):
    monkeypatch.setattr(network, "_MOST_LAG", 0.5)
    with serving(mjpeg(noise(200), 50)) as port:
        frames = stream_frames(f"http://127.0.0.1:{port}/", mouth_only=True, fps=50)
        next(frames)
        time.sleep(1)
        assert next(frames).time > 0.3
    assert "skipping frames" in caplog.text


def test_a_camera_that_falls_silent_is_given_up_and_tried_again(monkeypatch, caplog):
    monkeypatch.setattr(network, "_TIMEOUT", 0.5)
    monkeypatch.setattr(watching, "_FIRST_WAIT", 0.01)
    with serving(mjpeg(noise(5), stall=True), mjpeg(noise(5))) as port:
        frames = stream_frames(f"http://127.0.0.1:{port}/", mouth_only=True, retry=True)
        times, values = zip(*itertools.islice(frames, 11), strict=True)
    assert [each is None for each in values] == [False] * 5 + [True] + [False] * 5
    assert (np.diff(times) > 0).all()
    assert "nothing came for 0.5 s; trying again" in caplog.text


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.webm", "clip.mjpeg"])
def test_a_video_on_a_web_server_is_read_once_and_whole(ffmpeg, name):
    video = ffmpeg(name, "-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=1")
    with serving(*[answer(video.read_bytes(), "application/octet-stream")] * 9) as port:
        frames = stream_frames(
            f"http://127.0.0.1:{port}/{name}", mouth_only=True, fps=10, retry=True
        )
        assert [frame.time for frame in itertools.islice(frames, 11)] == pytest.approx(
            np.arange(10) / 10
        )


def connect(source):
    """How many images one connection gives, and whether it is then lost rather than finished."""
    images = []
    try:
        images.extend(source.images())
    except LipdriftError:
        return len(images), True
    return len(images), False


@pytest.mark.parametrize("pace", [0, 1.5], ids=["at once", "slowly"])
@pytest.mark.parametrize("name", ["clip.ts", "clip.mjpeg", "clip.mkv"])
def test_a_recording_of_no_stated_length_is_read_once(ffmpeg, name, pace):
    with serving(*[unsized(ffmpeg(name, *PATTERN).read_bytes(), pace)] * 3) as port:
        source = network.NetworkSource(f"http://127.0.0.1:{port}/", 10, print)
        count, lost = connect(source)
        assert count == 20
        assert not lost or connect(source) == (0, False)


@pytest.mark.parametrize("zoom", [1, 4])
def test_mjpeg_needs_no_first_boundary(zoom):
    images = [np.tile(image, (zoom, zoom, 1)) for image in noise(12)]
    with serving(*[mjpeg(images, 30, bounded=False)] * 4) as port:
        source = network.NetworkSource(f"http://127.0.0.1:{port}/", 30, print)
        assert connect(source) == (12, True)


def test_a_live_fragmented_mp4_is_lost_and_not_finished(ffmpeg):
    with serving(*[unsized(ffmpeg("a.mp4", *PATTERN, *FRAGMENTS).read_bytes(), 2)] * 2) as port:
        source = network.NetworkSource(f"http://127.0.0.1:{port}/", 10, print)
        assert connect(source) == connect(source) == (20, True)


def test_a_fragmented_mp4_that_comes_fast_and_starts_over_is_a_recording(ffmpeg, monkeypatch):
    monkeypatch.setattr(network, "_DOWNLOAD_PACE", np.inf)  # as if a slow reader held it back
    with serving(*[unsized(ffmpeg("a.mp4", *MINUTE, *FRAGMENTS).read_bytes())] * 2) as port:
        source = network.NetworkSource(f"http://127.0.0.1:{port}/", 10, print)
        assert [connect(source), connect(source)] == [(120, True), (0, False)]


def test_a_fragmented_mp4_that_comes_at_once_is_a_recording(ffmpeg):
    with serving(unsized(ffmpeg("a.mp4", *MINUTE, *FRAGMENTS).read_bytes())) as port:
        source = network.NetworkSource(f"http://127.0.0.1:{port}/", 10, print)
        assert connect(source) == (120, False)


@pytest.mark.parametrize("password", ["a#b", "a?b=c", "12/34", "p@ss/w#rd", "a b+c"])
def test_a_password_may_hold_any_character(password):
    with serving(rtsp(noise(3), login=f"ann:{password}")) as port:
        times, message = until_lost(f"rtsp://ann:{password}@127.0.0.1:{port}/live")
    assert len(times) == 3
    assert message == f"rtsp://ann:***@127.0.0.1:{port}/live: the stream ended"


@pytest.mark.parametrize(
    ("scheme", "session", "cause"),
    [
        ("http", answer(status="404 Not Found"), "404"),
        ("http", answer(status="401 Unauthorized"), "name and password"),
        ("rtsp", rtsp(noise(1), login="ann:other"), "name and password"),
        ("http", answer(b"<html>Welcome</html>"), "not a video stream"),
        ("http", answer(jpeg(noise(1)[0]), "image/jpeg"), "a single picture"),
        ("udp", answer(), "only RTSP and HTTP"),
    ],
)
def test_a_wrong_address_is_refused_at_once_without_its_password(scheme, session, cause):
    with serving(session, session) as port:
        _, message = until_lost(f"{scheme}://ann:secret@127.0.0.1:{port}/?pwd=secret", retry=True)
    assert cause in message
    assert "secret" not in message


def test_a_download_that_breaks_off_is_not_played_again(ffmpeg, caplog):
    video = ffmpeg("a.mkv", "-f", "lavfi", "-i", "testsrc=size=64x48:duration=4", "-c:v", "mjpeg")
    content, frames = video.read_bytes(), []
    with serving(*[answer(content, "video/x-matroska", cut=len(content) // 2)] * 3) as port:
        source = stream_frames(f"http://127.0.0.1:{port}/", mouth_only=True, retry=True)
        with pytest.raises(LipdriftError, match="broke off"):
            frames.extend(itertools.islice(source, 100))
    assert 30 < len(frames) < 60
    assert "trying again" not in caplog.text


def test_a_url_is_no_recording():
    with pytest.raises(LipdriftError, match=r"ann:\*\*\*@.*download it"):
        read_measurements("http://ann:secret@127.0.0.1/clip.mp4")


def test_no_proxy_is_used(monkeypatch):
    with serving(answer(status="502 Proxy")) as proxy, serving(mjpeg(noise(5))) as port:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy}")
        monkeypatch.delenv("no_proxy", raising=False)
        assert len(until_lost(f"http://127.0.0.1:{port}/")[0]) == 5


@pytest.mark.parametrize(("scheme", "camera"), [("https", mjpeg), ("rtsps", rtsp)])
def test_tls_needs_a_trusted_certificate_and_takes_no_proxy(
    program, tmp_path, monkeypatch, scheme, camera
):
    pem = tmp_path / "camera.pem"
    arguments = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out camera.pem"
    subprocess.run([program("openssl"), *arguments.split()], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    with (
        serving(*[answer(status="502 Proxy")] * 2) as proxy,
        serving(*[camera(noise(5))] * 2, tls=tls) as port,
    ):
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy}")
        monkeypatch.setenv("no_proxy", "example.org")
        assert "not trusted" in until_lost(f"{scheme}://localhost:{port}/")[1]
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert len(until_lost(f"{scheme}://localhost:{port}/")[0]) == 5


def test_closing_the_frames_ends_their_thread():
    before = set(threading.enumerate())
    with serving(mjpeg(noise(400))) as port:
        frames = stream_frames(f"http://127.0.0.1:{port}/", mouth_only=True, retry=True)
        next(frames)
        (thread,) = (
            each for each in set(threading.enumerate()) - before if each.name == "receiver"
        )
        frames.close()
        thread.join(10)
        assert not thread.is_alive()
