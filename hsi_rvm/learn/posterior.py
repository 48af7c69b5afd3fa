"""The Laplace approximation to the weights' posterior, shared by both solvers.

Notation follows Tipping (2001). `basis` is Phi transposed: (bases, rows). A noise precision
`beta` of 0 stands for the Bernoulli likelihood, and a positive one for the Gaussian.
"""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.compute.tiles import add_lower_products

_NEWTON_STEPS = 50
_NEWTON_GAIN = 1e-4  # in log probability
_HALVINGS = 20
_ROWS_PER_PASS = 128
_SURE_ODDS = 1e-7  # a row this far from the boundary is left out of the Hessian


@compiled
def likelihood(
    y: Array, targets: Array, weights: Array, beta: float, slope: Array, curvature: Array
) -> float:
    """log p(t | y). Fills its first derivative in y, and minus its second, diag(B)."""
    total = 0.0
    for n in range(len(y)):
        if beta > 0:
            error = targets[n] - y[n]
            total += weights[n] * (np.log(beta / (2 * np.pi)) - beta * error * error) / 2
            slope[n], curvature[n] = weights[n] * beta * error, weights[n] * beta
        else:
            # Most rows of a one-vs-rest problem lie far from the boundary and need no logarithm.
            odds = np.exp(-abs(y[n])) if abs(y[n]) < 25 else 0.0
            tail = np.log(1 + odds) if odds > 1e-4 else odds
            likelier = 1 / (1 + odds)
            total += weights[n] * (targets[n] * y[n] - max(y[n], 0.0) - tail)
            slope[n] = weights[n] * (targets[n] - (likelier if y[n] > 0 else odds * likelier))
            curvature[n] = weights[n] * odds * likelier * likelier if odds > _SURE_ODDS else 0.0
    return total


@compiled
def inverse_root(matrix: Array) -> Array:
    """R = L^-1 where matrix = L L^T, so that its inverse is R^T R. It reads the lower half.

    A pivot lost to rounding, as between near-duplicate bases, is raised to a floor: this
    factorisation cannot fail.
    """
    size = len(matrix)
    lower, root = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = rest / lower[j, j]
            else:
                lower[i, i] = np.sqrt(max(rest, 1e-13 * matrix[i, i]))
        root[i, i] = 1 / lower[i, i]
        for j in range(i):
            factor = lower[i, j] / lower[i, i]
            for k in range(j + 1):
                root[i, k] -= factor * root[j, k]
    return root


@compiled
def _posterior_root(basis: Array, curvature: Array, alpha: Array) -> Array:
    """R with Sigma = (Phi^T B Phi + A)^-1 = R^T R."""
    rows, count = np.empty(len(curvature), np.int64), 0
    for n in range(len(curvature)):
        rows[count] = n
        count += curvature[n] > 0
    size, roots = len(basis), np.sqrt(curvature)
    lower, scaled = np.zeros((size, size)), np.zeros((size, _ROWS_PER_PASS))
    for first in range(0, count, _ROWS_PER_PASS):
        part = rows[first : min(first + _ROWS_PER_PASS, count)]
        for m in range(size):
            for i in range(len(part)):
                scaled[m, i] = basis[m, part[i]] * roots[part[i]]
        add_lower_products(scaled, len(part), lower)
    for m in range(size):
        lower[m, m] += alpha[m]
    return inverse_root(lower)


@compiled
def _log_prior(alpha: Array, mean: Array) -> float:
    total = 0.0
    for m in range(len(mean)):
        total -= alpha[m] * mean[m] * mean[m] / 2
    return total


@compiled
def find_mode(
    basis: Array, targets: Array, weights: Array, beta: float, alpha: Array, start: Array
) -> tuple[Array, Array, Array, Array, float]:
    """Maximise log p(t | w) - w^T A w / 2 by Newton steps with step halving.

    Returns the mode, R with Sigma = R^T R, the likelihood's slope and curvature at each row, and
    the log evidence, log p(t | w) - w^T A w / 2 + log |A| / 2 + log |Sigma| / 2.
    """
    slope, curvature = np.empty(len(targets)), np.empty(len(targets))
    # The move from zero to `start` counts as the first step, so a wild start is halved too.
    origin, mean, step = np.zeros(len(start)), start.copy(), start.copy()
    objective = likelihood(np.zeros(len(targets)), targets, weights, beta, slope, curvature)
    for iteration in range(_NEWTON_STEPS):
        for halving in range(_HALVINGS + 1):
            value = likelihood(np.dot(mean, basis), targets, weights, beta, slope, curvature)
            value += _log_prior(alpha, mean)
            if value >= objective or halving == _HALVINGS:
                break
            share = 0.5 if halving < _HALVINGS - 1 else 0.0  # the last try gives the step up
            for m in range(len(mean)):
                step[m] *= share
                mean[m] = origin[m] + step[m]
        root = _posterior_root(basis, curvature, alpha)
        gradient = np.dot(basis, slope)
        for m in range(len(mean)):
            gradient[m] -= alpha[m] * mean[m]
        whitened = np.dot(root, gradient)
        stuck = iteration > 0 and value <= objective
        settled = stuck or np.dot(whitened, whitened) / 2 < _NEWTON_GAIN
        objective = value
        origin, step = mean.copy(), np.dot(whitened, root)
        for m in range(len(mean)):
            mean[m] += step[m]
        if beta > 0:  # the Gaussian objective is quadratic, so one step is exact
            objective += np.dot(whitened, whitened) / 2
        if settled or beta > 0:
            break
    # The last step is taken on the quadratic itself, so that Phi^T slope = A w holds exactly.
    # The sequential solver divides by tiny numbers, and would magnify any remainder.
    moved = np.dot(step, basis)
    for n in range(len(slope)):
        slope[n] -= curvature[n] * moved[n]
    for m in range(len(mean)):
        objective += np.log(alpha[m]) / 2 + np.log(root[m, m])
    return mean, root, slope, curvature, objective
