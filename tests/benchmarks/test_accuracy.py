"""The benchmark's own parts: a wrong baseline or a leaking fold would flatter the product."""

import functools
import itertools

import numpy as np
import pytest

from benchmarks import accuracy, markov, warping
from benchmarks.baselines import BASELINES, count_right, featurise
from benchmarks.columns import freeze, train_column
from benchmarks.tasks import TASKS, Fold, load_task
from lipdrift import Measurements
from lipdrift_training import Take, load_takes, read_dataset


def said(words, rng, speaker=""):
    """Generated takes of words that differ in how fast they oscillate."""
    clocks = [np.linspace(0, 1, rng.integers(10, 16))[:, None] * [1, 2] for _ in words]
    shapes = [np.sin(2 * (1 + word) * clock) for word, clock in zip(words, clocks, strict=True)]
    recordings = [Measurements.from_matrix(s + rng.normal(0, 0.05, s.shape)) for s in shapes]
    return [
        Take(str(word), recording, columns={"speaker": speaker})
        for word, recording in zip(words, recordings, strict=True)
    ]


@functools.cache
def labels_alone(path, **_):
    """A corpus's rows as takes. Folds depend on nothing else, and tracking takes minutes."""
    blank = Measurements.from_matrix(np.zeros((2, 1)))
    return [Take(row.word, blank, columns=row.columns) for row in read_dataset(path)]


@pytest.mark.parametrize("name", TASKS)
def test_no_fold_trains_on_what_it_tests(name, data, monkeypatch):
    monkeypatch.setattr("benchmarks.tasks.load_corpus", labels_alone)
    for train, test in load_task(name, data):
        assert set(train).isdisjoint(test)
        assert {take.word for take in test} <= {take.word for take in train}
        if "unseen" in name or name == "tulips-like":
            speakers = [{take.columns["speaker"] for take in part} for part in (train, test)]
            assert speakers[0].isdisjoint(speakers[1])


def test_warping_agrees_with_its_recursive_definition():
    costs = np.random.default_rng(0).random((5, 11), np.float32)

    def distance(own):
        @functools.cache
        def best(i, j):
            if min(i, j) < 0:
                return 0 if i == j else np.inf
            return own[i, j] + min(best(i - 1, j), best(i, j - 1), best(i - 1, j - 1) + own[i, j])

        return best(own.shape[0] - 1, own.shape[1] - 1) / sum(own.shape)

    expected = [distance(own) for own in np.split(costs, [1, 4], axis=1)]
    assert warping.distances(costs, np.array([0, 1, 4, 11])) == pytest.approx(expected, rel=1e-5)


def test_viterbi_agrees_with_trying_every_path():
    rng = np.random.default_rng(0)
    densities, moves = 5 * rng.normal(size=(7, 4)), np.log(rng.random((4, 3)))
    scores, path = markov.viterbi(densities, np.array([0, 2, 7]), moves)
    for score, rows in zip(scores, (np.arange(2), np.arange(2, 7)), strict=True):
        tried = {
            tuple(states): densities[rows, states].sum()
            + moves[states[:-1], steps].sum()
            - markov.UNFINISHED_COST * (3 - states[-1])
            for steps in itertools.product(range(3), repeat=len(rows) - 1)
            if (states := np.cumsum([0, *steps]))[-1] < 4
        }
        assert score == pytest.approx(max(tried.values()))
        assert tuple(path[rows]) == max(tried, key=tried.get)


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_learns_easy_words(name):
    rng = np.random.default_rng(0)
    fold = Fold(said([0, 1, 2] * 3, rng), said([2, 0, 1] * 4, rng))
    assert count_right(BASELINES[name], featurise([fold])) == len(fold.test)


def test_folds_share_settings_only_if_none_trains_on_what_another_tests():
    rng = np.random.default_rng(0)
    a, b, c = (said([0, 1] * 2, rng, speaker) for speaker in "abc")
    assert [len(group) for group in featurise([Fold(a, c), Fold(b, c)])] == [2]
    assert [len(group) for group in featurise([Fold(a, b), Fold(b, a)])] == [1, 1]


def test_a_frozen_take_keeps_its_length_and_its_first_frame():
    recording = Measurements.from_matrix(np.arange(20.0)[:, None], fps=10)
    frozen = freeze(Take("word", recording, 0.5, 1.2))
    assert frozen.recording.values.ravel().tolist() == [5] * 7


@pytest.mark.parametrize(
    ("corpus", "where"),
    [("grid", ["split=train", "word=one,two,three"]), ("miracl", ["take=1,2,3"])],
)
def test_the_final_fit_has_the_networks_that_train_gives(corpus, where, data):
    takes = load_takes(read_dataset(data / corpus, where)[:15], mouth_only=corpus == "miracl")
    short, whole = (train_column("lipdrift", takes, final_fit=only) for only in (True, False))
    np.testing.assert_equal(short.tensors(), whole.tensors())
    assert (short.margin, short.front_end.memory) == (whole.margin, whole.front_end.memory)


def test_columns_from_two_runs_make_one_table_with_wilson_intervals():
    results = accuracy.merge({"tulips-like": {"dtw": 1, "hmm": 96}}, {"tulips-like": {"dtw": 48}})
    assert accuracy.report(results).splitlines()[-1] == (
        "| tulips-like | 96 | 50.0 (40.2-59.8) | 100.0 (96.2-100.0) |"
    )
