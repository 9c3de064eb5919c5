"""Adam, from Kingma and Ba, "Adam: A Method for Stochastic Optimization"."""

import numpy as np

from lipdrift.numeric.arrays import Floats

_EPSILON = 1e-8  # from Kingma and Ba


class Adam:
    """The running moments of one array's gradient.

    Args:
        momenta: The decay rates of the first and the second moment. The default is the usual.
        damping: The share of the typical gradient that is added to each one's size. It slows
            the weights that have small gradients because they see little data.
    """

    def __init__(self, momenta: tuple[float, float] = (0.9, 0.999), damping: float = 0.0) -> None:
        self._momenta, self._damping, self._steps = momenta, damping, 0
        self._mean: Floats | float = 0.0
        self._square: Floats | float = 0.0

    def direction(self, gradient: Floats) -> Floats:
        """Take in the next gradient, and return what to subtract, times the learning rate."""
        (first, second), self._steps = self._momenta, self._steps + 1
        gradient = gradient + 1e-12  # keeps an unused weight's moments from slow subnormal numbers
        self._mean = first * self._mean + (1 - first) * gradient
        self._square = second * self._square + (1 - second) * gradient**2
        square = self._square / (1 - second**self._steps)
        size = np.sqrt(square) + self._damping * np.sqrt(square.mean()) + _EPSILON
        return np.asarray(self._mean / (1 - first**self._steps) / size)
