"""Fitting a network to time series in any units, with defaults for every setting."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.diffusion import Activation, Network, Series, score
from lipdrift.diffusion.inference import RESAMPLE_BELOW
from lipdrift.diffusion.series import Steps, gather
from lipdrift.errors import LipdriftError
from lipdrift.numeric.checks import at_least
from lipdrift_training.diffusion.em import Fit, monte_carlo_em
from lipdrift_training.diffusion.updates import Parameter

_LONGEST_STEP = 0.5  # in the network's time; Euler steps with leak 1 are unstable beyond 2


def fit(
    series: Series | Sequence[Series],
    rng: np.random.Generator,
    *,
    hidden: int = 1,
    linear: bool = False,
    dispersion: ArrayLike | None = None,
    restarts: int = 3,
    iterations: int = 60,
    samples: int = 100,
    alpha: float = 0.1,
) -> Fit:
    """Train from several random starts, and keep the network that scores best.

    Training sees standardised channels and a clock on which they move at about unit speed. The
    network and the objective are returned in the data's own units.

    Args:
        hidden: The number of hidden units.
        linear: Use the linear activation instead of tanh.
        dispersion: sigma of every channel or of each, in the data's units. None learns it.
        restarts: The number of starts.
        samples: The hidden paths that are drawn for each series in each iteration.
        alpha: The precision of the Gaussian prior on the standardised parameters.
    """
    at_least(1, restarts=restarts)
    at_least(0, hidden=hidden)
    paths = gather(series)
    values = np.concatenate([path.values for path in paths])
    channels = values.shape[1]
    steps = Steps.of(paths, channels)
    if not len(steps):
        raise LipdriftError("there is nothing to learn from: a series needs at least two frames")
    if (still := ~steps.change.any(axis=0)).any():
        raise LipdriftError(f"channel {still.argmax()} never changes: drop it")
    origin, scale = values.mean(axis=0), values.std(axis=0)
    typical_move = np.sqrt(np.mean((steps.change / scale) ** 2))
    time_unit = max(steps.duration.mean() / typical_move, steps.duration.max() / _LONGEST_STEP)
    standard = [
        Series((path.values - origin) / scale, (path.times - path.times[0]) / time_unit)
        for path in paths
    ]

    # With a linear activation, a unit's weight to itself already acts as its leak.
    learn: list[Parameter] = ["weights", "bias"] if linear else ["weights", "bias", "leak"]
    if dispersion is None:
        learn.append("dispersion")
        noise = np.sqrt(np.mean(steps.change**2 / steps.duration[:, None], axis=0))
    else:
        noise = Network.create(channels, dispersion=dispersion).dispersion
    units = channels + hidden
    fits = []
    for _ in range(restarts if hidden else 1):
        start = Network.create(
            channels,
            hidden,
            weights=rng.normal(0, 0.5 / np.sqrt(units), (units, units)),
            dispersion=np.append(noise / scale * np.sqrt(time_unit), np.full(hidden, 0.5)),
            initial_spread=1.0,
            activation=Activation(linear=True) if linear else Activation(steepness=2.0),
        )
        fits.append(
            monte_carlo_em(
                start,
                standard,
                rng,
                learn=learn,
                iterations=iterations,
                samples=samples if hidden else 1,
                alpha=alpha,
                resample_below=RESAMPLE_BELOW,
            )
        )
    best = max(fits, key=lambda f: score(f.network, standard, rng, samples=samples).log_likelihood)
    return replace(
        best,
        network=best.network.rescaled(origin, scale, time_unit),
        objective=best.objective - len(steps) * np.log(scale).sum(),
    )
