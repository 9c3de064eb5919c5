import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.inputs.live.capture_clock import CaptureClock

TIMES = np.arange(600) / 30
WORK = 0.005  # seconds that a frame takes to read

either = pytest.mark.parametrize("stamped", [True, False])


def read(arrivals, stamped, frozen=(0, 0)):
    """When each frame is read, and taken to be captured. The reader stops while `frozen`."""
    clock, now, found = CaptureClock(stamped=stamped), 0.0, []
    for time, arrival in zip(TIMES, arrivals, strict=False):
        waited = max(arrival - now, 0)
        now += waited + WORK
        now = frozen[1] if frozen[0] <= now < frozen[1] else now
        found.append((now, clock.place(time, 1000 + now, waited) - 1000))
    return np.array(found).T


@either
def test_a_backlog_keeps_the_times_at_which_it_was_taken(stamped):
    held_up = np.where((TIMES > 5) & (TIMES < 13), 13, TIMES)
    np.testing.assert_allclose(read(held_up, stamped)[1], TIMES, atol=0.1)


@either
@pytest.mark.parametrize("start", np.arange(5, 5.8, 0.1))
def test_so_it_does_when_the_reader_itself_was_stopped(stamped, start):
    np.testing.assert_allclose(read(TIMES, stamped, (start, 14))[1], TIMES, atol=0.1)


@either
def test_a_camera_that_only_paused_is_fresh_again_within_two_seconds(stamped):
    now, captured = read(TIMES + 15 * (TIMES > 5), stamped)
    assert (now - captured)[TIMES > 6.6].max() < 0.1


def test_falling_behind_is_a_slow_network_only_if_the_camera_stamps_its_frames():
    assert np.subtract(*read(2 * TIMES, stamped=True))[-1] > 19
    assert np.subtract(*read(2 * TIMES, stamped=False)).max() < 0.5


@either
def test_a_recording_that_is_poured_in_is_always_fresh(stamped):
    np.testing.assert_allclose(*read(0 * TIMES, stamped))


@given(st.lists(st.floats(0, 3), min_size=1), st.booleans())
def test_no_frame_is_taken_after_it_is_read_or_before_the_one_before(intervals, stamped):
    now, captured = read(np.cumsum(intervals), stamped)
    assert (captured <= now + 1e-9).all()
    assert (np.diff(captured) > 0).all()
