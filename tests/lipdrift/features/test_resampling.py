from dataclasses import replace

import numpy as np
import pytest

from lipdrift import Recognizer, load_bank, read_measurements, save_bank
from lipdrift.features.front_end import FrontEnd
from tests.speech import finals, taught

TIMES = np.arange(20) / 25
TURN = np.cos((np.arange(20) - 9.5) / 2)  # a movement that turns between frames 9 and 10


def ticks(kept, curved=True):
    """The value at each tick, given the frames of `TURN` that are `kept`."""
    front_end = FrontEnd("vector", 25, np.zeros(1), np.eye(1), curved=curved)
    return front_end.ticks(TIMES[kept], TURN[kept, None])[:, 0]


@pytest.mark.parametrize("lost", [[9], [9, 10], [8, 9, 10, 11]])
def test_a_short_gap_in_video_keeps_the_turn_that_a_line_cuts_off(lost):
    kept = np.delete(np.arange(20), lost)
    line = np.interp(TIMES, TIMES[kept], TURN[kept])
    np.testing.assert_allclose(ticks(kept, curved=False), line, atol=1e-6)
    np.testing.assert_allclose(ticks(kept)[kept], TURN[kept], atol=1e-6)
    assert np.abs(ticks(kept) - TURN).max() < 0.5 * np.abs(line - TURN).max()


@pytest.mark.parametrize("kind", ["lips", "mouth", "vector"])
def test_banks_of_video_are_taught_and_saved_with_curves(kind, tmp_path):
    save_bank(taught(kind), tmp_path / "a.bank")
    assert load_bank(tmp_path / "a.bank").front_end.curved == (kind != "vector")


@pytest.mark.parametrize("kept", [np.arange(0, 20, 2), np.r_[0:5, 15:20]], ids=["slow", "long"])
def test_a_low_rate_and_a_long_gap_are_joined_by_lines(kept):
    line = np.interp(TIMES[: kept[-1] + 1], TIMES[kept], TURN[kept])
    np.testing.assert_allclose(ticks(kept), line, atol=1e-6)


def test_a_gap_before_the_last_frame_is_bridged_too():
    np.testing.assert_allclose(ticks(np.r_[0:7, 9]), TURN[:10], atol=0.1)


def test_two_black_frames_anywhere_in_a_word_leave_it_the_best_word(data):
    bank, clip = load_bank(), read_measurements(data / "grid/s1/bbaf3s.mp4")
    for first in range(28, 38):
        seen = clip.seen.copy()
        seen[first : first + 2] = False
        results = finals(Recognizer(bank).run(replace(clip, seen=seen)))
        surest = max(results, key=lambda result: result.confidence)
        assert surest.alternatives[0].word == "three", first
        assert surest.start < 1.35 < surest.end, first


@pytest.mark.parametrize("curved", [False, True])
def test_only_a_line_makes_a_quick_movement_depend_on_the_phase_of_the_frames(curved):
    front_end = FrontEnd("vector", 25.0, np.zeros(1), np.eye(1), curved=curved)

    def size(phase):  # five syllables a second, in frames that fall `phase` of a tick after ticks
        times = np.r_[0, np.arange(1, 200) + phase] / 25
        return front_end.ticks(times, np.sin(10 * np.pi * times)[:, None])[10:190].std()

    assert (size(0.5) / size(0) > 0.93) == curved
