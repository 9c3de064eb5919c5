import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, stream_frames
from lipdrift.inputs.live import pipes
from tests.lipdrift.inputs.live.cameras import jpeg, noise

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="it has no mkfifo"),
    pytest.mark.usefixtures("untracked"),
]

PATTERN = ("-f", "lavfi", "-i", "testsrc=size=160x120:rate=10:duration=4")
FRAGMENTS = ("-movflags", "frag_keyframe+empty_moov", "-g", 5)


@contextmanager
def piping(content, folder, *, close=True):
    """A named pipe that holds `content`. Unless it is to `close`, its writer then stays silent."""
    pipe, done = folder / "pipe", threading.Event()
    os.mkfifo(pipe)

    def write():
        with suppress(BrokenPipeError), pipe.open("wb") as file:
            file.write(content)
            file.flush()
            done.wait(0 if close else 30)

    writer = threading.Thread(target=write)
    writer.start()
    yield pipe
    assert close or writer.is_alive()
    done.set()
    writer.join()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(f"a.{suffix}", ()) for suffix in ("ts", "mkv", "avi", "nut", "flv", "mjpeg", "h264")],
        ("a.y4m", ("-pix_fmt", "yuv420p")),
        ("index-last.mp4", ()),
        ("index-first.mp4", ("-movflags", "faststart")),
        ("fragments.mp4", FRAGMENTS),
    ],
)
def test_a_pipe_gives_what_the_file_does(ffmpeg, tmp_path, caplog, name, options):
    video = ffmpeg(name, *PATTERN, *options)
    with piping(video.read_bytes(), tmp_path) as pipe:
        times, values = zip(*stream_frames(pipe, mouth_only=True, fps=10, retry=True), strict=True)
    np.testing.assert_allclose(times, np.arange(40) / 10, atol=1e-6)
    whole = read_measurements(video, mouth_only=True, fps=10, cache=False)
    np.testing.assert_array_equal(values, whole.values)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ts", ()), ("a.mkv", ()), ("a.mjpeg", ()), ("a.h264", ()), ("a.mp4", FRAGMENTS)],
)
def test_frames_come_before_the_pipe_is_closed(ffmpeg, tmp_path, name, options):
    with piping(ffmpeg(name, *PATTERN, *options).read_bytes(), tmp_path, close=False) as pipe:
        assert any(frame.time > 2 for frame in stream_frames(pipe, mouth_only=True, fps=10))


def test_a_bare_stream_keeps_its_stall_and_its_backlog_is_old(tmp_path, monkeypatch):
    monkeypatch.setattr(pipes, "_STALL", 0.5)
    os.mkfifo(pipe := tmp_path / "pipe")
    content, has_read = b"".join(map(jpeg, noise(24))), threading.Event()

    def write():
        with pipe.open("wb", buffering=0) as file:
            file.write(content)
            has_read.wait(20)
            time.sleep(2)
            file.write(content)

    threading.Thread(target=write, daemon=True).start()
    images = pipes.pipe_images(str(pipe), 25, print)
    *_, before = itertools.islice(images, 20)
    has_read.set()
    *_, after = images
    assert after.time - before.time > 28 / 25 + 0.5
    assert after.captured - before.captured < 28 / 25 + 0.01


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "nothing was written"), (b"1,2\n" * 99, "no video"), (b"\0\0\0\x08ftyp", "cut short")],
)
def test_what_is_no_video_is_refused(tmp_path, content, cause):
    with piping(content, tmp_path) as pipe, pytest.raises(LipdriftError, match=f"pipe: .*{cause}"):
        next(stream_frames(pipe, mouth_only=True))


def test_standard_input_is_read_and_ctrl_c_ends_a_wait_for_it(ffmpeg):
    script = """if True:
        import sys
        sys.modules["ai_edge_litert"] = None  # as `untracked` does
        from lipdrift.inputs import stream_frames
        try:
            for frame in stream_frames("-", mouth_only=True):
                print(frame.time, flush=True)
        except KeyboardInterrupt:
            raise SystemExit(7)
    """
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as reader:
        reader.stdin.write(ffmpeg("a.mkv", *PATTERN).read_bytes())
        reader.stdin.flush()
        assert b"3.0\n" in reader.stdout
        reader.send_signal(signal.SIGINT)
        assert reader.wait(20) == 7
        assert reader.stderr.read() == b""
