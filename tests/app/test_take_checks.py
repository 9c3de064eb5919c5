import numpy as np

from lipdrift.measurements import MOUTH_WIDTH, Measurements
from lipdrift_app.take_checks import warn_of_long_videos
from lipdrift_training import Take
from lipdrift_training.datasets import Row


def test_a_long_video_is_named_only_if_all_of_it_is_one_word(capsys):
    video = Measurements.from_matrix(np.zeros((31, MOUTH_WIDTH)), fps=1, kind="mouth")
    takes = [Take("_background", video), Take("yes", video, 25, 26), None, Take("ann", video)]
    warn_of_long_videos((Row(f"{i}.mp4", "", video.values), take) for i, take in enumerate(takes))
    assert capsys.readouterr().err.startswith("warning: 30 s of 3.mp4 are learned as one 'ann'")
