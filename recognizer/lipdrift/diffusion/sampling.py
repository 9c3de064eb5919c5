"""Stochastic teacher forcing (section 5).

The likelihood of an observed path is an integral over hidden paths (3.8). To estimate it, clamp
the observable units to the data, let the hidden units run several times, and weigh each run by
how well it explains the data. The mean weight is an unbiased estimate of the likelihood, and the
normalised weights stand in for the posterior.

On a long path one run soon has nearly all the weight. Resampling, which the paper does not use,
replaces runs of low weight by copies of those of high weight. The estimate stays unbiased.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lipdrift.diffusion.kernels import Draws, HiddenUnits, Particles, Trail, force_paths, trace_back
from lipdrift.diffusion.likelihood import Gradient, Statistics, girsanov, precision
from lipdrift.diffusion.network import Network
from lipdrift.diffusion.series import Series, Steps
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import LARGEST, at_least


@dataclass(frozen=True, eq=False)
class HiddenSample:
    """Weighted hidden paths for some observed paths.

    Attributes:
        network: The network whose posterior the weights describe.
        steps: The observed paths.
        before: (steps, samples, hidden) the hidden states where each step begins.
        after: (steps, samples, hidden) and where it ends.
        log_weights: (paths, samples) log p(h | x_o) of 5.6, normalised for each path.
        log_likelihood: (paths,) the log of the estimate 5.3, relative to the reference measure.
        effective_size: (steps,) the effective sample size at each step of the draw.
    """

    network: Network
    steps: Steps
    before: Floats
    after: Floats
    log_weights: Floats
    log_likelihood: Floats
    effective_size: Floats

    def statistics(self) -> Statistics:
        """The weighted statistics of 7.16 and 7.17, added over the observed paths."""
        network, steps = self.network, self.steps
        seen, units = network.observable, network.units
        weights = np.exp(self.log_weights)[steps.owner]
        outputs = network.activation.of(slice(seen, None))(self.before)
        terms = np.concatenate([outputs, self.before, self.after - self.before], axis=2)
        mean = weights[:, None] @ terms
        mean_outputs, mean_before, mean_change = np.split(mean[:, 0], 3, axis=1)
        statistics = Statistics.of(
            np.hstack([network.activation.of(slice(seen))(steps.before), mean_outputs]),
            np.hstack([steps.before, mean_before]),
            np.hstack([steps.change, mean_change]),
            steps.duration,
        )
        # A mean product is the product of the means plus a covariance among hidden units.
        terms -= mean
        terms[..., network.hidden : 2 * network.hidden] *= -1
        terms[..., 2 * network.hidden :] /= steps.duration[:, None, None]
        terms *= np.sqrt(weights * steps.duration[:, None])[..., None]
        flat = terms.reshape(weights.size, 3 * network.hidden)
        rows = np.add.outer([0, units + 1, 2 * units + 1], np.arange(seen, units)).ravel()
        statistics.moments[np.ix_(rows, rows)] += flat.T @ flat
        return statistics

    def gradient(self) -> Gradient:
        """The gradient 5.5 of the summed `log_likelihood`, with the hidden paths held fixed."""
        return self.statistics().gradient(self.network)

    def reweighted(self, network: Network) -> Self:
        """The same hidden paths as a sample for another network (5.4)."""
        _check_comparable(network, self.network)
        log_weights = self.log_weights + self._complete(network) - self._complete(self.network)
        rise = np.logaddexp.reduce(log_weights, axis=1)
        return replace(
            self,
            network=network,
            log_weights=log_weights - rise[:, None],
            log_likelihood=self.log_likelihood + rise,
        )

    def _complete(self, network: Network) -> Floats:
        """(paths, samples) log L(x_o, h)."""
        steps = self.steps

        def joined(observed: Floats, hidden: Floats) -> Floats:
            return np.dstack([np.repeat(observed[:, None], hidden.shape[1], axis=1), hidden])

        drift = network.drift(joined(steps.before, self.before))
        change = joined(steps.change, self.after - self.before)
        terms = girsanov(drift, change, steps.duration[:, None], precision(network))
        return steps.sum_by_path(terms)


def sample_hidden(
    network: Network,
    series: Series | Sequence[Series] | Steps,
    rng: np.random.Generator,
    *,
    samples: int = 100,
    proposal: Network | None = None,
    resample_below: float = 0.0,
) -> HiddenSample:
    """Draw and weigh hidden paths for each observed path.

    Args:
        samples: m, the number of hidden paths for each observed one.
        proposal: The network that draws them (lambda_s of 5.8), if not `network` itself.
            `network.reference()` draws from the reference measure.
        resample_below: Resample whenever the effective sample size falls under this share of
            `samples`. 0, as in the paper, is never.
    """
    steps = series if isinstance(series, Steps) else Steps.of(series, network.observable)
    particles = start_particles(network, steps.paths, samples, rng)
    initial = particles.states.copy()
    draws = Draws.create(len(steps), particles, rng, resample_below)
    trail = force(network, steps, particles, draws, proposal)
    before, after = np.empty_like(trail.states), np.empty_like(trail.states)
    trace_back(trail, initial, steps.bounds, before, after)
    return HiddenSample(
        network,
        steps,
        before,
        after,
        particles.log_weights,
        particles.log_likelihood,
        trail.effective_size,
    )


def start_particles(
    network: Network, paths: int, samples: int, rng: np.random.Generator
) -> Particles:
    """Equally weighted samples of nu_h."""
    at_least(1, samples=samples)
    log_weights = np.full((paths, samples), -np.log(samples))
    return Particles(network.draw_initial((paths, samples), rng), log_weights, np.zeros(paths))


def force(
    network: Network,
    steps: Steps,
    particles: Particles,
    draws: Draws,
    proposal: Network | None = None,
) -> Trail:
    """Teacher forcing: run `particles` along `steps`, in place, and return their trail.

    `kernels` explains the quadratic whose `base`, `slope` and `gram` are computed here.
    """
    seen, weight = network.observable, precision(network)[: network.observable]
    shape = draws.noise.shape
    trail = Trail(
        np.empty(shape), np.empty(shape[:2]), np.empty(shape[:2], np.int64), np.empty(len(steps))
    )
    with np.errstate(over="ignore", invalid="ignore"):
        known, drive = _clamped_drift(network, steps)
        readout = network.weights[seen:, :seen] * network.gain[:seen]
        gram = (readout * weight) @ readout.T
        slope = (steps.change - known * steps.duration[:, None]) @ (readout * weight).T
        base = girsanov(known, steps.change, steps.duration, weight)
        particles.log_likelihood[:] += steps.sum_by_path(base)
    units, target = _hidden_units(network), None
    if proposal is not None:
        _check_comparable(network, proposal)
        target = (units, drive)
        units, drive = _hidden_units(proposal), _clamped_drift(proposal, steps)[1]
    force_paths(
        units, drive, target, gram, slope, steps.duration, steps.bounds, draws, particles, trail
    )
    if not (
        np.isfinite(particles.log_likelihood).all() and (np.abs(particles.states) < LARGEST).all()
    ):
        raise LipdriftError(
            "the hidden dynamics diverge: the network is unstable, "
            "or the time steps are too long for its gain and leak"
        )
    return trail


def _clamped_drift(network: Network, steps: Steps) -> tuple[Floats, Floats]:
    """What the observations alone contribute to the observable and to the hidden drift."""
    seen = network.observable
    outputs = network.activation.of(slice(seen))(steps.before)
    drift = outputs @ network.weights[:seen] + network.bias
    drift[:, :seen] -= network.leak[:seen] * steps.before
    drift *= network.gain
    return drift[:, :seen], drift[:, seen:].copy()


def _hidden_units(network: Network) -> HiddenUnits:
    hidden = slice(network.observable, None)
    phi = network.activation.of(hidden)
    return HiddenUnits(
        network.weights[hidden, hidden] * network.gain[hidden],
        network.leak[hidden] * network.gain[hidden],
        network.dispersion[hidden],
        np.asarray(phi.steepness),
        np.asarray(phi.centre),
        phi.offset,
        phi.height,
        phi.linear,
    )


def _check_comparable(network: Network, other: Network) -> None:
    """Two networks can share hidden paths only if they have the same reference measure."""

    def fixed(of: Network) -> list[object]:
        phi = of.activation
        arrays = [of.dispersion[of.observable :], of.initial_mean, of.initial_spread]
        arrays += [np.asarray(phi.steepness), np.asarray(phi.centre)]
        return [phi.offset, phi.height, phi.linear, *(array.tolist() for array in arrays)]

    if fixed(network) != fixed(other):
        raise LipdriftError(
            "the two networks must have the same units, activation, hidden dispersion "
            "and initial hidden state"
        )
