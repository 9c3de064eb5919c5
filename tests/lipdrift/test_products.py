import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.products import in_strips, partial_product, product

shapes = st.tuples(st.integers(0, 11), st.integers(1, 70), st.integers(1, 50))


def factors(count, inputs, outputs):
    """Rows with two columns to spare, which hold NaN, and a matrix."""
    rng = np.random.default_rng([count, inputs, outputs])
    rows = rng.standard_normal((count, inputs + 2), np.float32)
    rows[:, inputs:] = np.nan
    return rows, rng.standard_normal((inputs, outputs), np.float32)


@given(shapes)
def test_the_product_agrees_with_numpy_and_its_padding_is_zero(shape):
    rows, matrix = factors(*shape)
    found, padding = np.hsplit(product(rows, in_strips(matrix)), [shape[2]])
    np.testing.assert_allclose(found, rows[:, :-2].astype(float) @ matrix, atol=1e-4)
    assert not padding.any()


@given(shapes)
def test_a_row_gets_the_same_digits_alone(shape):
    rows, matrix = factors(*shape)
    strips = in_strips(matrix)
    for row, together in zip(rows, product(rows, strips), strict=True):
        np.testing.assert_array_equal(product(row[None], strips)[0], together)


@given(st.lists(st.integers(0, 50), min_size=2, max_size=2).map(sorted))
def test_a_partial_product_has_the_columns_that_were_asked_for(bounds):
    rows, matrix = factors(5, 9, 50)
    strips, asked = in_strips(matrix), slice(*bounds)
    found = partial_product(rows, strips, *bounds)
    np.testing.assert_array_equal(found[:, asked], product(rows, strips)[:, asked])
