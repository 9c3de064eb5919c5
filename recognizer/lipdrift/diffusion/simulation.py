"""Running a network free, by the Euler-Maruyama scheme of equation 2.8."""

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.diffusion.network import Network
from lipdrift.diffusion.series import rising
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import LARGEST, at_least, finite


def simulate(
    network: Network, first: ArrayLike, times: ArrayLike, rng: np.random.Generator, runs: int = 1
) -> Floats:
    """(runs, times, units) paths whose observable units start at `first` (observable,)."""
    at_least(1, runs=runs)
    start = finite("the first observation", np.atleast_1d(first), (network.observable,))
    states = np.hstack([np.tile(start, (runs, 1)), network.draw_initial((runs,), rng)])
    return run_from(network, states, rising(times), rng)


def run_from(network: Network, states: Floats, times: Floats, rng: np.random.Generator) -> Floats:
    """(runs, times, units) paths that are in `states` (runs, units) at the first time."""
    paths = np.empty((len(states), len(times), network.units))
    paths[:, 0] = states
    for frame, duration in enumerate(np.diff(times), 1):
        noise = network.dispersion * np.sqrt(duration) * rng.standard_normal(states.shape)
        states = states + network.drift(states) * duration + noise
        if not np.abs(states).max() < LARGEST:
            raise LipdriftError(
                f"the dynamics diverge by time {times[frame]:g}: "
                "the network is unstable, or the time steps are too long for its gain and leak"
            )
        paths[:, frame] = states
    return paths
