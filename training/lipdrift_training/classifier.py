"""Diffusion networks as a scikit-learn classifier of any sequences. Needs the `sklearn` extra."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import finite
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift_training.datasets.series import without_padding
from lipdrift_training.takes import Take
from lipdrift_training.training import TrainingOptions, train

__all__ = ["DiffusionClassifier"]


class DiffusionClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One network for each class of evenly sampled sequences, which may differ in length.

    `X` is a list of (frames, channels) arrays, or one (sequences, frames, channels) array, in
    which NaN may pad the end of a sequence. A sequence of one channel may be flat, and the columns
    of data frames are matched by name. Labels may be of any one type that sorts, but no fractions.

    Args:
        model: `paced`, or `paper` for the network of Movellan, Mineiro and Williams.
        quick: Skip discriminative tuning, and the cross-validation that chooses the leak.
        hidden: The paper's model: hidden units.
        samples: The paper's model: hidden paths for each sequence.
        alpha: The paper's model: the precision of the prior.
        random_state: The seed, or a `RandomState` to draw one from; None draws from NumPy's own.
            The same data and seed give the same classifier.
        n_jobs: How many fits run at once; -1 for one on each core.

    Attributes:
        classes_: The sorted labels, in the order of `predict_proba`'s columns.
        bank_: The trained bank. Its words are the indices of `classes_`, as text.
    """

    def __init__(
        self,
        model: Literal["paced", "paper"] = "paced",
        *,
        quick: bool = False,
        hidden: int = TrainingOptions.hidden,
        samples: int = TrainingOptions.samples,
        alpha: float = TrainingOptions.alpha,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.quick = quick
        self.hidden = hidden
        self.samples = samples
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.no_validation = True  # sequences differ in length, so `n_features_in_` is not fixed
        return tags

    def fit(self, X: Iterable[ArrayLike], y: Iterable[Any]) -> Self:
        """Train on sequences and their labels."""
        recordings = _recordings(X)
        classes, indices = _classes(y)
        if len(indices) != len(recordings):
            raise LipdriftError(f"there are {len(recordings)} sequences but {len(indices)} labels")
        options = TrainingOptions(
            model=self.model,
            quick=self.quick,
            seed=_seed(self.random_state),
            jobs=1 if self.n_jobs is None else self.n_jobs,
            hidden=self.hidden,
            samples=self.samples,
            alpha=self.alpha,
        )
        # Giving a start says that all of a sequence counts, and none of it is rest to be cut off.
        takes = [Take(str(i), one, start=0.0) for i, one in zip(indices, recordings, strict=True)]
        self.bank_, self.classes_ = train(takes, options).bank, classes
        return self

    def predict_proba(self, X: Iterable[ArrayLike]) -> Floats:
        """(sequences, classes) the probability of each class, given that it is one of them."""
        check_is_fitted(self)
        rows = [self._probabilities(one) for one in _recordings(X, self.bank_.width)]
        return np.reshape(rows, (-1, len(self.classes_)))

    def predict(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        """The likeliest label of each sequence."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _probabilities(self, recording: Measurements) -> Floats:
        whole, count = (0.0, len(recording) / self.bank_.rate), len(self.classes_)
        options = StreamOptions(single=True, span=whole, max_alternatives=count)
        events = Recognizer(self.bank_, options).run(recording)
        (result,) = (event for event in events if isinstance(event, Result))
        chances = np.zeros(count)
        for alternative in result.alternatives:
            chances[int(alternative.word)] = alternative.confidence
        # All confidences are 0 for a sequence that is far from every class. The best one then wins.
        chances[int(result.alternatives[0].word)] += np.finfo(float).tiny
        return np.asarray(chances / chances.sum())


def _seed(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def _recordings(sequences: Iterable[ArrayLike], width: int | None = None) -> list[Measurements]:
    if issparse(sequences):
        raise LipdriftError("sparse input is not supported: convert it with `toarray()`")
    if hasattr(sequences, "__array__"):  # a data frame would give the names of its columns
        sequences = np.asarray(sequences)
    recordings = []
    for index, sequence in enumerate(sequences):
        values = _frames(f"sequence {index}", sequence, width)
        width = values.shape[1]
        columns = tuple(name for name in getattr(sequence, "columns", ()) if isinstance(name, str))
        named = len(set(columns)) == width
        recordings.append(
            replace(Measurements.from_matrix(values), columns=columns if named else ())
        )
    return recordings


def _frames(name: str, sequence: ArrayLike, width: int | None) -> Floats:
    """(frames, width) usable values."""
    with suppress(ValueError):  # `finite` says what is wrong with a ragged sequence
        sequence = np.asarray(sequence)
    if isinstance(sequence, np.ndarray):
        if sequence.dtype.kind == "c":
            raise LipdriftError(f"Complex data not supported, in {name}")
        if not sequence.ndim:
            raise LipdriftError(f"{name} is one number. Reshape your data to (sequences, frames)")
        sequence = sequence[:, None] if sequence.ndim == 1 else sequence
        if sequence.dtype.kind == "f" and sequence.ndim == 2 and not np.isnan(sequence).all():
            sequence = without_padding(sequence)
    values = finite(name, sequence, (None, width))
    if not values.size:
        raise LipdriftError(f"{name} is empty")
    if np.abs(values).max() > LARGEST_VALUE:
        raise LipdriftError(f"in {name}, {UNUSABLE_VALUE}")
    return values


def _classes(y: Iterable[Any] | None) -> tuple[NDArray[Any], list[int]]:
    """The sorted labels, and the index among them of each of `y`."""
    if y is None:
        raise LipdriftError("fit requires y to be passed, but the target y is None")
    labels = list(np.asarray(y) if hasattr(y, "__array__") else y)
    if labels and all(isinstance(one, list | np.ndarray) and len(one) == 1 for one in labels):
        labels = list(column_or_1d(labels, warn=True))
    if any(label != label for label in labels if not isinstance(label, np.ndarray)):
        raise LipdriftError("a label is missing (NaN); drop its sequence")
    if any(isinstance(one, float | np.floating) and not one.is_integer() for one in labels):
        raise LipdriftError("Unknown label type: continuous. Labels must name classes")
    try:
        index = {label: i for i, label in enumerate(sorted(set(labels)))}
    except TypeError as error:
        raise LipdriftError("give one label for each sequence, all of a type that sorts") from error
    plain = all(np.isscalar(label) for label in index)
    classes = np.array(list(index)) if plain else np.fromiter(index, object)
    return classes, [index[label] for label in labels]
