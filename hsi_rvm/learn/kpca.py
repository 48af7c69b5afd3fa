"""Kernel PCA as a scikit-learn transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from hsi_rvm.arrays import Array
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.learn.assembly import fit_kpca
from hsi_rvm.learn.estimator import KernelChoice, KernelEstimator


class KPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):  # type: ignore[misc]
    """Centred kernel principal component analysis.

    Parameters
    ----------
    n_components : int or None
        How many to keep, or None for all. Those with a null eigenvalue are dropped.
    kernel : "wavelet", "rbf", "linear", "poly", "precomputed" or a function of (X, Y)
        A function takes (n, n_features) and (m, n_features), and returns (n, m).
    gamma : float, "scale" or "auto"
        For "rbf" and "poly". "scale" is 1 / total variance, and "auto" is 1 / n_features.
    scale : float or "auto"
        The wavelet's dilation. "auto" is twice the root-mean-square distance between samples.
    degree : int
        For "poly", which is (gamma x.y + coef0) ** degree.
    coef0 : float
        For "poly".
    n_landmarks : int or None
        With more samples than this, the eigenproblem is solved on a random subset.
    random_state : int, RandomState or None
        Draws the landmarks.

    Attributes
    ----------
    eigenvalues_ : array (n_components,)
        Of the landmarks' centred kernel matrix.
    landmarks_ : array (n_landmarks,)
        The rows of X that were used.
    """

    @checks_keywords
    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: KernelChoice = "wavelet",
        gamma: float | str = "scale",
        scale: float | str = "auto",
        degree: int = 3,
        coef0: float = 1.0,
        n_landmarks: int | None = 2000,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.n_landmarks = n_landmarks
        self.kernel = kernel
        self.gamma = gamma
        self.scale = scale
        self.degree = degree
        self.coef0 = coef0
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the components of X (n_samples, n_features)."""
        with self._whole_or_not_at_all():
            return self._learn(X)

    def _learn(self, X: Any) -> Self:
        self._require("n_components", None, number=Integral)
        self._require("n_landmarks", None, number=Integral, least=1)
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        kernel = self._settle_kernel(X)
        samples = self._samples(X, training=True)
        self.projection_, self.eigenvalues_, self.landmarks_ = fit_kpca(
            kernel, samples, np.zeros(len(X), int), self.n_landmarks, self.n_components, self._rng()
        )
        self._n_features_out = len(self.eigenvalues_)
        return self

    def transform(self, X: Any) -> Array:
        """X (n_samples, n_features) to (n_samples, n_components)."""
        X = self._query(X)
        return self.projection_.on_rows(X)
