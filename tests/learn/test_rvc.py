"""The relevance vector classifier: its kernels, probabilities and partial fits."""

import pickle

import numpy as np
import pytest
from estimators import IRIS, SCHEMES, SOLVERS
from sklearn.datasets import make_blobs, make_classification
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler

from hsi_rvm import RVC
from hsi_rvm.learn.multiclass import binary_problems, probabilities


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


def test_limited_bases_and_thread_count():
    X, y = make_blobs(3000, centers=4, random_state=3)
    one, two = (RVC(max_basis=40, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert len(one.relevance_) <= 40
    assert one.score(X, y) > 0.9
    np.testing.assert_array_equal(one.dual_coef_, two.dual_coef_)
