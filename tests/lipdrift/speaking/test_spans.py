from dataclasses import replace

import numpy as np
import pytest

from lipdrift.measurements import Measurements
from lipdrift.speaking import find_takes, find_word
from tests.lipdrift.speaking.mouths import recording, turned


@pytest.mark.parametrize("fps", [15, 30])
@pytest.mark.parametrize("resting", [0.0, 0.05], ids=["shut", "parted"])
@pytest.mark.parametrize("turn", [0.6, 2.4])
def test_a_head_that_turns_just_before_or_after_a_word_is_no_part_of_it(turn, resting, fps):
    take = turned(recording(3.5, [(1.25, 2.25)], fps, resting), turn)
    assert find_word(take) == pytest.approx((1.25, 2.25), abs=0.15)
    (span,) = find_takes(take)
    assert span == pytest.approx((1.25, 2.25), abs=0.25)


def test_a_head_that_only_turns_gives_no_take():
    assert find_takes(turned(recording(3), 1.0)) == []


@pytest.mark.parametrize(("seconds", "talk"), [(0.04, []), (0.5, [(0, 0.5)]), (1.4, [(0.2, 1.2)])])
def test_a_take_without_clear_rest_is_all_word(seconds, talk):
    take = recording(seconds, talk, fps=25)
    assert find_word(take) == pytest.approx((0, seconds), abs=0.04)


def test_still_or_unseen_lips_hold_no_word():
    assert find_word(recording(3)) is None
    assert find_word(replace(recording(3, [(1, 2)]), seen=np.zeros(90, bool))) is None


def test_a_series_keeps_all_its_bursts_and_loses_only_its_rest():
    wave = np.sin(np.linspace(0, 4 * np.pi, 15))
    series = np.concatenate([np.zeros(30), wave, np.zeros(30), wave, np.zeros(30)])
    take = Measurements.from_matrix(series[:, None], fps=30)
    assert find_word(take) == pytest.approx((1, 3), abs=0.15)
