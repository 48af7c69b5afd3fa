"""The nearest fractions against a general solver."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from hsi_rvm.model.value_head import nearest_fractions


@given(st.lists(st.floats(-2, 2), min_size=2, max_size=6))
def test_the_nearest_fractions(values):
    constraint = {"type": "eq", "fun": lambda x: x.sum() - 1}
    best = minimize(
        lambda x: ((x - values) ** 2).sum(),
        np.zeros(len(values)),
        bounds=[(0, 1)] * len(values),
        constraints=constraint,
        tol=1e-12,
    )
    np.testing.assert_allclose(
        nearest_fractions(np.array(values)[:, None])[:, 0], best.x, atol=1e-4
    )
