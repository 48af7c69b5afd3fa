"""The solver's steps against the derivation, written out with dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from hsi_rvm.learn import screening, sequential
from hsi_rvm.learn.posterior import find_mode, inverse_root
from hsi_rvm.learn.problem import Problem, Start

seeds = st.integers(0, 2**32 - 1)
BETA = 4.0


def regression(seed):
    rng = np.random.default_rng(seed)
    return (
        rng,
        rng.normal(size=(8, 30)),
        rng.normal(size=30),
        np.r_[rng.uniform(0.1, 3, 4), [0] * 4],
    )


def covariance(columns, variance):
    return np.eye(30) / BETA + columns.T * variance @ columns


def recomputed(columns, targets, variance):
    inverse = np.linalg.inv(covariance(columns, variance))
    return columns @ inverse @ columns.T, columns @ inverse @ targets


def mode(columns, targets, variance):
    return find_mode(columns[:4], targets, np.ones(30), BETA, 1 / variance[:4], np.zeros(4))


@given(seeds)
def test_rank_one_updates_equal_a_recomputation(seed):
    rng, columns, targets, variance = regression(seed)
    mean, root, slope, curvature, _ = mode(columns, targets, variance)
    S, Q = sequential.statistics(columns, slope, curvature, root, 1 / variance[:4], mean)
    for _ in range(12):
        value = rng.choice([0, rng.uniform(0.01, 5)])
        sequential.set_variance(S, Q, variance, rng.integers(8), value)
        for ours, theirs in zip((S, Q), recomputed(columns, targets, variance), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-6)


@given(seeds, st.integers(0, 7))
def test_evidence_and_gain_are_the_marginal_likelihood(seed, i):
    _, columns, targets, variance = regression(seed)
    before = multivariate_normal(cov=covariance(columns, variance)).logpdf(targets)
    assert mode(columns, targets, variance)[-1] == pytest.approx(before)
    S, Q = recomputed(columns, targets, variance)
    variance[i], gain = sequential.best_variance(S[i, i], Q[i], variance[i])
    after = multivariate_normal(cov=covariance(columns, variance)).logpdf(targets)
    assert gain == pytest.approx(after - before, abs=1e-7)


@given(seeds)
def test_screening_equals_the_statistics(seed):
    _, columns, targets, variance = regression(seed)
    _, root, slope, curvature, _ = mode(columns, targets, variance)
    factors = np.vstack([root @ (columns[:4] * curvature), slope])
    ratio = screening.screen(columns.T.copy(), np.arange(30), factors, curvature)
    S, Q = recomputed(columns, targets, variance)
    np.testing.assert_allclose(ratio, Q**2 / np.diag(S), rtol=1e-6, atol=1e-9)
    problem = Problem(
        columns.T.copy(), np.ones(8), np.arange(30), targets, np.ones(30), np.arange(8), True
    )
    state = problem.state(Start(np.arange(4), 1 / variance[:4], np.zeros(4)), BETA)
    np.testing.assert_allclose(screening.ranking(problem)(state), ratio, rtol=1e-6, atol=1e-9)


@given(seeds, st.sampled_from([0.0, 1.0, 1e4]))
def test_mode_is_found_from_any_start(seed, wildness):
    rng = np.random.default_rng(seed)
    basis, targets, weights = rng.normal(size=(3, 40)), rng.random(40), rng.uniform(1, 2, 40)

    def loss(w):
        y = w @ basis
        return weights @ (np.logaddexp(0, y) - targets * y) + w @ w / 2

    found = find_mode(basis, targets, weights, 0.0, np.ones(3), rng.normal(size=3) * wildness)[0]
    assert loss(found) == pytest.approx(minimize(loss, np.zeros(3)).fun, abs=1e-3)


def test_a_singular_matrix_still_has_a_finite_root():
    assert np.isfinite(inverse_root(np.ones((4, 4)))).all()
