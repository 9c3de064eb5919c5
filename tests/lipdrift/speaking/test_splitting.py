from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.measurements import Measurements
from lipdrift.speaking import cut_takes, find_takes, split_at_pauses
from lipdrift_training import read_dataset
from tests.lipdrift.speaking.mouths import recording


def test_short_pauses_are_bridged_and_long_ones_part_takes():
    talk = recording(9, [(1, 2), (2.35, 3.35), (6, 6.5)])
    assert np.array(find_takes(talk)) == pytest.approx(np.array([(1, 3.35), (6, 6.5)]), abs=0.25)
    assert len(find_takes(talk, pause=5.0)) == 1


def test_a_take_ends_with_the_recording_or_when_the_face_is_lost():
    talk = recording(3, [(0, 3)])
    assert find_takes(talk)[-1][1] == talk.times[-1]
    assert find_takes(replace(talk, seen=talk.times < 2))[-1][1] == pytest.approx(2, abs=0.05)


def test_rest_holds_no_take():
    assert find_takes(recording(5)) == []


def test_a_real_sentence_is_one_take(data):
    [(start, end)] = find_takes(read_measurements(data / "grid" / "s1" / "bbaf3s.mp4"))
    assert 0 < start <= 0.71  # the first word's start; the speaker takes a breath before it
    assert end == pytest.approx(1.87, abs=0.2)


def test_other_measurements_are_refused():
    with pytest.raises(LipdriftError, match="not in vector data"):
        find_takes(Measurements.from_matrix(np.zeros((5, 3))))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(1, 2.5), st.integers(2, 8)), min_size=1, max_size=6))
def test_phrases_of_any_length_are_split_at_pauses_of_a_second(script):
    times = np.cumsum([(pause, syllables / 4) for pause, syllables in script]).reshape(-1, 2)
    spans = split_at_pauses(recording(times[-1, 1] + 1, times), len(script))
    assert np.array(spans) == pytest.approx(times, abs=0.2)


@pytest.mark.parametrize("parted", [0.06, 0.12])
def test_lips_may_stay_parted_between_phrases_though_they_are_shut_at_both_ends(parted):
    said = [(1.5, 3), (4.2, 5.7), (6.9, 8.4)]
    shut, open_ = recording(10, said), recording(10, said, resting=parted)
    share = np.interp(shut.times, [1.5, 1.7, 8.2, 8.4], [0, 1, 1, 0])[:, None]
    talk = replace(shut, values=(1 - share) * shut.values + share * open_.values)
    assert np.array(split_at_pauses(talk, 3)) == pytest.approx(np.array(said), abs=0.25)


def test_a_hesitation_is_no_pause_where_the_pauses_are_long():
    talk = recording(14, [(1, 3), (5.5, 6.5), (7, 8), (10.5, 12.5)])
    assert len(split_at_pauses(talk)) == 3


def test_another_count_is_refused_with_the_times_of_what_was_found():
    with pytest.raises(LipdriftError, match=r"found 2 takes, not 3, starting at [01]\.\d, [23]\."):
        split_at_pauses(recording(5, [(1, 2), (3, 4)]), 3)
    with pytest.raises(LipdriftError, match="found 0 takes, not 1: "):
        split_at_pauses(recording(5), 1)


def test_takes_are_cut_with_their_rest_but_not_with_a_long_wait():
    first, second = cut_takes(recording(20, [(1, 2), (15, 16)]))
    assert first.times[0] == second.times[0] == 0
    assert (first.times[-1], second.times[-1]) == pytest.approx((3.5, 4), abs=0.25)


def test_a_series_is_split_by_its_speed():
    gesture = np.concatenate([np.zeros(40), np.sin(np.linspace(0, 4 * np.pi, 30)), np.zeros(20)])
    assert len(cut_takes(Measurements.from_matrix(np.tile(gesture, 3)[:, None], fps=30))) == 3
    assert cut_takes(Measurements.from_matrix(np.ones((90, 2)), fps=30)) == []


def test_a_real_list_of_twenty_names_is_split_into_them(data):
    video = data / "names" / "14.mp4"
    rows = [row for row in read_dataset(data / "names") if row.path == video.name]
    spans = split_at_pauses(read_measurements(video, mouth_only=True), len(rows))
    for row, (start, end) in zip(rows, spans, strict=True):
        assert start < (row.start + row.end) / 2 < end
