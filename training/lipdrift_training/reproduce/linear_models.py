"""The second-order linear models that section 9.2 compares with (9.4 to 9.6)."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.optimize

from lipdrift.numeric.arrays import Floats


@dataclass(frozen=True)
class SecondOrder:
    """H(t+1) = H(t) + constant + current H(t) + delayed H(t-1) + noise, seen through more noise.

    Attributes:
        constant: lambda_1.
        current: lambda_2.
        delayed: lambda_3.
        process_noise: sigma_1.
        observation_noise: sigma_2 of 9.6. With 0, this is the model 9.4.
    """

    constant: float
    current: float
    delayed: float
    process_noise: float
    observation_noise: float = 0.0

    def run(self, first: float, second: float, frames: int) -> Floats:
        """(frames,) the path without noise."""
        path = [first, second]
        while len(path) < frames:
            path.append(self.constant + (1 + self.current) * path[-1] + self.delayed * path[-2])
        return np.array(path)

    def log_likelihood(self, values: Floats) -> float:
        """log p(the later values | the first two), by the Kalman filter on (H(t), H(t-1))."""
        a, b, noise = 1 + self.current, self.delayed, self.observation_noise**2
        last, now, *later = values.tolist()
        var_now, var_last, both, total = noise, noise, 0.0, 0.0
        for value in later:
            now, last = self.constant + a * now + b * last, now
            var_now, var_last, both = (
                a * a * var_now + 2 * a * b * both + b * b * var_last + self.process_noise**2,
                var_now,
                a * var_now + b * both,
            )
            miss, spread = value - now, var_now + noise
            total -= (miss * miss / spread + math.log(2 * math.pi * spread)) / 2
            now, last = now + var_now / spread * miss, last + both / spread * miss
            var_last -= both * both / spread
            var_now, both = var_now * noise / spread, both * noise / spread
        return float(total)


def fit_observed(values: Floats) -> SecondOrder:
    """The model 9.4, by least squares."""
    design = np.column_stack([np.ones(len(values) - 2), values[1:-1], values[:-2]])
    change = np.diff(values)[1:]
    slopes = np.linalg.lstsq(design, change)[0]
    constant, current, delayed = slopes.tolist()
    return SecondOrder(constant, current, delayed, float(np.std(change - design @ slopes)))


def fit_hidden(values: Floats) -> SecondOrder:
    """The model 9.5 and 9.6, by maximum likelihood, starting from the fit of 9.4."""

    def model(point: Floats) -> SecondOrder:
        return SecondOrder(*point[:3].tolist(), *np.exp(point[3:]).tolist())

    start = fit_observed(values)
    half = math.log(start.process_noise / 2)
    noise_range = (half - 10, half + 3)

    def cost(point: Floats) -> float:
        return -model(point).log_likelihood(values) / len(values)

    best = scipy.optimize.minimize(
        cost,
        [start.constant, start.current, start.delayed, half, half],
        method="L-BFGS-B",
        bounds=[(-np.inf, np.inf), (-3.0, 1.0), (-1.0, 1.0), noise_range, noise_range],
    )
    return model(best.x)
