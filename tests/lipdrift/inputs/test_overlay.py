import pytest

from lipdrift.inputs.overlay import draw_lips
from lipdrift.inputs.video import video_images


def test_the_copy_keeps_every_frame_at_its_time(ffmpeg, tmp_path, caplog):
    pattern = ("-f", "lavfi", "-i", "testsrc=size=65x49:rate=10:duration=0.4")
    pause = ("-vf", "setpts=PTS+gte(N\\,2)*100/TB", "-vsync", "vfr", "-c:v", "ffv1")
    draw_lips(ffmpeg("a.mkv", *pattern, *pause), tmp_path / "b.mp4", fps=30, rate=0.03)
    assert not caplog.text
    times = [time for time, _ in video_images(tmp_path / "b.mp4")]
    assert times == pytest.approx([0, 0.1, 100.2, 100.3])
