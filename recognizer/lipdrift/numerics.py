"""Arithmetic that kernels share. Each result is the same whatever else is computed beside it."""

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel

EVIDENCE_LIMIT = 80.0
"""One tick's evidence is clipped to this many nats either way: e^80 still fits a float32."""
_UNROLLED = 32  # values that the compiler's vector loop takes in one turn


@kernel
def exponential(x: float) -> float:
    """exp of `x` clipped to EVIDENCE_LIMIT, to 5e-4 there, in single precision that vectorises."""
    single, limit = np.float32, np.float32(EVIDENCE_LIMIT)
    clipped = single(x) if single(x) < limit else limit
    r = (clipped if clipped > -limit else -limit) * single(1 / 256)
    tail = single(1 / 6) + r * (single(1 / 24) + r * single(1 / 120))
    power = single(1) + r * (single(1) + r * (single(1 / 2) + r * tail))
    for _ in range(8):
        power *= power
    return power  # type: ignore[return-value]


def padded(matrix: Floats) -> Floats:
    """The matrix with columns of zeros, so that `multiply` has no remainder for its slow loop."""
    return np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % _UNROLLED))).astype(np.float32, order="C")


@kernel
def multiply(matrix: Floats, vector: Floats, size: int, product: Floats) -> None:
    """Write the product of the first `size` columns of a matrix with a vector."""
    last = len(matrix) - 1
    for p in range(0, len(matrix), 4):  # four rows at once hide the wait for each one's sum
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        a = b = c = d = np.float32(0)
        for j in range(size):
            a += matrix[p, j] * vector[j]
            b += matrix[q, j] * vector[j]
            c += matrix[r, j] * vector[j]
            d += matrix[s, j] * vector[j]
        product[p], product[q], product[r], product[s] = a, b, c, d


@kernel
def square(vector: Floats, size: int) -> float:
    """The squared length of a vector's first `size` values."""
    total = 0.0
    for j in range(size):
        total += np.float64(vector[j]) ** 2
    return total
