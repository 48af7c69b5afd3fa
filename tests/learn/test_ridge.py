"""Kernel ridge regression and its held-out scores against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from random_samples import seeds
from sklearn.kernel_ridge import KernelRidge

from hsi_rvm.learn.kernels import Kernel
from hsi_rvm.learn.ridge import HeldOutRidge, fit_ridge


@given(seeds)
def test_held_out_scores_equal_refitting(seed):
    rng = np.random.default_rng(seed)
    X, targets, groups = (
        rng.normal(size=(30, 3)),
        np.eye(3)[rng.integers(3, size=30)],
        rng.integers(14, size=30),
    )
    ridge, out = HeldOutRidge(Kernel("rbf", gamma=0.5), X, targets, 0.1), groups == groups[0]
    refit = KernelRidge(0.1, kernel="rbf", gamma=0.5).fit(X[~out], targets[~out] - 1 / 3)
    np.testing.assert_allclose(ridge.scores(groups)[out], refit.predict(X[out]) + 1 / 3, atol=1e-8)
    probes = rng.normal(size=(30, 4, 3))
    found = ridge.scores_at(probes, groups, np.arange(30))[0]
    np.testing.assert_allclose(found, refit.predict(probes[0]) + 1 / 3, atol=1e-5)


@pytest.mark.parametrize("centres", [3000, 150])
def test_the_teacher_is_kernel_ridge(centres):
    X = np.random.default_rng(0).random((3000, 2))
    targets = np.eye(2)[(X[:, 0] > X[:, 1] ** 2).astype(int)]
    ours = fit_ridge(Kernel("rbf", gamma=5), X, targets, np.full(3000, 0.1), np.arange(centres), 2)
    theirs = KernelRidge(0.1, kernel="rbf", gamma=5).fit(X, targets - 0.5)
    np.testing.assert_allclose(ours.on_rows(X), theirs.predict(X) + 0.5, atol=5e-3)
