"""The likelihood of a complete path, and its gradient.

Continuous paths have no Lebesgue density. Girsanov's theorem (3.1) gives their density relative
to the same network without drift, and the Ito sum 9.2 evaluates it on sampled paths.

The drift is linear in w, xi and rho, so the log-likelihood depends on a path only through time
integrals of pairwise products: the Hebbian statistics of section 7.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipdrift.diffusion.network import Network
from lipdrift.diffusion.series import Series, Steps
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats


@dataclass(frozen=True, eq=False)
class Gradient:
    """The derivatives of a log-likelihood, each in the shape of the network's parameter."""

    weights: Floats
    bias: Floats
    leak: Floats
    gain: Floats


@dataclass(frozen=True, eq=False)
class Statistics:
    """The sufficient statistics of some paths.

    Attributes:
        moments: (3 units + 1, 3 units + 1) the integral of u u' dt, where u joins phi(x), 1, -x
            and dx/dt. The first block is the matrix a of 7.8; b of 7.7 combines the others.
        steps: The number of steps that were summed.
    """

    moments: Floats
    steps: int

    @classmethod
    def of(cls, outputs: Floats, before: Floats, change: Floats, duration: Floats) -> Self:
        """The statistics of complete steps, from phi(x), x and dx, which are (steps, units)."""
        step = duration[:, None]
        terms = np.hstack([outputs, np.ones_like(step), -before, change / step])
        terms *= np.sqrt(step)
        return cls(terms.T @ terms, len(duration))

    @property
    def inputs(self) -> Floats:
        """(2 units + 1, 2 units + 1) the integral of z z' dt, for z = (phi(x), 1, -x)."""
        units = len(self.moments) // 3
        return self.moments[:-units, :-units]

    @property
    def responses(self) -> Floats:
        """(2 units + 1, units) the integral of z dx'."""
        units = len(self.moments) // 3
        return self.moments[:-units, -units:]

    @property
    def variation(self) -> Floats:
        """(units,) the sum of dx^2 / dt."""
        return np.diag(self.moments)[-(len(self.moments) // 3) :]

    def gradient(self, network: Network) -> Gradient:
        """Equation 4.4: each parameter's input, integrated against the innovation 4.5."""
        units, slopes = network.units, coefficients(network)
        innovation = (self.responses - self.inputs @ slopes * network.gain) * precision(network)
        scaled = innovation * network.gain
        return Gradient(
            weights=scaled[:units],
            bias=scaled[units],
            leak=np.diag(scaled[units + 1 :]),
            gain=(slopes * innovation).sum(axis=0),
        )


def coefficients(network: Network) -> Floats:
    """(2 units + 1, units) the matrix c for which the drift is kappa (phi(x), 1, -x) c."""
    return np.vstack([network.weights, network.bias, np.diag(network.leak)])


def precision(network: Network) -> Floats:
    """(units,) 1 / sigma^2."""
    if not (network.dispersion > 0).all():
        raise LipdriftError("a network has no likelihood unless every dispersion is above 0")
    return network.dispersion**-2.0


def girsanov(drift: Floats, change: Floats, duration: Floats, weight: Floats) -> Floats:
    """The terms of the sum 9.2, one for each step.

    `drift` and `change` are (..., units), `duration` is (...), and `weight` is 1 / sigma^2.
    """
    return (drift * (change - drift * duration[..., None] / 2)) @ weight


def log_likelihood(network: Network, series: Series | Sequence[Series]) -> float:
    """log L of equations 3.1 and 9.2, summed over paths that show every unit, hidden ones too."""
    steps = Steps.of(series, network.units)
    drift = network.drift(steps.before)
    with np.errstate(over="ignore", invalid="ignore"):
        total = girsanov(drift, steps.change, steps.duration, precision(network)).sum()
    if not np.isfinite(total):
        raise LipdriftError("the likelihood overflows: the drift is huge beside the dispersion")
    return float(total)


def gradient(network: Network, series: Series | Sequence[Series]) -> Gradient:
    """The gradient of `log_likelihood` (4.4)."""
    steps = Steps.of(series, network.units)
    outputs = network.activation(steps.before)
    return Statistics.of(outputs, steps.before, steps.change, steps.duration).gradient(network)


def log_reference_density(network: Network, steps: Steps) -> Floats:
    """(paths,) the ordinary density of observable steps under the reference measure.

    Adding it to a Girsanov log-likelihood makes that absolute, and a function of sigma too.
    """
    variance = steps.duration[:, None] / precision(network)[: network.observable]
    terms = steps.change**2 / variance + np.log(2 * np.pi * variance)
    return steps.sum_by_path(-terms.sum(axis=1) / 2)
