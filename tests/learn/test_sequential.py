"""The solver's steps against the derivation, written out with dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indian_pines import CUBE, DRAWN, TEST, TRUTH
from random_samples import seeds
from scipy.stats import multivariate_normal

from hsi_rvm import classify, train
from hsi_rvm.learn import screening, sequential
from hsi_rvm.learn.problem import Problem, Start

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


def problem_and_state(columns, targets, variance):
    problem = Problem(columns, np.ones(8), 30, targets, np.ones(30), np.arange(8), True)
    return problem, problem.state(Start(np.arange(4), 1 / variance[:4], np.zeros(4)), BETA)


def evidence(columns, targets, variance):
    return multivariate_normal(cov=covariance(columns, variance)).logpdf(targets)


@given(seeds, st.sampled_from([1e-6, 1e-2, 0.3]))
def test_actions_keep_the_statistics_and_gain_the_marginal_likelihood(seed, tol):
    _, columns, targets, variance = regression(seed)
    _, state = problem_and_state(columns, targets, variance)
    before = evidence(columns, targets, variance)
    assert state.evidence == pytest.approx(before)
    S, Q = sequential.statistics(state, columns[4:])
    gain = sequential.act(S, Q, variance, tol, np.empty(8))
    for ours, theirs in zip((S, Q), recomputed(columns, targets, variance), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
    # Each of up to 7 deletions is counted as at least 2 tol.
    assert gain == pytest.approx(evidence(columns, targets, variance) - before, abs=14 * tol)


@given(seeds)
def test_screening_equals_the_statistics(seed):
    _, columns, targets, variance = regression(seed)
    ratio = screening.ranked(*problem_and_state(columns, targets, variance), 0)
    S, Q = recomputed(columns, targets, variance)
    np.testing.assert_allclose(ratio, Q**2 / np.diag(S), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("bands", [[10], [5, 30], [8, 18, 30]])
def test_a_cube_of_few_bands_whose_bases_are_near_copies(bands):
    cube = CUBE[..., bands]
    result = classify(cube, train(cube, TRUTH * DRAWN, validate=False).model, confidence=True)
    assert np.isfinite(result.confidence).all() and (result.classes == TRUTH)[TEST].mean() > 0.4
