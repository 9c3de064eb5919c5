import numpy as np

from lipdrift.features.lip_model import shape_columns
from lipdrift.inputs import read_measurements
from lipdrift.inputs.mouths import converted
from lipdrift.measurements import MOUTH_WIDTH, TRACKED_MOUTH_WIDTH, Measurements


def test_an_untracked_mouth_is_tracked_in_its_patch_much_as_in_the_video(data):
    tracked = read_measurements(data / "sittings/1/aaa.mp4", mouth_only=True)
    untracked = converted(tracked, "mouth", MOUTH_WIDTH)
    np.testing.assert_array_equal(untracked.values, tracked.values[:, -MOUTH_WIDTH:])
    again = converted(untracked, "mouth", TRACKED_MOUTH_WIDTH)
    openings = [shape_columns(one.values)[:, 4] for one in (tracked, again)]
    assert np.corrcoef(openings)[0, 1] > 0.85


def test_a_table_of_the_same_width_is_left_alone():
    table = Measurements.from_matrix(np.zeros((3, TRACKED_MOUTH_WIDTH)))
    assert converted(table, "vector", MOUTH_WIDTH) is table
