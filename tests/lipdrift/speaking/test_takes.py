from dataclasses import replace

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.measurements import Measurements
from lipdrift.speaking import find_takes
from tests.lipdrift.speaking.mouths import recording


def test_short_pauses_are_bridged_and_long_ones_part_takes():
    talk = recording(9, [(1, 2), (2.35, 3.35), (6, 6.5)])
    assert np.array(find_takes(talk)) == pytest.approx(np.array([(1, 3.35), (6, 6.5)]), abs=0.25)
    assert len(find_takes(talk, pause=5.0)) == 1


def test_a_take_ends_with_the_recording_or_when_the_face_is_lost():
    talk = recording(3, [(0, 3)])
    assert find_takes(talk)[-1][1] == talk.times[-1]
    assert find_takes(replace(talk, seen=talk.times < 2))[-1][1] == 2.0


def test_rest_holds_no_take():
    assert find_takes(recording(5)) == []


def test_a_real_sentence_is_one_take(data):
    [(start, end)] = find_takes(read_measurements(data / "grid" / "s1" / "bbaf3s.mp4"))
    assert 0 < start <= 0.71  # the first word's start; the speaker takes a breath before it
    assert end == pytest.approx(1.87, abs=0.2)


def test_other_measurements_are_refused():
    with pytest.raises(LipdriftError, match="not in vector data"):
        find_takes(Measurements.from_matrix(np.zeros((5, 3))))
