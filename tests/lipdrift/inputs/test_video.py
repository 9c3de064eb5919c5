import os
import sys

import av
import numpy as np
import PIL.Image
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, stream_frames
from lipdrift.inputs.video import video_images
from tests.app.shell import refusal

pytestmark = pytest.mark.usefixtures("untracked")

PATTERN = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=1")
SOUND = ("-f", "lavfi", "-i", "sine=duration=1")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("audio-only.mp4", "no video track"),
        ("cut-short.mp4", "the file is cut short"),
        ("empty.mp4", "the file is empty"),
        ("no-face.mp4", "no face was found"),
    ],
)
def test_a_file_with_no_usable_face_gets_one_line_that_names_the_cause(data, name, cause):
    line = refusal("features", data / "variants/refuse" / name)
    assert name in line
    assert cause in line


def test_frames_keep_their_own_times_across_a_gap(ffmpeg):
    keep = "select='not(between(n,3,6))'"
    video = ffmpeg("gap.mkv", *PATTERN, "-vf", keep, "-vsync", "vfr", "-output_ts_offset", 5)
    times, _ = read(video)
    np.testing.assert_allclose(times, [0, 0.1, 0.2, 0.7, 0.8, 0.9], atol=1e-6)


def test_a_repeated_timestamp_is_dropped(ffmpeg):
    repeat = "setts=ts='if(eq(N,4),PREV_INPTS,PTS)'"
    video = ffmpeg("repeat.mkv", *PATTERN, "-c:v", "mjpeg", "-bsf:v", repeat)
    times, _ = read(video)
    np.testing.assert_allclose(times, np.delete(np.arange(10), 4) / 10, atol=1e-6)


def test_a_stream_without_timestamps_keeps_every_frame(ffmpeg):
    times, _ = read(ffmpeg("bare.h264", *PATTERN))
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
    whole, random, readable = np.fromfile(video, np.uint8), np.random.default_rng(0), 0
    for _ in range(25):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=4)] = random.integers(256, size=4)
        damaged.tofile(video)
        try:
            times, _ = read(video)
        except LipdriftError:
            continue
        readable += 1
        assert (np.diff(times) > 0).all()
    assert readable
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow fewer names")
@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.mp4"), "10:30 100%d.mp4", "pipe:0", "a"])
def test_any_name_is_only_a_name(cache, ffmpeg, tmp_path, monkeypatch, name):
    ffmpeg("clip.mp4", *PATTERN).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(read_measurements(name, mouth_only=True)) == 10


def read(video, **settings):
    """A video's times, and what its reader warns of."""
    warnings = []
    times = [time for time, _ in video_images(video, warn=warnings.append, **settings)]
    return times, " ".join(warnings)


def joined(*parts):
    whole = parts[0].with_stem("joined")
    whole.write_bytes(b"".join(part.read_bytes() for part in parts))
    return whole


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", SOUND),
        ("a.mp4", ("-movflags", "frag_keyframe+empty_moov")),
        ("a.avi", ("-c:v", "libx264")),
        ("a.m2ts", (*SOUND, "-c:v", "libx264", "-flags", "+ildct")),
        ("a.mkv", ("-f", "lavfi", "-i", "sine=duration=9")),
        ("a.mkv", ("-metadata", os.fsdecode(b"title=caf\xe9"))),
        ("a.mkv", ("-output_ts_offset", 30000)),
        ("a.mkv", ("-pix_fmt", "yuv420p", "-colorspace", "ycgco")),
        ("a.mov", ("-pix_fmt", "yuv420p10le", "-colorspace", "bt2020nc")),
        *[(f"a.{suffix}", ()) for suffix in ("webm", "wmv", "flv", "ogv", "gif")],
    ],
)
def test_an_intact_video_is_read_whole_without_a_warning(ffmpeg, name, options):
    assert read(ffmpeg(name, *PATTERN, *options)) == (pytest.approx(np.arange(10) / 10), "")


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("a.mts", ()),
        ("a.mts", ("-output_ts_offset", 30000)),
        ("a.mts", ("-s", "128x96")),
        ("a.vob", ()),
        ("a.mkv", ()),
    ],
)
def test_joined_recordings_run_on(ffmpeg, name, second):
    options = (*PATTERN, "-s", "320x240", "-g", 1, "-flags", "+low_delay")
    times, warning = read(joined(ffmpeg(name, *options), ffmpeg(f"b{name}", *options, *second)))
    assert times == pytest.approx(np.arange(20) / 10)
    assert "at 1.00 s, as where recordings were joined" in warning


@pytest.mark.parametrize(("name", "cause"), [("a.wmv", "cannot be read"), ("a.y4m", "stopped")])
def test_a_second_file_that_cannot_be_reached_is_reported(ffmpeg, name, cause):
    part = ffmpeg(name, *PATTERN, "-s", "320x240", "-pix_fmt", "yuv420p")
    times, warning = read(joined(part, part))
    assert len(times) == 10
    assert cause in warning


