import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.numeric.arithmetic import EVIDENCE_LIMIT, exponential, product, transposed


@given(st.floats(-2 * EVIDENCE_LIMIT, 2 * EVIDENCE_LIMIT))
def test_the_fast_exponential_is_as_near_as_it_claims(x):
    exact = np.exp(np.clip(x, -EVIDENCE_LIMIT, EVIDENCE_LIMIT))
    assert exponential(x) == pytest.approx(exact, rel=1e-5, abs=0)


@given(count=st.integers(0, 11), inputs=st.integers(1, 140), outputs=st.integers(1, 50))
def test_the_product_agrees_with_numpy_and_a_row_gets_the_same_digits_alone(count, inputs, outputs):
    rng = np.random.default_rng([count, inputs, outputs])
    rows = rng.standard_normal((count, inputs + 2), np.float32)
    rows[:, inputs:] = np.nan  # columns to spare are ignored
    matrix = rng.standard_normal((inputs, outputs), np.float32)
    found = product(rows, transposed(matrix))
    np.testing.assert_allclose(found, rows[:, :inputs].astype(float) @ matrix, atol=1e-4)
    for row, together in zip(rows, found, strict=True):
        np.testing.assert_array_equal(product(row[None], transposed(matrix))[0], together)
