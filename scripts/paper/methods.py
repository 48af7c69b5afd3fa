"""The five methods that the paper compares, as scikit-learn estimators with the same tuning."""

from math import erfc, sqrt

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from hsi_rvm import KPCA, RVC
from hsi_rvm.learn.kernels import Kernel, typical_distance

REDUCERS = {"PCA-RVM": "PCA", "KPCA-RVM": "RBF KPCA", "wavelet-KPCA-RVM": "wavelet KPCA"}
METHODS = ["SVM", "RVM", *REDUCERS]


def fit_reducer(name, X, components, scale, landmarks):
    """RBF KPCA gets the width of the wavelet kernel at the same scale."""
    if name == "PCA":
        return PCA(min(components, *X.shape), svd_solver="full").fit(X)
    kernel = Kernel.of_scale(name.split()[0].lower(), scale * typical_distance(X))
    return KPCA(
        components,
        kernel=kernel.name,
        gamma=kernel.gamma,
        scale=kernel.scale,
        n_landmarks=landmarks,
    ).fit(X)


class Method(ClassifierMixin, BaseEstimator):
    def __init__(self, name, landmarks, components, scale, gamma, C):
        self.name, self.landmarks, self.components = name, landmarks, components
        self.scale, self.gamma, self.C = scale, gamma, C

    def fit(self, X, y):
        self.reducer_ = None
        if self.name in REDUCERS:
            self.reducer_ = fit_reducer(
                REDUCERS[self.name], X, self.components, self.scale, self.landmarks
            )
        X = self._reduced(X)
        gamma = self.gamma / typical_distance(X) ** 2
        self.machine_ = SVC(C=self.C, gamma=gamma) if self.name == "SVM" else RVC(gamma=gamma)
        self.classes_ = self.machine_.fit(X, y).classes_
        return self

    def _reduced(self, X):
        return X if self.reducer_ is None else self.reducer_.transform(X)

    def predict(self, X):
        return self.machine_.predict(self._reduced(X))

    @property
    def vectors(self):
        return len(self.machine_.support_ if self.name == "SVM" else self.machine_.relevance_)


def separability(Z, y):
    """Between-class over within-class distance, and the same for variance."""
    ids, own = np.unique(y, return_inverse=True)
    means = np.array([Z[y == id_].mean(axis=0) for id_ in ids])
    within = np.linalg.norm(Z - means[own], axis=1)
    between = np.linalg.norm(means[:, None] - means, axis=2)[np.triu_indices(len(ids), 1)]
    return between.mean() / within.mean(), means[own].var(axis=0).sum() / np.mean(within**2)


def mcnemar(first_right, second_right):
    """McNemar's z, positive if the first method is the better, and its two-sided p."""
    wins = (first_right & ~second_right).sum()
    losses = (second_right & ~first_right).sum()
    z = float(wins - losses) / sqrt(max(wins + losses, 1))
    return z, erfc(abs(z) / sqrt(2))
