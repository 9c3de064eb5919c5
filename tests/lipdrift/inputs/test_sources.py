import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import PIL.Image
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, sources, stream_frames
from lipdrift.vision.mouth import measure_mouth

pytestmark = pytest.mark.usefixtures("cache", "untracked")


@pytest.fixture
def video(ffmpeg):
    return ffmpeg("clip.mp4", "-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=1")


def test_a_cached_video_under_any_name_and_a_matrix_load_no_decoder(video, tmp_path):
    read_measurements(video, mouth_only=True)
    np.save(tmp_path / "matrix.npy", np.ones((3, 2)))
    script = """if True:
        import pathlib, sys
        from lipdrift.inputs import read_measurements, stream_frames
        for name in sys.argv[1:]:
            print(len(read_measurements(pathlib.Path(name), mouth_only=True)))
            print(len(list(stream_frames(name, mouth_only=True))))
        print(*{"cv2", "ai_edge_litert"} & set(sys.modules))
    """
    files = [video.rename(tmp_path / "renamed.mov"), tmp_path / "matrix.npy"]
    output = subprocess.check_output([sys.executable, "-c", script, *files], text=True)
    assert output.split() == ["10", "10", "3", "3"]


def test_new_content_or_another_kind_is_measured_afresh(data, video):
    assert len(read_measurements(video, mouth_only=True)) == 10
    shutil.copyfile(data / "variants/15fps.mp4", video)
    assert len(read_measurements(video, mouth_only=True)) == 45
    assert read_measurements(video).kind == "lips"


def test_a_damaged_entry_is_replaced(video, cache):
    first = read_measurements(video, mouth_only=True)
    (entry,) = cache.iterdir()
    sound = entry.read_bytes()
    entry.write_bytes(sound[:-9])
    np.testing.assert_array_equal(read_measurements(video, mouth_only=True).values, first.values)
    assert entry.stat().st_size == len(sound)


def test_a_full_disk_costs_a_warning_and_leaves_nothing(video, cache, monkeypatch, caplog):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert len(read_measurements(video, mouth_only=True)) == 10
    assert "cannot cache" in caplog.text
    assert not list(cache.iterdir())


def test_a_stream_equals_the_whole_and_is_cached_only_when_it_ends(video, cache):
    abandoned = stream_frames(str(video), mouth_only=True)
    next(abandoned)
    abandoned.close()
    assert not cache.exists()
    times, values = zip(*stream_frames(str(video), mouth_only=True), strict=True)
    (entry,) = cache.iterdir()
    entry.unlink()
    whole = read_measurements(video, mouth_only=True)
    np.testing.assert_array_equal(times, whole.times)
    np.testing.assert_array_equal(values, whole.values)


def test_a_long_stream_holds_bounded_memory_and_caches_no_part(ffmpeg, cache, monkeypatch):
    monkeypatch.setattr(sources, "_MOST_FRAMES_HELD", 20)
    video = ffmpeg("long.mp4", "-f", "lavfi", "-i", "testsrc=size=64x48:rate=30:duration=10")
    frames = stream_frames(str(video), mouth_only=True)
    size = next(frames).values.nbytes
    tracemalloc.start()
    held = [tracemalloc.get_traced_memory()[0] for _ in frames]
    tracemalloc.stop()
    assert len(held) == 299
    assert held[-1] - held[99] < 200 * size / 4
    assert not cache.exists()


@pytest.mark.parametrize("suffix", [".png", ".PNG", ".bmp", ".pgm", ".tif"])
def test_frames_are_read_in_counting_order_at_the_given_rate(tmp_path, suffix):
    folder = tmp_path / "frames"
    folder.mkdir()
    images = np.random.default_rng(0).integers(0, 256, (12, 8, 8), np.uint8)
    for number, image in enumerate(images, 1):
        PIL.Image.fromarray(image).save(folder / f"shot 7-{number}{suffix}")
    for clutter in ".DS_Store", "._shot 7-1.png", "Thumbs.db", "folder.jpg":
        (folder / clutter).write_text("clutter")
    for fps in 10, 20:
        measurements = read_measurements(folder, mouth_only=True, fps=fps)
        np.testing.assert_allclose(measurements.times, np.arange(12) / fps)
    expected = [measure_mouth(np.dstack([image] * 3)) for image in images]
    np.testing.assert_array_equal(measurements.values, expected)


