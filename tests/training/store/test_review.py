from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Measurements
from lipdrift.teaching import NewTake
from lipdrift_training import load_takes, read_dataset
from lipdrift_training.datasets import Row
from lipdrift_training.store.recordings import takes_of_rows, takes_of_word
from lipdrift_training.store.review import distance, review_take, review_word
from tests.speech import ALIEN, speak, taught


@given(seed=st.integers(0, 100), ticks=st.integers(2, 30))
def test_a_movement_at_another_pace_is_at_no_distance_and_another_movement_is(seed, ticks):
    rng = np.random.default_rng(seed)
    one, other = rng.standard_normal((2, ticks, 8))
    slower = np.repeat(one, rng.integers(1, 4, ticks), axis=0)
    assert distance(one, slower) == distance(slower, one) == 0 < distance(slower, other)


@pytest.fixture(scope="module")
def takes(data):
    """Five real sentences, each in two sittings."""
    rows = read_dataset(data / "sittings", ["sitting=5,6", "word=aaa,bbb,ccc,ddd,eee"])
    loaded = load_takes(rows, mouth_only=True)
    return {(take.word, take.columns["sitting"]): NewTake(take.recording) for take in loaded}


def test_real_sentences_pass_and_are_taken_only_for_themselves(takes):
    lesson = {word: take for (word, sitting), take in takes.items() if sitting == "5"}
    for word, take in lesson.items():
        others = {other: lesson[other] for other in lesson if other != word}
        assert review_word(word, take, others).advice == ""
    twins = [review_word("twin", takes[word, "6"], lesson).looks_like for word in lesson]
    assert all(alike in ((), (word,)) for word, alike in zip(lesson, twins, strict=True))
    assert any(twins)


@pytest.mark.parametrize(
    ("mouthed", "label", "advice"),
    [
        ("up", "up", ""),
        (ALIEN, "_background", ""),
        ("up", "down", "is still heard as “up”. Record another take of “down”."),
        (ALIEN, "up", "is still not heard"),
    ],
)
def test_a_correction_is_checked_against_the_bank(mouthed, label, advice):
    take = NewTake(speak(1.0, mouthed, 1.0, kind="lips", seed=50)[0])
    review = review_take(taught("lips"), label, take)
    assert review.heard == (not advice) == (not review.advice)
    assert advice in review.advice


def test_a_phrase_said_twice_is_split_and_two_unlike_halves_mostly_get_a_question(takes):
    def found(first, second, count=None):
        values = np.vstack([first.recording.values, second.recording.values])
        try:
            return len(takes_of_word(Measurements.from_matrix(values, 25, "mouth"), count))
        except LipdriftError as error:
            return "asked" if "--takes 1" in str(error) else error

    words = sorted({word for word, _ in takes})
    assert [found(takes[word, "5"], takes[word, "6"]) for word in words] == [2] * 5
    halves = [(takes[one, "5"], takes[other, "5"]) for one, other in combinations(words, 2)]
    assert [found(*pair) for pair in halves].count("asked") > len(halves) / 2
    assert [found(*halves[0], count) for count in (1, 2)] == [1, 2]
    assert len(takes_of_word(speak(1.0, "up", 1.0, "up", 1.0)[0])) == 1  # a series


def test_a_label_that_runs_past_its_recording_is_refused(tmp_path):
    with pytest.raises(LipdriftError, match=r"'up' \(row 3\): .* lies outside the recording"):
        takes_of_rows(speak(6.0)[0], [Row("a", "up", tmp_path, 2, 9, place="row 3")])


def test_a_labelled_take_keeps_the_rest_around_it_and_none_of_its_neighbours(tmp_path):
    rows = [Row("a", "up", tmp_path, *span) for span in ((2, 3), (3.2, 4))]
    (_, first), (_, second) = takes_of_rows(speak(6.0)[0], rows)
    lengths = [take.recording.times[-1] for take in (first, second)]
    assert (first.start, second.start, *lengths) == pytest.approx((1, 0.2, 2.2, 1.5), abs=0.05)
