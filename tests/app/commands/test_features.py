import numpy as np
import pytest

from lipdrift.inputs import read_measurements
from lipdrift.inputs.video import video_images
from tests.app.shell import refusal, run


@pytest.mark.parametrize(("suffix", "kind"), [(".take", "lips"), (".csv", "vector")])
def test_an_export_is_input_again_with_its_times_and_gaps(data, tmp_path, suffix, kind):
    video, output = data / "variants/face-lost-after-speech.mp4", tmp_path / f"out{suffix}"
    assert "75 frames at 25 fps" in run("features", video, "-o", output).stdout
    original, exported = read_measurements(video), read_measurements(output)
    assert exported.kind == kind
    assert not exported.seen.all()
    np.testing.assert_array_equal(exported.values, original.values)
    np.testing.assert_allclose(exported.times, original.times)


def test_an_array_comes_with_the_rate_to_read_it_at(data, tmp_path):
    done = run("features", data / "variants/15fps.mp4", "-o", tmp_path / "out.npy")
    assert "--fps 15" in done.stderr
    assert np.load(tmp_path / "out.npy").shape == (45, 440)


def test_the_contour_is_drawn_on_the_lips(data, tmp_path):
    video = data / "grid/s1/bbaf3s.mp4"
    run("features", video, "--draw", tmp_path / "drawn.mp4")
    drawn, plain = list(video_images(tmp_path / "drawn.mp4")), list(video_images(video))
    assert [time for time, _ in drawn] == pytest.approx([time for time, _ in plain])
    greener = drawn[35][1][..., 1].astype(int) - plain[35][1][..., 1] > 60
    lips = np.load(data / "reference-lips/s1_bbaf3s.npy")[35]
    assert greener.sum() > 50
    np.testing.assert_allclose(np.argwhere(greener).mean(axis=0)[::-1], lips.mean(axis=0), atol=4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.mp4", "-o", "a.json"], ".take, .npy or .csv"),
        (["a.mp4", "--draw", "a.mp4"], "would be overwritten"),
        (["a.npy", "--draw", "b.mp4"], "needs a video"),
    ],
)
def test_a_mistaken_request_is_refused_before_any_work(arguments, cause):
    assert cause in refusal("features", *arguments)


@pytest.mark.parametrize(("pause", "warned"), [(0, False), (100, True)])
def test_a_pause_leaves_the_rate_alone_and_an_array_says_that_it_loses_it(tmp_path, pause, warned):
    rows = "".join(f"{row / 25 + pause * (row > 4)},{row % 3}\n" for row in range(10))
    (tmp_path / "a.csv").write_text(f"time,a\n{rows}")
    done = run("features", tmp_path / "a.csv", "-o", tmp_path / "a.npy")
    assert done.stdout.startswith("10 frames at 25 fps")
    assert ("moves frames by up to 100 s" in done.stderr) == warned
