"""Kernel ridge regression about the targets' mean, and its held-out predictions in closed form."""

import numpy as np
from scipy.linalg import lapack, solve

from hsi_rvm.arrays import Array, renumbered
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.sampling import members
from hsi_rvm.progress import stop_if_cancelled

_ROWS_PER_PART = 2048
_PROBED_AT_ONCE = 64  # rows


class HeldOutRidge:
    """What the fit to X (rows, features) would give, had each group of rows been left out.

    With G = (K + ridge I)^-1 and weights A = G T, leaving out group g gives it the residuals
    R_g = (G_gg)^-1 A_g, and changes the weights to A - G_:g R_g.
    """

    def __init__(self, kernel: Kernel, X: Array, targets: Array, ridge: Array | float) -> None:
        self._kernel = kernel
        self._X = X
        self._targets = targets
        gram = kernel(X.astype(np.float64), X)
        gram[np.diag_indices_from(gram)] += ridge
        upper, _ = lapack.dpotri(np.linalg.cholesky(gram).T, overwrite_c=True)
        self._inverse = upper + np.triu(upper, 1).T
        self._level = targets.mean(dtype=float)
        self._weights = self._inverse @ (targets - self._level)

    def _residuals(self, groups: Array) -> Array:
        residuals: Array = self._weights / np.diag(self._inverse)[:, None]
        for rows in members(groups):
            if len(rows) > 1:
                block = self._inverse[np.ix_(rows, rows)]
                residuals[rows] = np.linalg.solve(block, self._weights[rows])
        return residuals

    def scores(self, groups: Array) -> Array:
        """Each row's scores (rows, targets) without its group."""
        return np.asarray(self._targets - self._residuals(groups))

    def scores_at(self, probes: Array, groups: Array, rows: Array) -> Array:
        """The scores at probes[n] (probes, features) without the group of rows[n]."""
        residuals = self._residuals(groups)
        everyone = members(groups)
        number = renumbered(groups)
        basis = self._kernel.against(self._X)
        out = np.empty((*probes.shape[:2], self._targets.shape[1]), np.float32)
        for own in members(groups[rows]):
            stop_if_cancelled()
            group = number[rows[own[0]]]
            left_out = everyone[group]
            weights = self._weights - self._inverse[left_out].T @ residuals[left_out]
            for start in range(0, len(own), _PROBED_AT_ONCE):
                part = own[start : start + _PROBED_AT_ONCE]
                planes = np.ascontiguousarray(probes[part].reshape(-1, probes.shape[2]).T)
                found = basis(planes).T @ weights.astype(planes.dtype) + self._level
                out[part] = found.reshape(len(part), *out.shape[1:])
        return out


def fit_ridge(
    kernel: Kernel, X: Array, targets: Array, ridge: Array, centres: Array, threads: int | None
) -> Expansion:
    """Minimise sum_n |f(x_n) - t_n|^2 / ridge_n + |f|^2, with f spanned by the rows `centres`.

    With fewer centres than rows, every row still counts, and memory does not grow with them.
    """
    count = targets.shape[1]
    level = targets.mean(dtype=float)
    vectors = X[centres].astype(np.float64)
    gram = kernel(vectors, vectors)
    if len(centres) == len(X):
        gram[np.diag_indices_from(gram)] += ridge
        weights = solve(gram.T, targets - level, assume_a="pos", overwrite_a=True)
    else:

        def moments(part: slice) -> Array:
            trust = ridge[part] ** -0.5
            across = kernel(vectors, X[part].astype(np.float64)) * trust
            wanted = (targets[part] - level) * trust[:, None]
            return np.hstack([across @ across.T, across @ wanted])

        parts = [slice(at, at + _ROWS_PER_PART) for at in range(0, len(X), _ROWS_PER_PART)]
        total = np.hstack([gram, np.zeros((len(gram), count))])
        for first in range(0, len(parts), 4):  # a few at a time, as each result is large
            total += sum(thread_map(moments, parts[first : first + 4], threads))
        system = total[:, :-count]
        jitter = 1e-14 * np.trace(system) * np.eye(len(gram))
        weights = np.linalg.solve(system + jitter, total[:, -count:])
    return Expansion(kernel, vectors, np.ascontiguousarray(weights.T), np.full(count, level))
