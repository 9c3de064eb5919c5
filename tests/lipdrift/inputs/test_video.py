import os
import sys

import cv2
import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, stream_frames
from lipdrift.inputs.video import video_images

pytestmark = pytest.mark.usefixtures("cache")

PATTERN = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=1")


def opening(measurements):
    """The gap between the middles of the inner lips, in each frame with a face."""
    values = measurements.values[measurements.seen]
    return measurements.times[measurements.seen], values[:, 2 * 35 + 1] - values[:, 2 * 25 + 1]


def test_every_way_of_saving_a_clip_shows_the_same_movement_at_the_same_time(data):
    original = opening(read_measurements(data / "grid/s1/bbaf3s.mp4"))
    skipped = {"refuse", "original.align"}
    variants = [path for path in (data / "variants").iterdir() if path.name not in skipped]
    assert len(variants) >= 16
    for path in variants:
        times, gaps = opening(read_measurements(path, fps=25))
        lags = np.arange(-0.4, 0.4, 0.01)
        likeness = [np.corrcoef(gaps, np.interp(times + lag, *original))[0, 1] for lag in lags]
        assert times[0] == 0, path.name
        assert max(likeness) > 0.9, path.name
        # The browser's recording lost its first two frames.
        expected = 0.08 if path.suffix == ".webm" else 0
        assert lags[np.argmax(likeness)] == pytest.approx(expected, abs=0.04), path.name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("audio-only.mp4", "no video track"),
        ("cut-short.mp4", "the file is cut short"),
        ("empty.mp4", "the file is empty"),
        ("no-face.mp4", "no face was found"),
    ],
)
def test_a_file_with_no_usable_face_gets_one_line_that_names_the_cause(data, lipdrift, name, cause):
    (line,) = lipdrift("features", data / "variants/refuse" / name, ok=False).stderr.splitlines()
    assert name in line
    assert cause in line


def test_frames_keep_their_own_times_across_a_gap(ffmpeg):
    keep = "select='not(between(n,3,6))'"
    video = ffmpeg("gap.mkv", *PATTERN, "-vf", keep, "-vsync", "vfr", "-output_ts_offset", 5)
    times = read_measurements(video, mouth_only=True).times
    np.testing.assert_allclose(times, [0, 0.1, 0.2, 0.7, 0.8, 0.9], atol=1e-6)


def test_a_repeated_timestamp_is_dropped(ffmpeg):
    repeat = "setts=ts='if(eq(N,4),PREV_INPTS,PTS)'"
    video = ffmpeg("repeat.mkv", *PATTERN, "-c:v", "mjpeg", "-bsf:v", repeat)
    times = read_measurements(video, mouth_only=True).times
    np.testing.assert_allclose(times, np.delete(np.arange(10), 4) / 10, atol=1e-6)


def test_a_stream_without_timestamps_keeps_every_frame(ffmpeg):
    times = read_measurements(ffmpeg("bare.h264", *PATTERN), mouth_only=True).times
    assert len(times) == 10
    np.testing.assert_allclose(np.diff(times), times[1])


def test_oblong_pixels_are_made_square(ffmpeg):
    _, image = next(video_images(ffmpeg("wide.mp4", *PATTERN, "-vf", "setsar=3/2")))
    assert image.shape == (48, 96, 3)


def test_a_download_that_stopped_is_refused_though_its_start_would_play(ffmpeg):
    video = ffmpeg("web.mp4", *PATTERN, "-movflags", "faststart")
    video.write_bytes(video.read_bytes()[:-200])
    with pytest.raises(LipdriftError, match="cut short"):
        read_measurements(video, mouth_only=True)


def test_sound_in_any_container_is_refused(ffmpeg):
    with pytest.raises(LipdriftError, match="audio only"):
        read_measurements(ffmpeg("tone.wav", "-f", "lavfi", "-i", "sine=duration=0.2"))


@pytest.mark.parametrize(
    ("source", "unit"),
    [("size=16x16:rate=1/1000:duration=9000", "seconds"), ("size=8200x4400:d=0.04", "pixels")],
)
def test_a_video_past_a_limit_is_refused_before_its_first_frame(ffmpeg, source, unit):
    video = ffmpeg("huge.mov", "-f", "lavfi", "-i", f"color={source}", "-c:v", "mjpeg")
    with pytest.raises(LipdriftError, match=f"{unit} .* over the limit"):
        next(stream_frames(str(video), mouth_only=True))


@pytest.mark.parametrize("name", ["clip.mp4", "clip.webm", "clip.avi"])
def test_a_damaged_video_gives_sound_frames_or_a_refusal_and_no_noise(ffmpeg, capfd, name):
    video = ffmpeg(name, *PATTERN)
    whole, random, read = np.fromfile(video, np.uint8), np.random.default_rng(0), 0
    for _ in range(25):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=4)] = random.integers(256, size=4)
        damaged.tofile(video)
        try:
            measurements = read_measurements(video, mouth_only=True)
        except LipdriftError:
            continue
        read += 1
        assert (np.diff(measurements.times) > 0).all()
    assert read
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow fewer names")
@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.mp4"), "10:30 100%d.mp4", "pipe:0", "a"])
def test_any_name_is_only_a_name(ffmpeg, tmp_path, monkeypatch, name):
    ffmpeg("clip.mp4", *PATTERN).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(read_measurements(name, mouth_only=True)) == 10


def test_a_camera_is_timed_from_its_first_frame_and_missed_when_it_stops(ffmpeg, monkeypatch):
    stand_in = cv2.VideoCapture(str(ffmpeg("camera.mp4", *PATTERN)))
    monkeypatch.setattr(cv2, "VideoCapture", {2: stand_in}.get)
    frames = stream_frames("camera:2", mouth_only=True)
    times = [next(frames).time for _ in range(10)]
    assert times[0] == 0
    assert (np.diff(times) > 0).all()
    with pytest.raises(LipdriftError, match="camera:2: the camera stopped"):
        next(frames)
    assert not stand_in.isOpened()


def test_a_camera_needs_a_number():
    with pytest.raises(LipdriftError, match="as in camera:0"):
        next(stream_frames("camera:front"))
