"""Scoring a series, filtering its hidden state and forecasting it, with a particle filter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.diffusion.kernels import Draws, Particles, Trail
from lipdrift.diffusion.likelihood import log_reference_density
from lipdrift.diffusion.network import Network
from lipdrift.diffusion.sampling import force, start_particles
from lipdrift.diffusion.series import Series, Steps, blocks_of_steps, gather, rising
from lipdrift.diffusion.simulation import run_from
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import at_least

RESAMPLE_BELOW = 0.5  # the usual rule for particle filters: resample under half the samples


@dataclass(frozen=True)
class Score:
    """An estimate of log p(every frame after the first | the first), in the data's own units.

    Attributes:
        log_likelihood: An ordinary log density, so it compares with any other model's.
        error: Its Monte Carlo standard error. Above about 1, the estimate is also biased low.
        effective_size: The mean effective sample size of a step.
    """

    log_likelihood: float
    error: float
    effective_size: float


@dataclass(frozen=True, eq=False)
class Filtered:
    """p(hidden state at a frame | the observations up to that frame).

    Attributes:
        mean: (frames, hidden).
        deviation: (frames, hidden) the standard deviation.
        effective_size: (frames,) the effective sample size before any resampling.
    """

    mean: Floats
    deviation: Floats
    effective_size: Floats


@dataclass(frozen=True, eq=False)
class Forecast:
    """p(future observations | the series).

    Attributes:
        times: (times,).
        paths: (samples, times, observable) equally likely futures.
    """

    times: Floats
    paths: Floats

    @property
    def mean(self) -> Floats:
        """(times, observable)."""
        return np.asarray(self.paths.mean(axis=0))

    def interval(self, level: float = 0.9) -> tuple[Floats, Floats]:
        """The (times, observable) bounds that hold the central `level` of the futures."""
        if not 0 < level < 1:
            raise LipdriftError(f"level must be between 0 and 1, not {level}")
        lower, upper = np.quantile(self.paths, [(1 - level) / 2, (1 + level) / 2], axis=0)
        return lower, upper


def score(
    network: Network,
    series: Series | Sequence[Series],
    rng: np.random.Generator,
    *,
    samples: int = 500,
    repeats: int = 8,
    resample_below: float = RESAMPLE_BELOW,
) -> Score:
    """The log-likelihood of independent series, from `repeats` runs of `samples` each."""
    at_least(2, repeats=repeats)
    total, variance, sizes = 0.0, 0.0, []
    for path in gather(series, network.observable):
        runs = np.empty(repeats)
        for run in range(repeats):
            particles = start_particles(network, 1, samples, rng)
            trails = _follow(network, path, particles, rng, resample_below)
            sizes += [trail.effective_size for trail in trails]
            runs[run] = particles.log_likelihood[0]
        total += log_reference_density(network, Steps.of(path, network.observable))[0]
        total += _log_mean_exp(runs)
        jackknife = [_log_mean_exp(np.delete(runs, run)) for run in range(repeats)]
        variance += (repeats - 1) * float(np.var(jackknife))
    size = np.concatenate(sizes).mean() if sizes else samples
    return Score(float(total), variance**0.5, float(size))


def filter(
    network: Network,
    series: Series,
    rng: np.random.Generator,
    *,
    samples: int = 1000,
    resample_below: float = RESAMPLE_BELOW,
) -> Filtered:
    """Estimate the hidden state at each frame, from that frame and earlier ones."""
    particles = start_particles(network, 1, samples, rng)
    means, deviations = [network.initial_mean[None]], [network.initial_spread[None]]
    sizes: list[Floats] = [np.array([float(samples)])]
    for trail in _follow(network, series, particles, rng, resample_below):
        weights = np.exp(trail.log_weights)[:, None]
        mean = weights @ trail.states
        means.append(mean[:, 0])
        deviations.append(np.sqrt(weights @ (trail.states - mean) ** 2)[:, 0])
        sizes.append(trail.effective_size)
    return Filtered(np.concatenate(means), np.concatenate(deviations), np.concatenate(sizes))


def forecast(
    network: Network,
    series: Series,
    times: ArrayLike,
    rng: np.random.Generator,
    *,
    samples: int = 1000,
) -> Forecast:
    """Filter to the end of `series`, then run free through the later `times`.

    Each interval is one Euler step, so space `times` as the training data were spaced.
    """
    particles = start_particles(network, 1, samples, rng)
    for _ in _follow(network, series, particles, rng, RESAMPLE_BELOW):
        pass
    future = rising(times)
    if future[0] <= series.times[-1]:
        raise LipdriftError(f"a forecast's times must follow the last one, {series.times[-1]:g}")
    hidden = rng.choice(particles.states[0], samples, p=np.exp(particles.log_weights[0]))
    states = np.hstack([np.tile(series.values[-1], (samples, 1)), hidden])
    paths = run_from(network, states, np.append(series.times[-1], future), rng)
    return Forecast(future, paths[:, 1:, : network.observable])


def _follow(
    network: Network,
    series: Series,
    particles: Particles,
    rng: np.random.Generator,
    resample_below: float,
) -> Iterator[Trail]:
    """Run the particles along a series, in place, and yield their trail block by block."""
    if not isinstance(series, Series):
        raise LipdriftError("expected one Series(values, times)")
    gather(series, network.observable)  # checks the number of channels
    for steps in blocks_of_steps(series):
        draws = Draws.create(len(steps), particles, rng, resample_below)
        yield force(network, steps, particles, draws)


def _log_mean_exp(values: Floats) -> float:
    return float(np.logaddexp.reduce(values) - np.log(len(values)))
