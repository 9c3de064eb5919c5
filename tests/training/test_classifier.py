import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from lipdrift import LipdriftError
from lipdrift_training.classifier import DiffusionClassifier


def waves(classes=3, each=6, seed=0):
    """Generated sequences of uneven length, and the class of each."""
    rng, labels = np.random.default_rng(seed), np.tile(np.arange(classes), each)
    shapes = [
        np.sin((2 + label) * np.linspace(0, 1, rng.integers(15, 25))[:, None] * [1, -2] + label)
        for label in labels
    ]
    return [shape + rng.normal(0, 0.03, shape.shape) for shape in shapes], labels


@pytest.fixture(scope="module")
def fitted():
    return DiffusionClassifier().fit(*waves())


def test_cross_validation_finds_the_classes_and_not_shuffled_labels():
    X, y = waves(each=10)
    classifier = DiffusionClassifier(quick=True)
    assert is_classifier(classifier)
    assert cross_val_score(classifier, X, y, cv=3).mean() > 0.9
    shuffled = np.random.default_rng(0).permutation(y)
    assert cross_val_score(classifier, X, shuffled, cv=3).mean() < 0.6


def test_scikit_learns_own_checks_pass():
    check_estimator(DiffusionClassifier(quick=True), on_skip=None)


def test_a_grid_search_reaches_both_models():
    X, y = waves()
    search = GridSearchCV(
        DiffusionClassifier(quick=True, hidden=1, samples=3),
        {"model": ["paper", "paced"]},
        scoring="neg_log_loss",
        cv=2,
        error_score="raise",
    ).fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.best_estimator_.bank_.model == search.best_params_["model"]
    assert search.best_estimator_.score(*waves(seed=1)) > 0.9


def test_a_clone_is_unfitted_and_learns_the_same():
    original = DiffusionClassifier(quick=True).fit(*waves())
    copy = clone(original)
    with pytest.raises(NotFittedError):
        copy.predict(waves()[0])
    assert copy.fit(*waves()).bank_.fingerprint == original.bank_.fingerprint


def test_probabilities_sum_to_one_even_for_a_sequence_of_no_class(fitted):
    X, y = waves(seed=1)
    chances = fitted.predict_proba([*X, 1e9 * X[0], X[0][:1]])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (chances[np.arange(len(y)), y] > 0.5).all()
    assert fitted.predict_proba([]).shape == (0, 3)


def test_columns_follow_the_classes_when_there_are_more_than_ten():
    X, y = waves(classes=12, each=3)
    classifier = DiffusionClassifier(quick=True).fit(X, y)
    assert np.mean(classifier.predict_proba(X).argmax(axis=1) == y) > 0.8


@pytest.mark.parametrize(
    "labels",
    [["_background", "", " "], [10, -1, 2], [True, False], [1.0, 2.0], [(1, "b"), (1, "a")], ["x"]],
)
def test_labels_come_back_as_they_were_given(labels):
    X, indices = waves(len(labels), each=2)
    y = [labels[index] for index in indices]
    classifier = DiffusionClassifier(quick=True).fit(X, y)
    assert classifier.classes_.tolist() == sorted(labels)
    assert classifier.predict(X).tolist() == y


def test_a_seed_may_be_a_random_state_or_none():
    def fingerprint(state):
        classifier = DiffusionClassifier("paper", quick=True, hidden=1, random_state=state)
        return classifier.set_params(samples=2).fit(*waves(2, each=1)).bank_.fingerprint

    assert fingerprint(np.random.RandomState(1)) == fingerprint(np.random.RandomState(1))
    assert fingerprint(None) != fingerprint(None)


def test_a_column_of_labels_is_flattened_with_a_warning():
    X, y = waves()
    with pytest.warns(DataConversionWarning):
        classifier = DiffusionClassifier(quick=True).fit(X, y[:, None])
    assert classifier.predict(X).tolist() == y.tolist()


def test_an_array_padded_with_nan_is_the_same_as_its_sequences(fitted):
    X, _ = waves(seed=1)
    padded = [np.pad(one, [(0, 30 - len(one)), (0, 0)], constant_values=np.nan) for one in X]
    np.testing.assert_array_equal(fitted.predict_proba(np.array(padded)), fitted.predict_proba(X))
    assert get_tags(fitted).input_tags.three_d_array


def test_one_array_of_flat_sequences_is_one_channel():
    X, y = waves()
    flat = np.array([sequence[:15, 1] for sequence in X])
    classifier = DiffusionClassifier(quick=True).fit(flat, y)
    upright = clone(classifier).fit(list(flat[:, :, None]), y)
    np.testing.assert_array_equal(classifier.predict_proba(flat), upright.predict_proba(flat))


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([np.ones((5, 2)), np.ones((5, 3))], [0, 1], "sequence 1 must have the shape"),
        ([np.ones((5, 2)), np.full((5, 2), np.nan)], [0, 1], "missing.* in sequence 1"),
        ([np.full((5, 2), 1e50)], [0], "in sequence 0, a value"),
        ([np.ones((0, 2))], [0], "sequence 0 is empty"),
        ([np.ones((5, 2))], [0, 1], "1 sequences but 2 labels"),
        ([np.ones((5, 2))] * 2, [0, "a"], "a type that sorts"),
        ([np.ones((5, 2))] * 2, np.eye(2), "one label for each"),
        ([np.ones((5, 2))] * 2, [0, np.nan], "a label is missing"),
        ([np.ones((5, 2))] * 2, [0.5, 2.5], "Unknown label type: continuous"),
        ([np.ones((5, 2))] * 2, None, "requires y"),
        ([[1, np.nan, 3]], [0], "missing.* in sequence 0"),
        ([], [], "no takes"),
    ],
)
def test_bad_training_data_names_the_cause(X, y, cause):
    with pytest.raises(LipdriftError, match=cause):
        DiffusionClassifier().fit(X, y)


def test_a_sequence_of_another_width_is_refused(fitted):
    with pytest.raises(LipdriftError, match=r"sequence 0 must have the shape \(any, 2\)"):
        fitted.predict([np.ones((5, 3))])


def test_the_package_does_not_need_scikit_learn():
    script = "import sys; sys.modules['sklearn'] = None; import lipdrift_training"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
