"""The benchmark's own parts: a wrong baseline or a leaking fold would flatter the product."""

import functools
import itertools

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks import accuracy, markov, warping
from benchmarks.__main__ import PAGE
from benchmarks.baselines import BASELINES, choose, featurise, rights
from benchmarks.columns import freeze, run_columns, train_column
from benchmarks.results import Cell, add_results, read_results
from benchmarks.tables import find_tables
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
    folds, task = load_task(name, data), TASKS[name]
    tested = {take for fold in folds for take in fold.test}
    assert len(tested) * task.repeats == task.tested
    assert len({take.columns.get("speaker") for take in tested}) == max(task.speakers, 1)
    assert tested.isdisjoint(t for fold in task.practice(data) for part in fold for t in part)
    for train, test in folds:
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
    assert rights(BASELINES[name], featurise([fold])).tolist() == [True] * len(fold.test)


def test_folds_share_settings_only_if_none_trains_on_what_another_tests():
    rng = np.random.default_rng(0)
    a, b, c = (said([0, 1] * 2, rng, speaker) for speaker in "abc")
    assert [len(group.problems) for group in featurise([Fold(a, c), Fold(b, c)])] == [2]
    assert [len(group.problems) for group in featurise([Fold(a, b), Fold(b, a)])] == [1, 1]


def test_settings_come_from_practice_where_one_take_leaves_nothing_to_hold_out():
    rng = np.random.default_rng(0)

    def shifted(takes):
        for take in takes:
            take.recording.values[:] += rng.normal(0, 5, 2).astype(np.float32)
        return takes

    fold, practice = (Fold(said([0, 1, 2], rng), shifted(said([0, 1, 2] * 4, rng))) for _ in "ab")
    chosen = [choose(BASELINES["dtw"], *featurise([fold], more)) for more in ([], [practice])]
    assert [settings["centred"] for settings in chosen] == [False, True]


def test_the_ablation_counts_changes_from_a_fit_with_every_idea():
    rng = np.random.default_rng(0)
    fold = Fold(said([0, 1] * 2, rng), said([1, 0], rng))
    found = dict(run_columns([fold], ["no-ridge", "contour", "lipdrift"]))
    assert {name: one.tolist() for name, one in found.items()} == {
        "no-ridge": [0, 0],
        "lipdrift": [1, 1],
    }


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


def test_one_speakers_interval_is_wilsons_and_a_repeated_take_counts_once():
    wilson = 100 * np.array(binomtest(48, 96).proportion_ci(0.95, method="wilson"))
    assert Cell("", [48], [96]).interval() == pytest.approx(wilson)
    assert Cell("", [240], [480]).interval(repeats=5) == pytest.approx(wilson)
    assert Cell("", [4] * 12, [8] * 12).interval() == pytest.approx(wilson)


def test_an_interval_over_speakers_covers_their_mean_where_one_over_takes_does_not():
    rights = np.random.default_rng(0).binomial(50, np.random.default_rng(1).beta(7, 3, (300, 13)))

    def coverage(cells):
        return np.mean([low <= 70 <= high for low, high in (cell.interval() for cell in cells)])

    assert 0.92 < coverage(Cell("", right, [50] * 13) for right in rights) < 0.99
    assert coverage(Cell("", [right.sum()], [650]) for right in rights) < 0.7


def test_a_rerun_replaces_its_own_cells_and_each_figure_keeps_its_commit(tmp_path, capsys):
    file, task = tmp_path / "results.json", "grid-digits"
    old = {(task, column): Cell("old", [169], [169]) for column in ("lipdrift", "dtw", "hmm")}
    add_results(file, old)
    add_results(file, {(task, "lipdrift"): Cell("new", [160], [169])})
    accuracy.print_report(read_results(file))
    assert capsys.readouterr().out.splitlines()[4:7] == [
        "| grid-digits | 1 | 169 | 94.7 (90.2-97.2) ¹ | 100.0 | 100.0 |",
        "",
        "Measured at old by `python -m benchmarks.accuracy`; ¹ at new.",
    ]


def test_the_manual_shows_the_recorded_results(capsys):
    accuracy.print_report(read_results(accuracy.RESULTS))
    tables = find_tables(capsys.readouterr().out)
    assert tables
    assert all(table in PAGE.read_text(encoding="utf-8") for table in tables.values())
