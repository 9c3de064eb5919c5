"""The M-step: closed-form updates from a network's statistics (7.11 to 7.14, 7.19).

Given the paths, each unit is a linear regression of dx / (kappa dt) on phi(x), 1 and -x, whose
coefficients are w, xi and rho. Solving for one of them with the others held is 7.11, 7.12 or
7.13. Solving for them together gives the point to which repeating those three converges.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np
import scipy.linalg

from lipdrift.diffusion.likelihood import Statistics, coefficients
from lipdrift.diffusion.network import Network
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.numeric.checks import at_least

Parameter: TypeAlias = Literal["weights", "bias", "leak", "gain", "hidden_gain", "dispersion"]
"""What can be learned. `gain` and `dispersion` are those of the observable units."""

# The other inputs must leave this share of an input's energy unexplained. Less is rounding error.
_LEAST_PIVOT = 1e-12


def maximise(
    network: Network,
    statistics: Statistics,
    learn: Collection[Parameter],
    *,
    alpha: float = 0.0,
    jointly: bool = True,
) -> Network:
    """Raise the expected log-likelihood 6.1, less the `penalty`, in the parameters to `learn`.

    Args:
        alpha: The precision of the Gaussian prior of 9.7.
        jointly: Solve for weights, bias and leak together, not in turn as the paper does.
    """
    at_least(0, alpha=alpha)
    if unknown := set(learn) - set(get_args(Parameter)):
        raise LipdriftError(f"cannot learn {min(unknown)!r}: choose from {get_args(Parameter)}")
    if not statistics.steps:
        raise LipdriftError("there is nothing to learn from: a series needs at least two frames")
    linear = [name for name in ("weights", "bias", "leak") if name in learn]
    if linear and not (network.gain > 0).all():
        raise LipdriftError("a unit whose gain is 0 has no drift to learn")
    for names in [linear] if jointly and linear else [[name] for name in linear]:
        network = _regress(network, statistics, names, alpha)
    if "gain" in learn or "hidden_gain" in learn:
        gain = np.where(
            _learned_gains(network, learn), _best_gain(network, statistics, alpha), network.gain
        )
        network = replace(network, gain=gain)
    if "dispersion" in learn:
        network = replace(network, dispersion=_best_dispersion(network, statistics))
    return network


def penalty(network: Network, learn: Collection[Parameter], alpha: float) -> float:
    """Psi of 9.7, over the drift parameters that are learned."""
    arrays = [getattr(network, name) for name in ("weights", "bias", "leak") if name in learn]
    arrays.append(network.gain[_learned_gains(network, learn)])
    return alpha / 2 * sum(float(np.square(array).sum()) for array in arrays)


def _learned_gains(network: Network, learn: Collection[Parameter]) -> Bools:
    observable = np.arange(network.units) < network.observable
    return np.where(observable, "gain" in learn, "hidden_gain" in learn)


def _regress(network: Network, statistics: Statistics, names: list[str], alpha: float) -> Network:
    """Solve the ridge regression for the named parameters, with the others held."""
    units = network.units
    slopes = coefficients(network)
    targets = statistics.responses / network.gain
    ridges = alpha * (network.dispersion / network.gain) ** 2
    shared = [*range(units)] * ("weights" in names) + [units] * ("bias" in names)

    def solve(rows: list[int], columns: list[int]) -> None:
        cells = np.ix_(rows, columns)
        slopes[cells] = 0
        matrix = statistics.inputs[np.ix_(rows, rows)] + ridges[columns[0]] * np.eye(len(rows))
        slopes[cells] = _solve(
            matrix, targets[cells] - statistics.inputs[rows] @ slopes[:, columns]
        )

    if "leak" in names:
        for unit in range(units):
            solve([*shared, units + 1 + unit], [unit])
            if slopes[units + 1 + unit, unit] < 0:  # the best leak that is allowed is then 0
                slopes[units + 1 + unit, unit] = 0
                if shared:
                    solve(shared, [unit])
    else:
        for ridge in np.unique(ridges):
            solve(shared, np.flatnonzero(ridges == ridge).tolist())
    return replace(
        network, weights=slopes[:units], bias=slopes[units], leak=np.diag(slopes[units + 1 :])
    )


def _solve(matrix: Floats, targets: Floats) -> Floats:
    factor, failed = scipy.linalg.lapack.dpotrf(matrix)
    if failed or not (np.diag(factor) ** 2 > _LEAST_PIVOT * np.diag(matrix)).all():
        raise LipdriftError(
            "the statistics are singular: a unit is constant, saturated or a copy of others, "
            "or there are too few frames; raise alpha or learn fewer parameters"
        )
    return np.asarray(scipy.linalg.cho_solve((factor, False), targets))


def _drift_integrals(network: Network, statistics: Statistics) -> tuple[Floats, Floats]:
    """(units,) the integrals of m dx and of m^2 dt, for the drift without its gain, m."""
    slopes = coefficients(network)
    along = (slopes * statistics.responses).sum(axis=0)
    return along, (slopes * (statistics.inputs @ slopes)).sum(axis=0)


def _best_gain(network: Network, statistics: Statistics, alpha: float) -> Floats:
    along, energy = _drift_integrals(network, statistics)
    energy = energy + alpha * network.dispersion**2
    best = np.divide(along, energy, out=network.gain.copy(), where=energy > 0)
    # 7.14 can be negative. Halving the gain then still raises the likelihood, and keeps it above 0.
    return np.where(best > 0, best, network.gain / 2)


def _best_dispersion(network: Network, statistics: Statistics) -> Floats:
    """The root mean square of the innovations, each over the root of its step."""
    seen = network.observable
    along, energy = _drift_integrals(network, statistics)
    residual = (statistics.variation - 2 * network.gain * along + network.gain**2 * energy)[:seen]
    if (exact := residual <= _LEAST_PIVOT * statistics.variation[:seen]).any():
        raise LipdriftError(
            f"channel {exact.argmax()} is predicted exactly, so its dispersion would be 0: "
            "drop the channel or fix the dispersion"
        )
    return np.append(np.sqrt(residual / statistics.steps), network.dispersion[seen:])
