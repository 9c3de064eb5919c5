import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Measurements
from lipdrift_training import Take

RECORDING = Measurements.from_matrix(np.arange(10)[:, None], fps=30)


@pytest.mark.parametrize(
    ("start", "end", "frames"),
    [(0.067, 0.167, [2, 3, 4]), (None, 0.066, [0, 1]), (0.267, None, [8, 9]), (0.1, 0.101, [3])],
)
def test_a_take_without_context_keeps_its_own_frames_despite_rounded_times(start, end, frames):
    take = Take("up", RECORDING, start, end, context=False)
    assert take.own_frames().values[:, 0].tolist() == frames


def test_a_take_with_context_keeps_the_whole_recording():
    assert Take("up", RECORDING, 0.1, 0.2).own_frames() is RECORDING


def test_an_array_in_place_of_measurements_is_told_the_remedy():
    with pytest.raises(LipdriftError, match=r"not str and ndarray; Measurements\.from_matrix"):
        Take("w", np.zeros((9, 2)))
