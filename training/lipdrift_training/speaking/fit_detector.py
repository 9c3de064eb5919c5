"""The speaking detector's recipe."""

from collections.abc import Sequence

import numpy as np

from lipdrift.numeric.arrays import Bools, Floats
from lipdrift_training import perceptrons
from lipdrift_training.speaking.labelled_video import Clip

# Labels change seldom, so hidden targets that follow them closely would teach the network to copy
# its last target. A high hidden precision keeps the targets near what a free run can reach.
_PRECISIONS = perceptrons.Precisions(hidden=1000.0, output=3.0)


def training_set(
    clips: Sequence[Clip], rng: np.random.Generator
) -> tuple[Floats, Bools, list[int]]:
    """The inputs, labels and lengths of the clips, and of generated variations on them."""
    shown = [clip.cropped(rng) for clip in clips]
    shown += [clip.cropped(rng).varied(rng) for clip in clips]
    shown += [clip.command(rng).varied(rng) for clip in clips[::3]]
    shown += [clip.rest(4.0).varied(rng) for clip in clips[1::6]]
    inputs, labels = zip(*(clip.examples() for clip in shown), strict=True)
    return np.vstack(inputs), np.concatenate(labels), [len(rows) for rows in inputs]


def train_detector(
    clips: Sequence[Clip],
    rng: np.random.Generator,
    *,
    hidden: int = 12,
    iterations: int = 150,
) -> perceptrons.Fit:
    """A recurrent network whose output is near 1 during speech and near 0 at rest."""
    inputs, labels, lengths = training_set(clips, rng)
    # The feedforward algorithm is true EM and reaches a much lower error. Feedback then refines it.
    feedforward = perceptrons.fit(inputs, labels, rng, hidden=hidden, iterations=iterations)
    return perceptrons.fit(
        inputs,
        labels,
        rng,
        start=feedforward.network,
        recurrent=True,
        lengths=lengths,
        iterations=iterations,
        precisions=_PRECISIONS,
    )
