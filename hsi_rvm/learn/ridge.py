"""Kernel ridge regression on one-hot labels: the dense teacher, and the judge of settings."""

import numpy as np
from scipy.linalg import lapack, solve

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.learn.kernels import Expansion, Kernel

_ROWS_PER_PART = 2048
_SHARPNESS = np.geomspace(2, 14, 10)


def softmax(scores: Array) -> Array:
    shares: Array = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))


def held_out_scores(gram: Array, targets: Array, groups: Array, ridge: float) -> Array:
    """Each row's output had its whole group been left out of the fit.

    With G = (K + ridge I)^-1, group g's residuals are (G_gg)^-1 (G T)_g.
    """
    root = _inverse_factor(gram + ridge * np.eye(len(gram)))
    weights = root.T @ (root @ (targets - 1 / targets.shape[1]))
    residuals = weights / np.einsum("ij,ij->j", root, root)[:, None]
    labels, sizes = np.unique(groups, return_counts=True)
    for label in labels[sizes > 1]:
        rows = np.flatnonzero(groups == label)
        block = root[:, rows]
        residuals[rows] = np.linalg.solve(block.T @ block, weights[rows])
    return np.asarray(targets - residuals)


def _inverse_factor(matrix: Array) -> Array:
    """L^-1, where matrix = L L^T."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix).T, lower=0, overwrite_c=1)[0].T)


def brier_score(scores: Array, targets: Array, weights: Array) -> float:
    """The outputs' Brier score at their best sharpness. Unlike log loss, it bears a wrong label."""
    losses = [((softmax(s * scores) - targets) ** 2).sum(axis=1) @ weights for s in _SHARPNESS]
    return float(min(losses) / weights.sum())


def fit_ridge(
    kernel: Kernel, X: Array, targets: Array, ridge: Array, centres: Array, threads: int | None
) -> Expansion:
    """Minimise sum_n |f(x_n) - t_n|^2 / ridge_n + |f|^2, with f spanned by the rows `centres`.

    With fewer centres than rows, every row still counts, and memory does not grow with them.
    """
    count, vectors = targets.shape[1], X[centres].astype(np.float64)
    gram = kernel(vectors, vectors)
    if len(centres) == len(X):
        gram[np.diag_indices_from(gram)] += ridge
        weights = solve(gram.T, targets - 1 / count, assume_a="pos", overwrite_a=True)
    else:

        def moments(part: slice) -> Array:
            trust = ridge[part] ** -0.5
            across = kernel(vectors, X[part].astype(np.float64)) * trust
            wanted = (targets[part] - 1 / count) * trust[:, None]
            return np.hstack([across @ across.T, across @ wanted])

        parts = [slice(at, at + _ROWS_PER_PART) for at in range(0, len(X), _ROWS_PER_PART)]
        total = np.hstack([gram, np.zeros((len(gram), count))])
        for first in range(0, len(parts), 4):  # a few at a time, as each result is large
            total += sum(thread_map(moments, parts[first : first + 4], threads))
        system = total[:, :-count]
        jitter = 1e-14 * np.trace(system) * np.eye(len(gram))
        weights = np.linalg.solve(system + jitter, total[:, -count:])
    return Expansion(kernel, vectors, np.ascontiguousarray(weights.T), np.full(count, 1 / count))
