"""Compiled teacher forcing (5.8 to 5.10, 9.3).

With the observable units clamped, a step's term of 5.10 is a quadratic in the hidden outputs f:

    base + slope . f - duration f' gram f / 2.

Only `base` and `slope` involve the observations, and all samples share them. So a sample costs
hidden^2 operations a step, however many units are observable.
"""

import math
from typing import NamedTuple

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel


class HiddenUnits(NamedTuple):
    """A network's hidden units, whose drift is drive - decay h + phi(h) coupling."""

    coupling: Floats  # (hidden, hidden)
    decay: Floats  # (hidden,), like the next three
    dispersion: Floats
    steepness: Floats
    centre: Floats
    offset: float
    height: float
    linear: bool


class Particles(NamedTuple):
    """The weighted hidden states of each observed path. Kernels update it."""

    states: Floats  # (paths, samples, hidden)
    log_weights: Floats  # (paths, samples), normalised
    log_likelihood: Floats  # (paths,)


class Draws(NamedTuple):
    """The randomness of some steps, and when to use it for resampling."""

    noise: Floats  # (steps, samples, hidden) standard normal
    offsets: Floats  # (steps,) uniform on [0, 1)
    resample_below: float  # a share of the samples

    @classmethod
    def create(
        cls, steps: int, particles: Particles, rng: np.random.Generator, resample_below: float
    ) -> "Draws":
        """The random numbers that `particles` need for this many steps."""
        if not 0 <= resample_below <= 1:
            raise LipdriftError(f"resample_below must be from 0 to 1, not {resample_below}")
        noise = rng.standard_normal((steps, *particles.states.shape[1:]))
        return cls(noise, rng.random(steps), float(resample_below))


class Trail(NamedTuple):
    """A record of the samples at each step."""

    states: Floats  # (steps, samples, hidden) after the step
    log_weights: Floats  # (steps, samples) after the step
    parents: Ints  # (steps, samples) the sample that each one continues
    effective_size: Floats  # (steps,) before any resampling


@kernel
def _weigh(
    units: HiddenUnits,
    gram: Floats,
    slope: Floats,
    duration: float,
    states: Floats,
    outputs: Floats,
    log_weights: Floats,
) -> None:
    """Fill `outputs` with phi(states), and add the step's quadratic to `log_weights`."""
    samples, hidden = states.shape
    for s in range(samples):
        for i in range(hidden):
            v = units.steepness[i] * (states[s, i] - units.centre[i])
            outputs[s, i] = v if units.linear else units.offset + units.height / (1 + math.exp(-v))
    for i in range(hidden):
        for s in range(samples):
            log_weights[s] += slope[i] * outputs[s, i]
        for j in range(hidden):
            factor = duration * gram[i, j] / 2
            for s in range(samples):
                log_weights[s] -= factor * outputs[s, i] * outputs[s, j]


@kernel
def _normalise(log_weights: Floats, weights: Floats) -> float:
    """Normalise `log_weights`, fill `weights` from them, and return the log of their old sum."""
    top = -np.inf
    for value in log_weights:
        top = max(top, value)
    total = 0.0
    for s in range(len(weights)):
        weights[s] = math.exp(log_weights[s] - top)
        total += weights[s]
    log_total = top + math.log(total)
    for s in range(len(weights)):
        weights[s] /= total
        log_weights[s] -= log_total
    return log_total


@kernel
def _choose_parents(
    weights: Floats, offset: float, resample_below: float, log_weights: Floats, parents: Ints
) -> float:
    """Resample systematically if the effective sample size is low, and return that size."""
    samples = len(weights)
    squares = 0.0
    for s in range(samples):
        squares += weights[s] ** 2
        parents[s] = s
    if 1 / squares < resample_below * samples:
        parent, reach = 0, weights[0]
        for s in range(samples):
            while reach <= (s + offset) / samples and parent < samples - 1:
                parent += 1
                reach += weights[parent]
            parents[s] = parent
        log_weights[:] = -math.log(samples)
    return 1 / squares


