import numpy as np
import pytest

from lipdrift import align, load_bank, save_bank
from lipdrift.errors import LipdriftError
from lipdrift.inputs import save_measurements
from lipdrift.measurements import Measurements
from lipdrift.teaching import NewTake
from lipdrift.teaching.checks import check_take
from lipdrift_training import Take, train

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


@pytest.mark.parametrize(
    "use",
    [
        lambda array: Take("w", array),
        lambda array: check_take(NewTake(array)),
        lambda array: align(load_bank(), array, ["one"]),
        lambda array: save_measurements("unwritten.take", array),
    ],
)
def test_an_array_in_place_of_measurements_is_told_the_remedy(use):
    with pytest.raises(LipdriftError, match=r"not ndarray; Measurements\.from_matrix"):
        use(np.zeros((9, 2)))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Take(RECORDING, "w"), "word must be text"),
        (lambda: save_measurements(RECORDING, "unwritten.take"), "follows the path"),
        (lambda: save_bank("unwritten.bank", load_bank()), "a Bank and then a path"),
        (lambda: train([np.zeros((9, 2))]), "expected a Take, not array.*leave it out"),
    ],
)
def test_an_argument_in_the_wrong_place_gets_one_line(mistake, cause):
    with pytest.raises(LipdriftError, match=cause):
        mistake()
