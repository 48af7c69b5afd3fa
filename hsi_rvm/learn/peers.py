"""The methods that an analyst would use instead, from scikit-learn.

Each takes a `Lesson` and returns a function from standardised spectra to predictions.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from hsi_rvm.arrays import Array
from hsi_rvm.progress import stop_if_cancelled

_COSTS = (1, 10, 100, 1000, 10_000)
_GAMMAS = (0.04, 0.2, 1, 4)  # over the number of bands
_SVM_STEPS = 10  # for each row. The highest costs need not converge on noisy labels
_TREES = 100
_MOST_TALLIES = 300_000  # of a tree: each leaf keeps one for every class, which takes memory
_MOST_COMPONENTS = 30
_PLS_STEPS = 30  # for each component


class Lesson(NamedTuple):
    X: Array  # standardised (rows, bands)
    y: Array  # class ids (rows,), or values (rows, values)
    folds: Sequence[tuple[Array, Array]]  # rows to train on and to test on, to choose settings
    seed: int


Predict = Callable[[Array], Array]
Peer = Callable[[Lesson], Predict]


def _svm(gram: Array, y: Array, cost: float) -> SVC:
    stop_if_cancelled()
    return SVC(C=cost, kernel="precomputed", max_iter=_SVM_STEPS * len(y) + 1000).fit(gram, y)


def tuned_svm(lesson: Lesson) -> Predict:
    """With an RBF kernel. Its matrix is computed here, which is quicker for many bands."""
    X, y, folds, _ = lesson
    gammas = np.array(_GAMMAS) / X.shape[1]
    right = np.zeros((len(_COSTS), len(gammas)))
    for train, test in folds:
        for column, gamma in enumerate(gammas):
            gram = rbf_kernel(X[train], gamma=gamma)
            across = rbf_kernel(X[test], X[train], gamma=gamma)
            for row, cost in enumerate(_COSTS):
                right[row, column] += np.sum(_svm(gram, y[train], cost).predict(across) == y[test])
    right[len(_COSTS) // 2, len(gammas) // 2] += 0.5  # the middle of the grid wins a tie
    row, column = divmod(int(right.argmax()), len(gammas))
    kernel = partial(rbf_kernel, Y=X, gamma=gammas[column])
    svm = _svm(kernel(X), y, _COSTS[row])
    return lambda spectra: np.asarray(svm.predict(kernel(spectra)))


def forest_of_classes(lesson: Lesson) -> Predict:
    X, y, _, seed = lesson
    affordable = _MOST_TALLIES // len(np.unique(y))
    leaves = affordable if affordable < len(X) else None
    forest = RandomForestClassifier(_TREES, max_leaf_nodes=leaves, random_state=seed).fit(X, y)
    return lambda spectra: np.asarray(forest.predict(spectra))


def forest_of_values(lesson: Lesson) -> Predict:
    X, y, _, seed = lesson
    scale = _scale_of(y)
    forest = RandomForestRegressor(_TREES, max_features="sqrt", random_state=seed)
    forest.fit(X, np.squeeze(y / scale))
    return lambda spectra: np.asarray(forest.predict(spectra).reshape(len(spectra), -1) * scale)


def _scale_of(values: Array) -> Array:
    """So that a quantity in large units does not decide for the others."""
    deviations = values.std(axis=0)
    return np.where(deviations > 0, deviations, 1)


def _pls(X: Array, targets: Array, components: int) -> PLSRegression:
    stop_if_cancelled()
    most = max(min(components, len(X) - 1, X.shape[1]), 1)
    return PLSRegression(most, scale=False, max_iter=_PLS_STEPS).fit(X, targets)


def _by_components(pls: PLSRegression, X: Array) -> Iterator[Array]:
    """The predictions from one component, from two, and so on up to the most."""
    scores = pls.transform(X)
    for count in range(1, _MOST_COMPONENTS + 1):
        yield scores[:, :count] @ pls.y_loadings_[:, :count].T + pls.intercept_


def _tuned_pls(lesson: Lesson, targets: Array, loss: Callable[[Array, Array], float]) -> Predict:
    """`loss` is of the predicted targets and the true ones."""
    X = lesson.X.astype(float)
    losses = np.zeros(_MOST_COMPONENTS)
    for train, test in lesson.folds:
        pls = _pls(X[train], targets[train], _MOST_COMPONENTS)
        losses += [loss(found, targets[test]) for found in _by_components(pls, X[test])]
    pls = _pls(X, targets, int(losses.argmin()) + 1)
    return lambda spectra: np.asarray(pls.predict(spectra))


def tuned_pls(lesson: Lesson) -> Predict:
    def squared_error(found: Array, true: Array) -> float:
        return float(((found - true) ** 2).sum())

    scale = _scale_of(lesson.y)
    predict = _tuned_pls(lesson, lesson.y / scale, squared_error)
    return lambda spectra: predict(spectra) * scale


def tuned_pls_da(lesson: Lesson) -> Predict:
    def errors(found: Array, true: Array) -> float:
        return float(np.sum(found.argmax(axis=1) != true.argmax(axis=1)))

    ids = np.unique(lesson.y)
    predict = _tuned_pls(lesson, (lesson.y[:, None] == ids).astype(float), errors)
    return lambda spectra: ids[predict(spectra).argmax(axis=1)]
