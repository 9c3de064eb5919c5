"""Section 9.3.3's recipe: train one network for each word, independently, by Monte Carlo EM."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from lipdrift.diffusion import Series
from lipdrift.diffusion.series import Steps, gather
from lipdrift.errors import LipdriftError
from lipdrift.models.paper import PaperNetworks, word_network
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import at_least
from lipdrift_training.diffusion.em import monte_carlo_em

_STEP = 1 / 30  # the paper's; keeping it at any frame rate keeps the meaning of alpha
_ITERATIONS = 20  # set by hand


def fit_paper_networks(
    takes: Sequence[Sequence[Floats]],
    rate: float,
    *,
    hidden: int = 4,
    samples: int = 20,
    alpha: float = 0.01,
    seed: int = 0,
) -> tuple[PaperNetworks, str]:
    """Train the networks, and say why training stopped.

    Args:
        takes: For each word, its (frames, width) feature matrices, in any units.
        rate: Their frames a second.
        hidden: The hidden units of each network.
        samples: The hidden paths for each take, in training and in scoring.
        alpha: The precision of the Gaussian prior on weights and biases (9.7).
    """
    at_least(0, hidden=hidden, seed=seed)
    at_least(1, words=len(takes))
    words = [[Series(take, _STEP) for take in word] for word in takes]
    for index, word in enumerate(words):
        if not any(len(take.times) > 1 for take in word):
            raise LipdriftError(f"word {index} has no take of two frames or more")
    origin, scale = _units(gather([take for word in words for take in word]))
    units = len(origin) + hidden
    start = word_network(len(origin), np.zeros((units, units)), np.zeros(units))
    # With no hidden unit nothing is missing, so one M-step is the exact answer.
    samples, iterations = (samples, _ITERATIONS) if hidden else (1, 1)

    # The words are trained in turn here, and as separate tasks on a Dask cluster.
    fits = Parallel(n_jobs=1)(
        delayed(monte_carlo_em)(
            start,
            [Series((take.values - origin) / scale, take.times) for take in word],
            rng,
            iterations=iterations,
            samples=samples,
            alpha=alpha,
        )
        for word, rng in zip(words, np.random.default_rng(seed).spawn(len(words)), strict=True)
    )
    networks = PaperNetworks(
        np.stack([fit.network.weights for fit in fits]),
        np.stack([fit.network.bias for fit in fits]),
        origin,
        scale,
        time_unit=1 / rate / _STEP,
        samples=samples,
        seed=seed,
    )
    if not hidden:
        return networks, "EM solved it exactly, since no unit is hidden"
    steps = sum(len(take.times) - 1 for word in words for take in word)
    rise = sum(fit.objective[-1] - fit.objective[-2] for fit in fits) / steps
    size = np.mean([fit.effective_size[-1] for fit in fits])
    return networks, (
        f"EM reached the limit of {iterations} iterations; the last changed the objective by "
        f"{rise:+.3f} a frame, with {size:.1f} of {samples} samples effective"
    )


def _units(takes: list[Series]) -> tuple[Floats, Floats]:
    """The origin and scale in which each channel's steps are those of sigma = 1."""
    steps = Steps.of(takes, takes[0].values.shape[1])
    scale = np.sqrt(np.mean(steps.change**2, axis=0) / _STEP)
    return steps.before.mean(axis=0), np.where(scale > 0, scale, 1.0)
