"""The kernels against their formulas and scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import pairwise_kernels

from hsi_rvm import HsiRvmError, wavelet_dot_kernel, wavelet_kernel
from hsi_rvm.learn.kernels import Kernel


def morlet(u):
    return (np.cos(1.75 * u) * np.exp(-(u**2) / 2)).prod(axis=-1)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 430), st.floats(-6, 6))
def test_wavelet_kernel_is_the_formula(n, m, bands, log_scale):
    rng, scale = np.random.default_rng(bands), 10**log_scale
    X = rng.normal(1000, 1, (n, bands))
    Y = X[rng.integers(n, size=m)] + rng.normal(0, scale / np.sqrt(bands), (m, bands))
    expected = morlet((X[:, None] - Y) / scale)
    np.testing.assert_allclose(wavelet_kernel(X, Y, scale), expected, rtol=0, atol=1e-9)


def test_float32_stays_float32_and_close():
    X = np.random.default_rng(0).normal(5000, 1, (100, 200)).astype(np.float32)
    found = wavelet_kernel(X, X, scale=20.0)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, morlet((X[:, None] - X).astype(float) / 20), atol=2e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_right_angles_do_not_overflow(dtype):
    X = (np.array([[-1], [0], [1]]) * np.full(64, np.pi / 3.5)).astype(dtype)
    np.testing.assert_allclose(wavelet_kernel(X, X, 1.0), np.eye(3), atol=1e-4)


def test_dot_product_form():
    X = np.random.default_rng(0).normal(size=(9, 5))
    h = morlet((X - 0.3) / 4)
    np.testing.assert_allclose(wavelet_dot_kernel(X, X[:4], 4, 0.3), np.outer(h, h[:4]))


@pytest.mark.parametrize("name", ["rbf", "linear", "poly"])
def test_other_kernels_agree_with_scikit_learn(name):
    X, Y = np.split(np.random.default_rng(0).normal(size=(110, 7)), [37])
    expected = pairwise_kernels(X, Y, name, filter_params=True, gamma=0.3, degree=3, coef0=1)
    np.testing.assert_allclose(Kernel(name, gamma=0.3)(X, Y), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("Y", "scale", "cause"),
    [([[1, 2, 3]], 1, "shapes"), ([[1, np.nan]], 1, "NaN"), ([[1, 2]], 0, "positive")],
)
def test_bad_arguments(Y, scale, cause):
    with pytest.raises(HsiRvmError, match=cause):
        wavelet_kernel([[1, 2]], Y, scale)
