import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import FrontEnd, span_ticks
from lipdrift_training import TrainingOptions, train
from tests.speech import speak, takes, taught

PLAIN = FrontEnd("vector", 25.0, np.zeros(2), np.eye(2))


def features(front_end, times, values):
    ticks = front_end.ticks(np.asarray(times, float), np.asarray(values, np.float32))
    return front_end.features(front_end.start(), ticks)[1:]


@pytest.mark.parametrize(("chosen", "width"), [("contour+intensity", 62), ("contour", 22)])
def test_a_face_gives_as_many_features_as_in_the_paper(chosen, width):
    bank = train(takes(count=1, kind="lips"), TrainingOptions(features=chosen, quick=True)).bank
    recording, _ = speak("up", kind="lips")
    found = features(bank.front_end, recording.times, recording.values)
    assert found.shape == (len(recording), width)


@given(kept=st.integers(1, 40), fps=st.sampled_from([10, 25, 30, 60]))
def test_no_feature_depends_on_a_frame_beyond_the_look_ahead(kept, fps):
    front_end = taught("lips").front_end
    recording, _ = speak("up down", 3, kind="lips", fps=fps, jitter=0.3)
    early = features(front_end, recording.times[:kept], recording.values[:kept])
    whole = features(front_end, recording.times, recording.values)
    settled = max(len(early) - front_end.look_ahead, 0)
    steps = np.diff(recording.times[:kept])
    if kept > 2 and steps[-1] > 1.5 * steps[-2]:  # the ticks of a gap wait for one more frame
        settled = max(settled - math.ceil(steps[-1] * front_end.rate), 0)
    assert front_end.look_ahead / front_end.rate <= 0.12
    np.testing.assert_array_equal(early[:settled], whole[:settled])


@given(st.lists(st.floats(0.001, 0.4), max_size=40), st.integers(0, 2**31))
def test_ticks_lie_on_the_lines_between_frames(gaps, first):
    times = first + np.cumsum([0, *gaps])
    values = np.random.default_rng(0).standard_normal((len(times), 2)).astype(np.float32)
    elapsed, ticks = times - times[0], PLAIN.ticks(times, values)
    assert len(ticks) == pytest.approx(elapsed[-1] * PLAIN.rate + 0.5, abs=0.6)
    due = np.arange(len(ticks)) / PLAIN.rate
    # A frame that comes a hair early stands for its tick.
    clear = ~((due[:, None] > elapsed) & (due[:, None] < elapsed + 0.1 / PLAIN.rate)).any(axis=1)
    expected = np.interp(due, elapsed, values[:, 0])
    np.testing.assert_allclose(ticks[clear, 0], expected[clear], atol=1e-4)


def test_timestamps_rounded_to_milliseconds_give_one_tick_a_frame():
    front_end, times = replace(PLAIN, rate=30.0), np.round(np.arange(90) / 30, 3)
    values = np.ones((90, 2), np.float32)
    assert [len(front_end.ticks(times[:n], values[:n])) for n in range(1, 91)] == [*range(1, 91)]


def test_deltas_look_back_and_are_zero_at_the_first_tick():
    found = features(PLAIN, np.arange(3) / 25, [[5, 1], [7, 1], [4, 2]])
    np.testing.assert_allclose(found, [[5, 1, 0, 0], [7, 1, 2, 0], [4, 2, -3, 1]], atol=1e-5)


def test_the_running_mean_is_cumulative_at_first_and_then_forgets():
    values = np.random.default_rng(0).standard_normal((300, 2)) + 10
    found = features(replace(PLAIN, memory=2.0), np.arange(300) / 25, values)
    means = np.cumsum(values, axis=0) / np.arange(1, 301)[:, None]
    for t in range(50, 300):
        means[t] = means[t - 1] + (values[t] - means[t - 1]) / 50
    np.testing.assert_allclose(found[:, :2], values - means, atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        {"rate": 0},
        {"rate": np.nan},
        {"memory": -1},
        {"kind": "lips"},
        {"projection": np.eye(3)},
        {"projection": 1e60 * np.eye(2)},
        {"origin": [np.nan, 0]},
    ],
)
def test_unusable_settings_are_refused(change):
    with pytest.raises(LipdriftError):
        replace(PLAIN, **change)


def test_a_span_covers_its_ticks_and_margins_and_is_never_empty():
    assert span_ticks(0.4, 0.8, 25, 1) == (9, 21)
    assert span_ticks(0.0, 0.8, 25, 2) == (0, 22)
    assert span_ticks(0.4, 0.401, 25, 0) == (10, 11)