@kernel
def _drift(
    units: HiddenUnits, drive: Floats, states: Floats, outputs: Floats, drift: Floats
) -> None:
    """Fill the (samples, hidden) `drift`, by equation 1.2."""
    samples, hidden = states.shape
    for j in range(hidden):
        for s in range(samples):
            drift[s, j] = drive[j] - units.decay[j] * states[s, j]
        for i in range(hidden):
            for s in range(samples):
                drift[s, j] += outputs[s, i] * units.coupling[i, j]


@kernel
def _move(
    dispersion: Floats, drift: Floats, duration: float, noise: Floats, parents: Ints, states: Floats
) -> None:
    """Take the step 9.3, each sample from its parent's state. `drift` is overwritten."""
    samples, hidden = states.shape
    root = math.sqrt(duration)
    for s in range(samples):
        for j in range(hidden):
            drift[s, j] = states[s, j] + drift[s, j] * duration
    for s in range(samples):
        for j in range(hidden):
            states[s, j] = drift[parents[s], j] + dispersion[j] * root * noise[s, j]


@kernel
def force_paths(
    units: HiddenUnits,
    drive: Floats,
    target: tuple[HiddenUnits, Floats] | None,
    gram: Floats,
    slope: Floats,
    duration: Floats,
    bounds: Ints,
    draws: Draws,
    particles: Particles,
    trail: Trail,
) -> None:
    """Run `units` under the (steps, hidden) `drive` along each path, and weigh the samples.

    `target` holds the units and drive of the network whose likelihood is wanted, if the samples
    come from another. The caller adds `base` to the likelihood.
    """
    _, samples, hidden = particles.states.shape
    outputs, weights = np.empty((samples, hidden)), np.empty(samples)
    drift, wanted = np.empty((samples, hidden)), np.empty((samples, hidden))
    for path in range(len(bounds) - 1):
        states, log_weights = particles.states[path], particles.log_weights[path]
        for k in range(bounds[path], bounds[path + 1]):
            step, noise, parents = duration[k], draws.noise[k], trail.parents[k]
            _weigh(units, gram, slope[k], step, states, outputs, log_weights)
            particles.log_likelihood[path] += _normalise(log_weights, weights)
            trail.effective_size[k] = _choose_parents(
                weights, draws.offsets[k], draws.resample_below, log_weights, parents
            )
            _drift(units, drive[k], states, outputs, drift)
            if target is not None:
                # The hidden part of 3.1 times 5.9 depends only on the gap between the drifts.
                _drift(target[0], target[1][k], states, outputs, wanted)
                for s in range(samples):
                    for j in range(hidden):
                        gap = (wanted[parents[s], j] - drift[parents[s], j]) / units.dispersion[j]
                        log_weights[s] += gap * (math.sqrt(step) * noise[s, j] - gap * step / 2)
                particles.log_likelihood[path] += _normalise(log_weights, weights)
            _move(units.dispersion, drift, step, noise, parents, states)
            for s in range(samples):
                trail.log_weights[k, s] = log_weights[s]
                for j in range(hidden):
                    trail.states[k, s, j] = states[s, j]


@kernel
def trace_back(trail: Trail, initial: Floats, bounds: Ints, before: Floats, after: Floats) -> None:
    """Follow each final sample's ancestors, filling in its (steps, samples, hidden) path."""
    paths, samples, hidden = initial.shape
    for path in range(paths):
        line = np.arange(samples)
        for k in range(bounds[path + 1] - 1, bounds[path] - 1, -1):
            earlier = trail.states[k - 1] if k > bounds[path] else initial[path]
            for s in range(samples):
                parent = trail.parents[k, line[s]]
                for j in range(hidden):
                    after[k, s, j] = trail.states[k, line[s], j]
                    before[k, s, j] = earlier[parent, j]
                line[s] = parent
