import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.inputs.live.arrivals import Arrivals


def placed(clocks, fps=30):
    arrivals = Arrivals(fps)
    return np.array([arrivals.place(1000 + clock) for clock in clocks])


@pytest.mark.parametrize("rate", [5, 15, 25, 60])
def test_the_cameras_rate_is_found_and_jitter_is_removed(rate):
    sent = np.arange(600) / rate
    times = placed(np.maximum.accumulate(sent + np.random.default_rng(0).uniform(0, 0.08, 600)))
    np.testing.assert_allclose(np.diff(times[60:]), 1 / rate, rtol=0.2)
    assert np.abs(times - sent).max() < 0.3


def test_a_burst_is_spaced_at_the_given_rate_and_a_gap_stays():
    np.testing.assert_allclose(placed(np.arange(50) * 0.005, 25), np.arange(50) / 25)
    sent = np.delete(np.arange(200), range(80, 130)) / 25
    np.testing.assert_allclose(placed(sent), sent, atol=0.03)


@given(st.lists(st.floats(0, 3), min_size=1))
def test_times_rise_and_never_fall_far_behind_the_clock(intervals):
    clocks = np.cumsum([0, *intervals])
    times = placed(clocks)
    assert (np.diff(times) > 0).all()
    assert (clocks - times < 0.21).all()
