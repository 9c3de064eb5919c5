"""Arithmetic that kernels share. Each result is the same whatever else is computed beside it."""

import math

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel

EVIDENCE_LIMIT = 80.0
"""One tick's evidence is clipped to this many nats either way: e^80 still fits a float32."""
_LOG_2 = math.log(2)


@kernel
def exponential(x: float) -> float:
    """exp of `x` clipped to EVIDENCE_LIMIT, to 1e-5, in single precision that vectorises."""
    single, limit = np.float32, np.float32(EVIDENCE_LIMIT)
    clipped = single(x) if single(x) < limit else limit
    twos = (clipped if clipped > -limit else -limit) * single(1 / _LOG_2)
    whole = np.rint(twos)
    r = (twos - whole) * single(_LOG_2)
    tail = single(1 / 6) + r * (single(1 / 24) + r * single(1 / 120))
    series = single(1) + r * (single(1) + r * (single(1 / 2) + r * tail))
    power_of_two = np.int32((np.int32(whole) + 127) << 23).view(single)  # as its exponent's bits
    return series * power_of_two  # type: ignore[no-any-return]


@kernel
def square(vector: Floats) -> float:
    """A vector's squared length."""
    total = 0.0
    for j in range(len(vector)):
        total += np.float64(vector[j]) ** 2
    return total
