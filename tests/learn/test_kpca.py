"""Kernel PCA against scikit-learn's, and its landmarks."""

import numpy as np
from estimators import IRIS
from sklearn.decomposition import KernelPCA

from hsi_rvm import KPCA, wavelet_kernel


def test_kpca_agrees_with_scikit_learn():
    X, new = np.split(np.random.default_rng(0).normal(size=(100, 9)), [80])
    gram, across = wavelet_kernel(X, X, 6.0), wavelet_kernel(new, X, 6.0)
    theirs = KernelPCA(7, kernel="precomputed", eigen_solver="dense").fit(gram)
    ours = KPCA(7, scale=6.0).fit(X)
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)
    np.testing.assert_allclose(ours.transform(new), theirs.transform(across), atol=1e-9)
    given = KPCA(7, kernel="precomputed").fit(gram).transform(across)
    np.testing.assert_allclose(given, theirs.transform(across), atol=1e-9)


def test_kpca_drops_null_components_and_uses_landmarks():
    kpca = KPCA(10, kernel="linear", n_landmarks=30).fit(IRIS[0])
    assert kpca.transform(IRIS[0]).shape == (150, 4)
    assert len(kpca.landmarks_) == 30
