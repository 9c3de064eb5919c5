"""Matrix products in which a row's digits do not depend on the rows beside it.

A stream must get the same result alone, in a batch, and after a checkpoint. BLAS does not promise
that, and a compiler left to itself keeps too few sums in registers. So the innermost step is
written in LLVM's vectors, which suit any processor, and every sum runs in the order of its terms.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lipdrift.arrays import Floats
from lipdrift.compiled import kernel

# A tile of the product. With AVX2 it fills eight registers, which keeps both multipliers busy.
_ROWS, _COLUMNS = 4, 16


def in_strips(matrix: Floats) -> Floats:
    """(strips, inputs, 16) an (inputs, outputs) matrix as `product` reads it, padded with zeros."""
    inputs, outputs = matrix.shape
    padded = np.zeros((inputs, outputs + -outputs % _COLUMNS), np.float32)
    padded[:, :outputs] = matrix
    return np.ascontiguousarray(padded.reshape(inputs, -1, _COLUMNS).swapaxes(0, 1))


@kernel
def product(rows: Floats, strips: Floats) -> Floats:
    """float32 `rows` times a matrix `in_strips`. Rows may be longer than its inputs.

    The result has the matrix's padding, as further columns.
    """
    return partial_product(rows, strips, 0, len(strips) * _COLUMNS)


@kernel
def partial_product(rows: Floats, strips: Floats, low: int, high: int) -> Floats:
    """The same, where only the columns from `low` to `high` need be filled in."""
    result, last = np.empty((len(rows), len(strips) * _COLUMNS), np.float32), len(rows) - 1
    for strip in range(low // _COLUMNS, (high + _COLUMNS - 1) // _COLUMNS):
        for i in range(0, len(rows), _ROWS):
            chosen = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
            _tile(rows, chosen, strips, strip, result)
    return result


@intrinsic  # type: ignore[untyped-decorator]
def _tile(_: Any, rows: Any, chosen: Any, strips: Any, strip: Any, result: Any) -> Any:
    """Write the product of the chosen rows with one strip."""
    if rows.dtype != types.float32 or strips != types.float32[:, :, ::1]:
        return None
    return types.none(rows, chosen, strips, strip, result), _emit_tile


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    vector = ir.VectorType(ir.FloatType(), _COLUMNS)
    fused = ir.FunctionType(vector, [vector] * 3)
    fma = cgutils.get_or_insert_function(builder.module, fused, f"llvm.fmuladd.v{_COLUMNS}f32")
    zero, first_lane = cgutils.intp_t(0), ir.VectorType(cgutils.int32_t, _COLUMNS)(None)
    rows, strips, result = (
        (signature.args[i], context.make_array(signature.args[i])(context, builder, arguments[i]))
        for i in (0, 2, 4)
    )
    chosen, strip = cgutils.unpack_tuple(builder, arguments[1]), arguments[3]

    def address(array: Any, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, *array, index)

    def vector_at(array: Any, *index: Any) -> Any:
        return builder.bitcast(address(array, *index), vector.as_pointer())

    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in chosen]
    with cgutils.for_range(builder, builder.extract_value(strips[1].shape, 1)) as loop:
        weights = builder.load(vector_at(strips, strip, loop.index, zero), align=4)
        for row, total in zip(chosen, sums, strict=True):
            value = builder.load(address(rows, row, loop.index))
            lanes = builder.insert_element(vector(None), value, zero)
            lanes = builder.shuffle_vector(lanes, lanes, first_lane)
            builder.store(builder.call(fma, [lanes, weights, builder.load(total)]), total)
    column = builder.mul(strip, cgutils.intp_t(_COLUMNS))
    for row, total in zip(chosen, sums, strict=True):
        builder.store(builder.load(total), vector_at(result, row, column), align=4)
