"""The relevance vector regressor: its errors, hyperprior and partial fits."""

import numpy as np
import pytest
from estimators import SOLVERS

from hsi_rvm import RVR


@pytest.mark.parametrize("solver", SOLVERS)
def test_noisy_sinc(solver):
    x, grid = np.linspace(-10, 10, 100)[:, None], np.linspace(-10, 10, 500)[:, None]
    errors = []
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(0, 0.1, 100)
        model = RVR(gamma=0.1, solver=solver).fit(x, np.sinc(x[:, 0] / np.pi) + noise)
        mean, std = model.predict(grid, return_std=True)
        errors.append(np.sqrt(np.mean((mean - np.sinc(grid[:, 0] / np.pi)) ** 2)))
        assert len(model.relevance_) <= 10
        assert 0.07 < model.noise_std_ <= std.min() < 0.13
    assert np.mean(errors) < 0.05


def test_hyperprior_enters_the_fixed_point():
    x = np.linspace(-3, 3, 40)[:, None]
    y = np.sin(2 * x[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 40)
    head = RVR(solver="mackay", hyperprior=(2, 0.5)).fit(x, y).machine_.rvms[0]
    gamma = 1 - head.alpha * np.diag(head.root.T @ head.root)
    expected = (gamma + 2 * 2) / (head.mean**2 + 2 * 0.5)
    np.testing.assert_allclose(head.alpha[1:], expected[1:], rtol=0.02)


def test_partial_fit_extends_a_regression():
    x = np.linspace(-10, 10, 200)[:, None]
    y = np.sinc(x[:, 0] / np.pi) + np.random.default_rng(0).normal(0, 0.05, 200)
    model = RVR(gamma=0.1, memory_size=50).partial_fit(x[:100], y[:100])
    assert model.partial_fit(x[100:], y[100:]).score(x, y) > 0.95
