"""The other methods, against scikit-learn's own searches."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC

from hsi_rvm.learn.peers import Lesson, tuned_pls, tuned_svm

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 150, 8))
TRIALS = list(KFold(3).split(X))


def test_the_svm_is_that_of_a_grid_search():
    y = (np.hypot(X[:, 0], X[:, 1]) + RNG.normal(0, 0.2, 150) > 1.2).astype(int)
    grid = {"C": [1, 10, 100, 1000, 10_000], "gamma": np.array([0.04, 0.2, 1, 4]) / 8}
    theirs = GridSearchCV(SVC(), grid, cv=TRIALS).fit(X, y).predict(NEW)
    assert np.mean(tuned_svm(Lesson(X, y, TRIALS, 0))(NEW) == theirs) > 0.97


def test_pls_is_that_of_a_grid_search():
    mixed = X @ RNG.normal(size=(8, 8))
    y = X[:, :1] + RNG.normal(0, 1, (150, 1))
    search = GridSearchCV(
        PLSRegression(scale=False),
        {"n_components": range(1, 9)},
        cv=TRIALS,
        scoring="neg_mean_squared_error",
    )
    theirs = search.fit(mixed, y).predict(NEW)
    np.testing.assert_allclose(tuned_pls(Lesson(mixed, y, TRIALS, 0))(NEW), theirs, atol=1e-6)
