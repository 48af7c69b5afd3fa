"""What the estimators share: conventions, both solvers, weights and awkward data."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from estimators import IRIS, SCHEMES, SOLVERS
from sklearn.datasets import load_iris, make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from hsi_rvm import KPCA, RVC, RVR, HsiRvmError


@parametrize_with_checks(
    [
        KPCA(n_components=2),
        *(RVR(solver=solver) for solver in SOLVERS),
        *(RVC(solver=solver, multi_class=scheme) for solver in SOLVERS for scheme in SCHEMES),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), KPCA(4), RVC())
    grid = {"kpca__scale": [3.0, "auto"], "rvc__multi_class": SCHEMES}
    assert GridSearchCV(pipeline, grid, cv=3).fit(*IRIS).best_score_ > 0.92


@pytest.mark.parametrize("estimator", [RVC, RVR])
def test_solvers_reach_similar_evidence(estimator):
    X, y = make_classification(200, 5, flip_y=0.1, random_state=1)
    one, other = (estimator(solver=solver).fit(X, y).log_evidence_ for solver in SOLVERS)
    assert one == pytest.approx(other, rel=0.05)


def awkward_problems():
    X, y = make_blobs(60, centers=3, cluster_std=0.1, random_state=0)
    yield "separable", X, y, {}
    yield "duplicates", np.tile(X, (3, 1)), np.r_[y, y, (y + 1) % 3], {}
    yield "near duplicates", np.r_[X, X + 1e-10], np.r_[y, y], {}
    yield "constant", np.ones_like(X), y, {}
    yield "zero", np.zeros_like(X), y, {"kernel": "linear"}
    yield "class of one", X, np.r_[y[:-1], 7], {}
    yield "wide", X, y, {"gamma": 1e-14}
    yield "narrow", X, y, {"gamma": 1e12}
    yield "narrow wavelet", X, y, {"kernel": "wavelet", "scale": 1e-9}
    yield "huge", X * 1e12, y, {"kernel": "poly", "gamma": 1.0}
    yield "two rows", X[:2], np.array([0, 1]), {}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("problem", list(awkward_problems()), ids=lambda problem: problem[0])
def test_awkward_data_gives_finite_answers(problem, solver):
    name, X, y, parameters = problem
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        classifier = RVC(solver=solver, **parameters).fit(X, y)
        assert np.isfinite(classifier.predict_proba(X)).all()
        regressor = RVR(solver=solver, **parameters).fit(X, y)
        assert np.isfinite(regressor.predict(X, return_std=True)).all()
    if name in ("separable", "duplicates", "near duplicates"):
        assert classifier.score(X[:60], y[:60]) == 1


def test_an_unfinished_fit_says_so():
    with pytest.warns(ConvergenceWarning):
        assert not RVC(max_iter=1).fit(*IRIS).converged_


@pytest.mark.parametrize("bad", [{"solver": "x"}, {"gamma": -1}, {"kernel": "x"}, {"tol": "a"}])
def test_bad_parameters_are_named(bad):
    with pytest.raises(HsiRvmError, match=next(iter(bad))):
        RVC(**bad).fit(*IRIS)


@pytest.mark.parametrize("solver", ["sequential", "mackay"])
@pytest.mark.parametrize("weight", [1 / 150, 1e5, 1e12])
def test_uniform_weights_of_any_size(solver, weight):
    X, y = load_iris(return_X_y=True)
    assert RVC(solver=solver).fit(X, y, weight).score(X, y) > 0.95
    assert RVR(solver=solver).fit(X[:, :3], X[:, 3], weight).score(X[:, :3], X[:, 3]) > 0.9


def test_many_rows_of_few_values():
    X = np.random.default_rng(0).integers(0, 5, (200_000, 2))
    assert RVC().fit(X, X.sum(axis=1) % 3, 20).score(X, X.sum(axis=1) % 3) == 1


def test_a_refused_refit_keeps_the_model():
    X, y = load_iris(return_X_y=True)
    expected = (fitted := RVC().fit(X, y)).predict(X)
    with pytest.raises(HsiRvmError):
        fitted.fit(X[:, :2], y * 0)
    assert np.array_equal(fitted.predict(X), expected)


def test_concurrent_fits_leave_blas_as_it_was():
    X, y = load_iris(return_X_y=True)
    RVC().fit(X, y)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda _: RVC().fit(X, y), range(12)))
        assert threadpool_info() == before
