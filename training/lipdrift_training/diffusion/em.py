"""The stochastic EM algorithm (section 6, and the summary that ends section 7)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lipdrift.diffusion import Network, Series, sample_hidden
from lipdrift.diffusion.likelihood import log_reference_density
from lipdrift.diffusion.series import Steps
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import at_least
from lipdrift_training.diffusion.updates import Parameter, maximise, penalty


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained network, and how training went.

    Attributes:
        network: The network after the last iteration.
        objective: (iterations + 1,) the estimated absolute log-likelihood less the penalty (9.7),
            at the start and after each iteration.
        effective_size: (iterations + 1,) the mean effective sample size behind each estimate.
    """

    network: Network
    objective: Floats
    effective_size: Floats


def monte_carlo_em(
    network: Network,
    series: Series | Sequence[Series],
    rng: np.random.Generator,
    *,
    learn: Collection[Parameter] = ("weights", "bias"),
    iterations: int = 60,
    samples: int = 100,
    alpha: float = 0.0,
    resample_below: float = 0.0,
    redraw: bool = True,
    jointly: bool = True,
) -> Fit:
    """Train `network` on independent series.

    Args:
        learn: The parameters to change. Gain, leak and weights are redundant together.
        samples: m, the hidden paths that are drawn for each series.
        alpha: The precision of the Gaussian prior on the learned drift parameters.
        resample_below: As for `sample_hidden`.
        redraw: Draw fresh hidden paths for each iteration, as the paper's experiments do.
            If not, the first are reweighted, and the objective can never fall (6.4).
        jointly: As for `maximise`.
    """
    at_least(0, iterations=iterations)
    steps = Steps.of(series, network.observable)
    objective, sizes = [], []
    for iteration in range(iterations + 1):
        if redraw or not iteration:
            sample = sample_hidden(
                network, steps, rng, samples=samples, resample_below=resample_below
            )
            sizes.append(sample.effective_size.mean() if len(steps) else samples)
        else:
            sample = sample.reweighted(network)
            sizes.append(np.mean(1 / np.exp(2 * sample.log_weights).sum(axis=1)))
        absolute = sample.log_likelihood + log_reference_density(network, steps)
        objective.append(absolute.sum() - penalty(network, learn, alpha))
        if iteration < iterations:
            network = maximise(network, sample.statistics(), learn, alpha=alpha, jointly=jointly)
    return Fit(network, np.array(objective), np.array(sizes))