def test_joined_mp4_files_are_refused(ffmpeg):
    with pytest.raises(LipdriftError, match="2 MP4 files end to end"):
        read(joined(*[ffmpeg("a.mp4", *PATTERN)] * 2))


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.mkv"])
def test_a_picture_may_pause_while_the_sound_runs_on(ffmpeg, name):
    sound = ("-f", "lavfi", "-i", "anullsrc=r=48000:cl=mono:d=101", "-c:a", "mp2", "-b:a", "32k")
    pause = ("-vf", "setpts=PTS+gte(N\\,5)*100/TB", "-vsync", "vfr", "-c:v", "libx264")
    times, warning = read(ffmpeg(name, *PATTERN, *sound, *pause))
    assert times == pytest.approx(np.arange(10) / 10 + np.repeat([0, 100], 5))
    assert warning == "there is no picture between 0.40 and 100.50 s"


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.flv"])
def test_a_file_that_is_cut_short_says_so_also_from_the_cache(cache, ffmpeg, caplog, name):
    video = ffmpeg(name, "-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=8")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    for _ in range(2):
        caplog.clear()
        assert 10 < len(read_measurements(video, mouth_only=True)) < 70
        assert f"{name}: the file is cut short or damaged: it ends at" in caplog.text


def test_damage_within_a_video_is_reported(ffmpeg):
    video = ffmpeg("a.mp4", *PATTERN, "-s", "320x240", "-g", 1)
    content = np.fromfile(video, np.uint8)
    content[len(content) // 2 :][:1000] = 0
    content.tofile(video)
    assert "the video is damaged in" in read(video)[1]


def test_frames_that_are_lost_without_an_error_are_reported(ffmpeg):
    options = ("-c:v", "libx264", "-bf", 0, "-g", 5, "-sc_threshold", 0)
    keyless = ffmpeg("a.ts", *PATTERN, *options, "-bsf:v", "noise=drop='eq(n,0)'")
    times, warning = read(keyless)
    assert len(times) == 5
    assert "frames" in warning
    holed = ffmpeg("a.mkv", *PATTERN, "-c:v", "mjpeg", "-bsf:v", "noise=drop='between(n,3,6)'")
    assert read(holed)[1] == "there is no picture between 0.20 and 0.70 s"


def test_what_is_left_out_is_named(ffmpeg):
    assert "of its 2 video tracks" in read(ffmpeg("a.mkv", *PATTERN, "-map", 0, "-map", 0))[1]
    coarse = ("-c:v", "mjpeg", "-bsf:v", "setts=ts='if(gt(N,2)*mod(N,2),PREV_INPTS,PTS)'")
    assert "4 of 10 frames repeat" in read(ffmpeg("b.mkv", *PATTERN, *coarse))[1]
    late = ffmpeg("c.mkv", "-itsoffset", 2, *PATTERN, *SOUND, "-vsync", "vfr")
    assert "the first picture comes 2.0" in read(late)[1]


def test_a_bare_stream_is_timed_by_the_given_rate(cache, ffmpeg, caplog):
    video = ffmpeg("a.mjpeg", *PATTERN)
    for fps in 10, 20:
        assert read_measurements(video, mouth_only=True, fps=fps).times[-1] == 9 / fps
    assert not caplog.text
    assert "25 fps is assumed" in read(video)[1]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_tags_turn_and_mirror_the_picture_as_ffmpeg_does(ffmpeg, tmp_path, degrees, mirrored):
    tagged = tmp_path / "tagged.mp4"
    with av.open(tagged, "w") as container:
        stream = container.add_stream("libx264", width=64, height=48)
        stream.set_display_rotation(degrees, hflip=mirrored)
        image = np.random.default_rng(0).integers(0, 256, (6, 8, 1), np.uint8)
        frame = av.VideoFrame.from_ndarray(np.kron(image, np.ones((8, 8, 3), np.uint8)), "bgr24")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    ((_, image),) = video_images(tagged)
    shown = PIL.Image.open(ffmpeg("shown.png", "-i", tagged))
    np.testing.assert_allclose(image, np.asarray(shown, float)[..., ::-1], atol=4)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.asc", "1.5 2.5\n" * 200, "text, not video"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclip.ts\n", "a playlist"),
        ("a.mp4", "ffconcat version 1.0\nfile clip.ts\n", "a playlist"),
    ],
)
def test_text_is_no_video_and_leads_to_none(ffmpeg, name, text, cause):
    path = ffmpeg("clip.ts", *PATTERN).with_name(name)
    path.write_text(text)
    with pytest.raises(LipdriftError, match=cause):
        read(path)


def test_an_open_file_is_read_and_a_lower_limit_is_kept_before_the_first_frame(ffmpeg):
    with ffmpeg("a.ts", "-f", "lavfi", "-i", "testsrc=size=64x48:duration=4").open("rb") as file:
        assert len(read(file, max_seconds=4)[0]) == 100
        with pytest.raises(LipdriftError, match="4 seconds of recording is over the limit of 2"):
            next(video_images(file, max_seconds=2))
