import pickle
import warnings

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs, make_classification
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from hsi_rvm import KPCA, RVC, RVR, HsiRvmError, wavelet_kernel
from hsi_rvm.learn.multiclass import binary_problems, probabilities

SOLVERS = ["sequential", "mackay"]
SCHEMES = ["ovr", "ovo"]
IRIS = load_iris(return_X_y=True)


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


def not_mercer(X, Y):
    return sigmoid_kernel(X, Y, gamma=0.2, coef0=-1)


@pytest.mark.parametrize("kernel", ["wavelet", "rbf", "linear", "poly", not_mercer])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_kernels_classify_and_probabilities_agree(kernel, scheme):
    X, y = StandardScaler().fit_transform(IRIS[0]), IRIS[1]
    model = pickle.loads(pickle.dumps(RVC(kernel, multi_class=scheme).fit(X[::2], y[::2])))
    shares = model.predict_proba(X[1::2])
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert (shares.argmax(axis=1) == model.predict(X[1::2])).all()
    assert model.score(X[1::2], y[1::2]) > 0.88


def test_precomputed_kernel():
    X, y = IRIS
    assert cross_val_score(RVC("precomputed"), rbf_kernel(X, gamma=0.3), y, cv=3).mean() > 0.92


def test_outputs_and_variance_follow_the_formulas():
    X, y = make_classification(120, 4, random_state=0)
    model = RVC(gamma=0.2).fit(X, y)
    head = model.machine_.rvms[0]
    np.testing.assert_array_equal(model.relevance_vectors_, X[model.relevance_])
    own = np.searchsorted(model.machine_.relevance, head.vectors)
    phi = np.c_[np.ones(120), rbf_kernel(X, model.relevance_vectors_[own], gamma=0.2)]
    p = 1 / (1 + np.exp(-phi @ head.mean))
    fitted = phi @ head.mean
    phi[:, 1:] -= phi[:, 1:].mean(axis=0)  # the bias's prior is on the mean output
    covariance = np.linalg.inv(phi.T * (p * (1 - p)) @ phi + np.diag(head.alpha))
    mean, variance = model.predict_latent(X)
    np.testing.assert_allclose(mean[:, 0], fitted, atol=1e-9)
    np.testing.assert_allclose(variance[:, 0], np.diag(phi @ covariance @ phi.T), rtol=0.02)


def test_coupling_recovers_consistent_probabilities():
    truth = np.random.default_rng(0).dirichlet(np.ones(5), 20).T
    outputs = np.array([np.log(truth[a] / truth[b]) for a, b in binary_problems(5, "ovo")])
    np.testing.assert_allclose(probabilities(outputs, 5, "ovo"), truth, atol=1e-9)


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


@pytest.mark.parametrize("estimator", [RVC, RVR])
def test_solvers_reach_similar_evidence(estimator):
    X, y = make_classification(200, 5, flip_y=0.1, random_state=1)
    one, other = (estimator(solver=solver).fit(X, y).log_evidence_ for solver in SOLVERS)
    assert one == pytest.approx(other, rel=0.05)


def test_hyperprior_enters_the_fixed_point():
    x = np.linspace(-3, 3, 40)[:, None]
    y = np.sin(2 * x[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 40)
    head = RVR(solver="mackay", hyperprior=(2, 0.5)).fit(x, y).machine_.rvms[0]
    gamma = 1 - head.alpha * np.diag(head.root.T @ head.root)
    expected = (gamma + 2 * 2) / (head.mean**2 + 2 * 0.5)
    np.testing.assert_allclose(head.alpha[1:], expected[1:], rtol=0.02)


def test_class_weight_moves_the_boundary():
    X, y = make_classification(300, 4, weights=[0.9], class_sep=0.5, random_state=0)
    plain, balanced = (RVC(class_weight=w).fit(X, y).predict(X) for w in (None, "balanced"))
    assert balanced[y == 1].mean() > plain[y == 1].mean() + 0.1


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_partial_fit_learns_new_classes_in_bounded_memory(solver, scheme):
    X, y = make_blobs(800, centers=[[0, 0], [5, 0], [0, 5], [5, 5]], random_state=0)
    model = RVC(gamma=0.1, solver=solver, multi_class=scheme, memory_size=60)
    for batch in (np.isin(y, [1, 3]), y == 0, y == 2):
        model.partial_fit(X[batch][:150], y[batch][:150])
    assert list(model.classes_) == [0, 1, 2, 3]
    assert model.score(X, y) > 0.96
    assert len(model._memory.X) <= 60 + len(model.relevance_)


def test_partial_fit_extends_a_regression():
    x = np.linspace(-10, 10, 200)[:, None]
    y = np.sinc(x[:, 0] / np.pi) + np.random.default_rng(0).normal(0, 0.05, 200)
    model = RVR(gamma=0.1, memory_size=50).partial_fit(x[:100], y[:100])
    assert model.partial_fit(x[100:], y[100:]).score(x, y) > 0.95


def test_limited_bases_and_thread_count():
    X, y = make_blobs(3000, centers=4, random_state=3)
    one, two = (RVC(max_basis=40, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert len(one.relevance_) <= 40
    assert one.score(X, y) > 0.9
    np.testing.assert_array_equal(one.dual_coef_, two.dual_coef_)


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
