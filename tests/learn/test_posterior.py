"""Finding the mode of the weights' posterior."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_samples import seeds
from scipy.optimize import minimize

from hsi_rvm.learn.posterior import find_mode


@given(seeds, st.sampled_from([0.0, 1.0, 1e4]))
def test_mode_is_found_from_any_start(seed, wildness):
    rng = np.random.default_rng(seed)
    basis, targets, weights = rng.normal(size=(3, 40)), rng.random(40), rng.uniform(1, 2, 40)

    def loss(w):
        y = w @ basis
        return weights @ (np.logaddexp(0, y) - targets * y) + w @ w / 2

    found = find_mode(basis, targets, weights, 0.0, np.ones(3), rng.normal(size=3) * wildness)[0]
    assert loss(found) == pytest.approx(minimize(loss, np.zeros(3)).fun, abs=1e-3)


def test_a_singular_matrix_still_has_a_finite_root():
    found = find_mode(np.ones((4, 9)), np.ones(9), np.ones(9), 1.0, np.full(4, 1e-30), np.zeros(4))
    assert all(np.isfinite(part).all() for part in found)
