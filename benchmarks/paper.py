"""The paper's lipreader as a baseline: section 9.3.3's networks, on features that it is given."""

from collections.abc import Sequence

import numpy as np

from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.diffusion.paper_recipe import fit_paper_networks


def recognise(
    train: Sequence[Floats],
    labels: Ints,
    test: Sequence[Floats],
    *,
    hidden: int,
    alpha: float,
    deltas: bool,
) -> Floats:
    """(test takes, words) the score of each word's network. The rate only names the time unit."""
    kept = slice(None if deltas else train[0].shape[1] // 2)
    words = np.unique(labels)
    by_word = [[train[i][:, kept] for i in np.flatnonzero(labels == word)] for word in words]
    networks, _ = fit_paper_networks(by_word, DEFAULT_FPS, hidden=hidden, alpha=alpha)
    return np.array([networks.score(take[:, kept], DEFAULT_FPS) for take in test])