def test_faults_name_the_file(tmp_path):
    with pytest.raises(LipdriftError, match=r"absent\.mp4: no such file"):
        read_measurements(tmp_path / "absent.mp4")
    with pytest.raises(LipdriftError, match="no numbered images"):
        read_measurements(tmp_path)
    (tmp_path / "1.jpg").write_text("not a picture")
    with pytest.raises(LipdriftError, match=r"1\.jpg: the image is not"):
        read_measurements(tmp_path)


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_the_rate_must_be_positive(tmp_path, fps):
    with pytest.raises(LipdriftError, match="--fps"):
        read_measurements(tmp_path, fps=fps)


def test_a_zeroed_block_in_an_entry_is_noticed(video, cache):
    first = read_measurements(video, mouth_only=True)
    (entry,) = cache.iterdir()
    with entry.open("r+b") as file:
        file.seek(8192)
        file.write(bytes(4096))
    np.testing.assert_array_equal(read_measurements(video, mouth_only=True).values, first.values)


def test_the_cache_can_be_left_alone(video, cache):
    read_measurements(video, mouth_only=True, cache=False)
    assert len(list(stream_frames(video, mouth_only=True, cache=False))) == 10
    assert not cache.exists()


@pytest.mark.parametrize(
    ("numbers", "places"),
    [([7, 8, 9, 12, 13], [0, 1, 2, 5, 6]), ([0, 33, 67, 100, 133], [0, 1, 2, 3, 4])],
    ids=["a count", "no count"],
)
def test_a_number_that_a_count_skips_is_a_gap(tmp_path, caplog, numbers, places):
    for number in numbers:
        PIL.Image.effect_noise((8, 8), 50).save(tmp_path / f"take2_{number}.png")
    assert read_measurements(tmp_path, mouth_only=True, fps=1).times.tolist() == places
    assert ("2 numbers are missing" in caplog.text) == (places[-1] == 6)


@pytest.mark.parametrize(
    "names",
    ["color_1.jpg color_2.jpg depth_1.png", "c1_1.jpg c1_2.jpg c2_1.jpg c2_2.jpg", "1.jpg 1.png"],
)
def test_two_series_of_images_in_one_folder_are_refused(tmp_path, names):
    for name in names.split():
        (tmp_path / name).touch()
    with pytest.raises(LipdriftError, match="belong to two series of images"):
        read_measurements(tmp_path, mouth_only=True)


def test_images_named_by_the_clock_are_one_series(tmp_path):
    for name in "10-59.920.jpg", "10-59.960.jpg", "11-00.000.png":
        PIL.Image.effect_noise((8, 8), 50).save(tmp_path / name)
    assert len(read_measurements(tmp_path, mouth_only=True)) == 3


def test_black_frames_of_a_mouth_are_a_gap(ffmpeg, video):
    black = "drawbox=c=black:t=fill:enable='between(n,{})'"
    blink = ffmpeg("blink.mkv", "-i", video, "-vf", black.format("3,4"), "-c:v", "ffv1")
    assert np.flatnonzero(~read_measurements(blink, mouth_only=True).seen).tolist() == [3, 4]
    with pytest.raises(LipdriftError, match="is the lens covered"):
        read_measurements(
            ffmpeg("off.mkv", "-i", video, "-vf", black.format("0,9")), mouth_only=True
        )


def test_a_small_face_is_reported_also_from_the_cache(data, ffmpeg, caplog):
    small = ffmpeg("small.mp4", "-i", data / "grid/s1/bbaf3s.mp4", "-t", 0.4, "-s", "120x96")
    for _ in range(2):
        read_measurements(small)
    assert caplog.text.count("small.mp4: the face is too small") == 2
