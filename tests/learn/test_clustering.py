"""Rows that stand for many."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from hsi_rvm.learn.clustering import cluster_means, farthest_first, k_means


@given(st.integers(0, 999), st.integers(2, 40))
def test_no_row_is_further_from_the_chosen_than_they_are_from_each_other(seed, count):
    X = np.random.default_rng(seed).standard_cauchy((30, 3))
    chosen = farthest_first(X, count)
    assert len(set(chosen)) == min(count, 30)
    assert cdist(X, X[chosen]).min(axis=1).max() <= pdist(X[chosen]).min() + 1e-6


def test_k_means_finds_clusters_that_lie_apart():
    centres = np.array([[0, 0], [9, 0], [0, 9]])
    X = np.tile(centres, (200, 1)) + np.random.default_rng(0).normal(size=(600, 2))
    np.testing.assert_allclose(cluster_means(k_means(X, 3), X), centres, atol=0.2)
