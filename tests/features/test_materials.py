"""The nearest mixture, against a general solver."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from hsi_rvm.features.materials import Mixtures
from hsi_rvm.features.radiometry import Radiometry


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 8))
def test_the_nearest_mixture(seed, count, bands):
    rng = np.random.default_rng(seed)
    prototypes = rng.normal(size=(count, bands))
    ones = np.ones(count)
    scene = Radiometry(np.ones(bands), prototypes, ones / count, ones, np.eye(bands))
    outside = 2 * rng.normal(size=bands)
    inside = rng.dirichlet(ones) @ prototypes

    found = Mixtures.nearest(np.array([outside, inside]), scene)
    expected = minimize(
        lambda fractions: ((fractions @ prototypes - outside) ** 2).sum(),
        ones / count,
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda fractions: fractions.sum() - 1},
        tol=1e-10,
    )
    np.testing.assert_allclose(found.distances, [expected.fun, 0], atol=1e-5)
    np.testing.assert_allclose(found.fractions.sum(axis=1), 1)
    assert found.fractions.min() >= 0
