"""A few rows or centres that stand for many."""

import numpy as np

from hsi_rvm.arrays import Array

_LLOYD_STEPS = 6


def nearest(X: Array, centres: Array) -> Array:
    """For each row of X, the number of the nearest centre."""
    gaps = (centres**2).sum(axis=1) - 2 * X @ centres.T  # |x - c|^2, less |x|^2
    return np.asarray(gaps.argmin(axis=1))


def cluster_means(clusters: Array, values: Array) -> Array:
    """The mean row of `values` for each cluster. None may be empty."""
    membership = clusters == np.arange(clusters.max() + 1)[:, None]
    sums = membership.astype(values.dtype) @ values
    return np.asarray(sums / np.bincount(clusters)[:, None].astype(values.dtype))


def k_means(X: Array, count: int) -> Array:
    """Each row's cluster, of at most `count`. It starts from the first rows."""
    centres = X[:count]
    for _ in range(_LLOYD_STEPS):
        _, clusters = np.unique(nearest(X, centres), return_inverse=True)
        centres = cluster_means(clusters, X)
    return np.asarray(clusters)


def farthest_first(X: Array, count: int) -> Array:
    """At most `count` rows that leave no row far from all of them (Gonzalez, 1985)."""
    squares = np.einsum("ij,ij->i", X, X)
    gaps = np.full(len(X), np.inf, X.dtype)  # squared, to the nearest that has been chosen
    chosen = []
    for _ in range(min(count, len(X))):
        row = int(gaps.argmax())
        chosen.append(row)
        np.minimum(gaps, squares - 2 * (X @ X[row]) + squares[row], out=gaps)
        gaps[row] = -np.inf
    return np.array(chosen)
