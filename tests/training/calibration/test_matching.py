import functools

from hypothesis import given
from hypothesis import strategies as st

from lipdrift_training.calibration.matching import Said, match, word_errors


@functools.cache
def edits(said, heard):
    if not (said and heard):
        return len(said + heard)
    substituted = edits(said[1:], heard[1:]) + (said[0] != heard[0])
    return min(substituted, edits(said[1:], heard) + 1, edits(said, heard[1:]) + 1)


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_word_errors_are_the_edit_distance(said, heard):
    assert word_errors(list(said), list(heard)) == edits(said, heard)


def test_a_result_matches_a_label_with_its_word_that_it_overlaps_and_only_once():
    labels = [Said("up", 1, 2), Said("down", 3, 4)]
    results = [Said("up", 0, 1), Said("up", 1, 1.5), Said("up", 1.5, 2), Said("up", 3, 4)]
    assert match(results, labels) == [False, True, False, False]
