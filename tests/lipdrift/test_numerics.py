import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.numerics import EVIDENCE_LIMIT, exponential


@given(st.floats(-2 * EVIDENCE_LIMIT, 2 * EVIDENCE_LIMIT))
def test_the_fast_exponential_is_as_near_as_it_claims(x):
    exact = np.exp(np.clip(x, -EVIDENCE_LIMIT, EVIDENCE_LIMIT))
    assert exponential(x) == pytest.approx(exact, rel=1e-5, abs=0)
