"""Arithmetic that kernels share. Each result is the same whatever else is computed beside it."""

import math

import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.compiled import kernel

EVIDENCE_LIMIT = 80.0
"""One tick's evidence is clipped to this many nats either way: e^80 still fits a float32."""
_LOG_2 = math.log(2)


@kernel
def exponential(x: float) -> float:
    """exp of `x` clipped to EVIDENCE_LIMIT, to 1e-5, in single precision.

    Unlike the library's, it vectorises. That doubles the speed of scoring a large vocabulary.
    """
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


@kernel
def product(rows: Floats, matrix: Floats) -> Floats:
    """(rows, outputs) `rows` times the transpose of an (outputs, inputs) matrix, in float32.

    Columns of `rows` beyond the inputs are ignored. A stream must get the same digits however its
    frames are grouped, and so after a checkpoint. BLAS does not promise that; this loop does.
    """
    result, last = np.empty((len(rows), len(matrix)), np.float32), len(matrix) - 1
    for a in range(0, len(matrix), 4):  # four outputs at once share each reading of a row
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for i in range(len(rows)):
            first = second = third = fourth = np.float32(0)
            for k in range(matrix.shape[1]):
                first += rows[i, k] * matrix[a, k]
                second += rows[i, k] * matrix[b, k]
                third += rows[i, k] * matrix[c, k]
                fourth += rows[i, k] * matrix[d, k]
            result[i, a], result[i, b], result[i, c], result[i, d] = first, second, third, fourth
    return result


def transposed(matrices: Floats) -> Floats:
    """(..., inputs, outputs) matrices as `product` reads them."""
    return np.ascontiguousarray(matrices.swapaxes(-1, -2), np.float32)
