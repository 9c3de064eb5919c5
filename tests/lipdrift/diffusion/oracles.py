"""Slow, plain answers that share no arithmetic with the library, and networks to ask about."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies
from scipy.stats import multivariate_normal, norm

from lipdrift.diffusion import Activation, Network, Series, simulate

seeds = strategies.integers(0, 2**32)


def random_network(rng, observable=2, hidden=2, linear=False):
    """A fully coupled network in which no two parameters are alike."""
    units = observable + hidden
    return Network.create(
        observable,
        hidden,
        weights=rng.normal(0, 0.5, (units, units)),
        bias=rng.normal(0, 0.5, units),
        leak=rng.uniform(0.8, 1.5, units),
        gain=rng.uniform(0.5, 1.5, units),
        dispersion=rng.uniform(0.5, 1.0, units),
        initial_mean=rng.normal(0, 0.5, hidden),
        initial_spread=rng.uniform(0.2, 0.6, hidden),
        activation=Activation(
            -0.7, 1.8, rng.uniform(0.7, 1.3, units), rng.normal(0, 0.2, units), linear
        ),
    )


def draw(network, rng, frames=20, complete=False):
    """One path at uneven times: the observable units, or all of them."""
    times = np.cumsum(rng.uniform(0.05, 0.2, frames))
    values = simulate(network, rng.normal(size=network.observable), times, rng)[0]
    return Series(values if complete else values[:, : network.observable], times)


def drift(network, state):
    """Equations 1.2 and 1.3, a unit at a time."""
    phi = network.activation
    v = phi.steepness * (state - phi.centre)
    outputs = v if phi.linear else phi.offset + phi.height / (1 + np.exp(-v))
    currents = [
        -network.leak[j] * state[j] + network.bias[j] + sum(outputs * network.weights[:, j])
        for j in range(len(state))
    ]
    return network.gain * currents


def gaussian_ratio(network, series):
    """The log density of a complete path's Gaussian steps, less that without drift."""
    total = 0.0
    for k, step in enumerate(np.diff(series.times)):
        change, spread = series.values[k + 1] - series.values[k], network.dispersion * step**0.5
        mean = drift(network, series.values[k]) * step
        total += norm.logpdf(change, mean, spread).sum() - norm.logpdf(change, 0, spread).sum()
    return total


def linear_step(network, mean, covariance, step):
    """The mean and covariance of a linear network's state, one step on."""
    phi = network.activation
    slope = network.gain[:, None] * (network.weights.T * phi.steepness - np.diag(network.leak))
    move = np.eye(network.units) + slope * step
    noise = np.diag(network.dispersion**2 * step)
    return mean + drift(network, mean) * step, move @ covariance @ move.T + noise


def kalman(network, series):
    """A linear network's exact log-likelihood, and its filtered means and covariances."""
    seen = network.observable
    means = [np.append(series.values[0], network.initial_mean)]
    covariances = [np.diag(np.append(np.zeros(seen), network.initial_spread**2))]
    total = 0.0
    for value, step in zip(series.values[1:], np.diff(series.times), strict=True):
        mean, covariance = linear_step(network, means[-1], covariances[-1], step)
        total += multivariate_normal.logpdf(value, mean[:seen], covariance[:seen, :seen])
        gain = covariance[:, :seen] @ np.linalg.inv(covariance[:seen, :seen])
        means.append(mean + gain @ (value - mean[:seen]))
        covariances.append(covariance - gain @ covariance[:seen])
    return total, np.array(means), np.array(covariances)


def finite_differences(function, network, name, step=1e-5):
    """The derivative of `function(network)` by each entry of one parameter."""
    value = getattr(network, name)
    slopes = np.empty(value.shape)
    for index in np.ndindex(value.shape):
        nudge = np.zeros(value.shape)
        nudge[index] = step
        up, down = (function(replace(network, **{name: value + way * nudge})) for way in (1, -1))
        slopes[index] = (up - down) / (2 * step)
    return slopes
