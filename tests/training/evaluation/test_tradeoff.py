import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lipdrift_training.evaluation.tradeoff import Tradeoff


def test_words_that_were_never_found_are_missed_at_every_threshold():
    tradeoff = Tradeoff(np.array([0.4, 0.8]), 4, np.array([0.5]), 0.25, hourly=True)
    assert [tradeoff.misses(threshold) for threshold in (0, 0.5, 0.9)] == [0.5, 0.75, 1]
    assert [tradeoff.false_accepts(threshold) for threshold in (0.5, 0.6)] == [4, 0]


@given(st.lists(st.floats(0, 0.999), min_size=1, max_size=30), st.floats(0, 0.99))
def test_the_threshold_for_a_rate_is_the_lowest_that_keeps_to_it(false, rate):
    tradeoff = Tradeoff(np.ones(1), 1, np.array(false), len(false), hourly=False)
    threshold = tradeoff.threshold_for(rate)
    assert tradeoff.false_accepts(threshold) <= rate + 1e-9
    assert tradeoff.false_accepts(threshold - 2e-4) > rate
