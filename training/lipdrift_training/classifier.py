"""Diffusion networks as a scikit-learn classifier of any sequences. Needs the `sklearn` extra."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lipdrift.arrays import Floats
from lipdrift.checks import finite
from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE
from lipdrift.measurements import Measurements
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift_training.takes import Take
from lipdrift_training.training import TrainingOptions, train

__all__ = ["DiffusionClassifier"]


class DiffusionClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One network for each class of evenly sampled sequences, which may differ in length.

    `X` is a list of (frames, channels) arrays, or one (sequences, frames, channels) array. A
    sequence of one channel may be flat. Labels may be of any one type that sorts.

    Args:
        model: `paced`, or `paper` for the network of Movellan, Mineiro and Williams.
        quick: Skip discriminative tuning, and the cross-validation that chooses the leak and
            calibrates the probabilities.
        hidden: The paper's model: hidden units.
        samples: The paper's model: hidden paths for each sequence.
        alpha: The paper's model: the precision of the prior.
        random_state: The seed. The same data and seed give the same classifier.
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
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.quick = quick
        self.hidden = hidden
        self.samples = samples
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[ArrayLike], y: Iterable[Any]) -> Self:
        """Train on sequences and their labels."""
        recordings = _recordings(X)
        classes, indices = _classes(y)
        if len(indices) != len(recordings):
            raise LipdriftError(f"there are {len(recordings)} sequences but {len(indices)} labels")
        options = TrainingOptions(
            model=self.model,
            quick=self.quick,
            seed=int(self.random_state or 0),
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
        # Confidences leave room for no class at all, and for a wild sequence that may be all of it.
        chances[int(result.alternatives[0].word)] += np.finfo(float).tiny
        return np.asarray(chances / chances.sum())


def _recordings(sequences: Iterable[ArrayLike], width: int | None = None) -> list[Measurements]:
    recordings = []
    for index, sequence in enumerate(sequences):
        name = f"sequence {index}"
        values = finite(name, sequence)
        values = finite(name, values[:, None] if values.ndim == 1 else values, (None, width))
        if not values.size:
            raise LipdriftError(f"{name} is empty")
        if np.abs(values).max() > LARGEST_VALUE:
            raise LipdriftError(f"in {name}, {UNUSABLE_VALUE}")
        width = values.shape[1]
        recordings.append(Measurements.from_matrix(values))
    return recordings


def _classes(y: Iterable[Any]) -> tuple[NDArray[Any], list[int]]:
    """The sorted labels, and the index among them of each of `y`."""
    labels = list(y)
    if any(label != label for label in labels if not isinstance(label, np.ndarray)):
        raise LipdriftError("a label is missing (NaN); drop its sequence")
    try:
        index = {label: i for i, label in enumerate(sorted(set(labels)))}
    except TypeError as error:
        raise LipdriftError("give one label for each sequence, all of a type that sorts") from error
    plain = all(np.isscalar(label) for label in index)
    classes = np.array(list(index)) if plain else np.fromiter(index, object)
    return classes, [index[label] for label in labels]
