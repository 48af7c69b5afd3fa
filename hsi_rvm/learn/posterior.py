"""The Laplace approximation to the weights' posterior, shared by both solvers.

Notation follows Tipping (2001). `basis` is Phi transposed: (bases, rows). A noise precision
`beta` of 0 stands for the Bernoulli likelihood, and a positive one for the Gaussian.
"""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled, inner

_NEWTON_STEPS = 50
_NEWTON_GAIN = 1e-2  # in log probability. The last step is still taken
_HALVINGS = 20
_SURE_ODDS = 1e-7  # a row this far from the boundary is left out of the Hessian
_LEAST_PIVOT = 1e-13  # of its diagonal entry


@inner
def _evaluate(
    basis: Array, targets: Array, weights: Array, beta: float, alpha: Array, mean: Array,
    slope: Array, curvature: Array,
) -> float:  # fmt: skip
    """log p(t | w) - w^T A w / 2. Fills the likelihood's derivative in y, and minus its second."""
    total = 0.0
    scores = slope  # each score gives way to its slope
    for n in range(len(scores)):
        scores[n] = 0
    for m in range(len(mean)):
        weight = mean[m]
        total -= alpha[m] * weight * weight / 2
        for n in range(len(scores)):
            scores[n] += weight * basis[m, n]
    level = np.log(beta / (2 * np.pi)) if beta > 0 else 0.0
    for n in range(len(scores)):
        y = scores[n]
        if beta > 0:
            total += weights[n] * (level - beta * (targets[n] - y) * (targets[n] - y)) / 2
            slope[n] = weights[n] * beta * (targets[n] - y)
            curvature[n] = weights[n] * beta
        else:
            # Most rows of a one-vs-rest problem lie far from the boundary and need no logarithm.
            odds = np.exp(-abs(y)) if abs(y) < 25 else 0.0
            tail = np.log(1 + odds) if odds > 1e-4 else odds
            likelier = 1 / (1 + odds)
            total += weights[n] * (targets[n] * y - max(y, 0.0) - tail)
            slope[n] = weights[n] * (targets[n] - (likelier if y > 0 else odds * likelier))
            curvature[n] = weights[n] * odds * likelier * likelier if odds > _SURE_ODDS else 0.0
    return total


@inner
def _newton(
    basis: Array, alpha: Array, mean: Array, slope: Array, gram: Array, root: Array, step: Array
) -> float:
    """Fill R = L^-1, where gram + A = L L^T, and the Newton step. Return the gain that it promises.

    L takes the place of `gram`. A pivot lost to rounding, as between near-duplicate bases, is
    raised to a floor: unlike LAPACK's, this factorisation cannot fail.
    """
    lower = gram
    gain = 0.0
    for i in range(len(alpha)):
        pivot = gram[i, i] + alpha[i]
        for j in range(i + 1):
            rest = gram[i, j] if j < i else pivot
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = rest / lower[j, j] if j < i else np.sqrt(max(rest, _LEAST_PIVOT * pivot))
        for k in range(i):
            root[i, k] = 0
        root[i, i] = 1 / lower[i, i]
        for j in range(i):
            factor = lower[i, j] / lower[i, i]
            for k in range(j + 1):
                root[i, k] -= factor * root[j, k]
        gradient = -alpha[i] * mean[i]
        for n in range(len(slope)):
            gradient += basis[i, n] * slope[n]
        step[i] = gradient
    for i in range(len(alpha) - 1, -1, -1):  # R times the gradient, in its place
        whitened = 0.0
        for k in range(i + 1):
            whitened += root[i, k] * step[k]
        step[i] = whitened
        gain = gain + whitened * whitened / 2
    for k in range(len(alpha)):  # and then R^T times that
        total = 0.0
        for i in range(k, len(alpha)):
            total += root[i, k] * step[i]
        step[k] = total
    return gain


def _climb_in_numpy(
    basis: Array, targets: Array, weights: Array, beta: float, alpha: Array, vectors: Array,
    by_row: Array, squares: Array, _rows: Array, _space: Array,
) -> float:  # fmt: skip
    def objective(mean: Array) -> float:
        y = mean @ basis
        if beta > 0:
            logs = (np.log(beta / (2 * np.pi)) - beta * (targets - y) ** 2) / 2
        else:
            logs = targets * y - np.logaddexp(0, y)
        return float(weights @ logs - alpha @ mean**2 / 2)

    mean = np.zeros(len(alpha))
    step = vectors[1]
    for _ in range(_NEWTON_STEPS):
        tries = (mean + step / 2**n for n in range(_HALVINGS))
        before = objective(mean)
        mean = next((each for each in tries if objective(each) >= before), mean)
        y = mean @ basis
        expected = y if beta > 0 else np.exp(-np.logaddexp(0, -y))
        curvature = weights * (beta or expected * (1 - expected))
        slope = weights * (beta or 1) * (targets - expected)
        precision = basis * curvature @ basis.T
        precision += np.diag(alpha + _LEAST_PIVOT * precision.diagonal())
        root = np.linalg.inv(np.linalg.cholesky(precision))
        whitened = root @ (basis @ slope - alpha * mean)
        step = whitened @ root
        gain = whitened @ whitened / 2
        if beta > 0 or gain < _NEWTON_GAIN:
            break
    vectors[:2] = (mean, step)
    by_row[:2] = (slope, curvature)
    squares[0] = root
    return float(objective(mean) + gain)


@compiled(_climb_in_numpy)
def _climb(
    basis: Array, targets: Array, weights: Array, beta: float, alpha: Array, vectors: Array,
    by_row: Array, squares: Array, rows: Array, space: Array,
) -> float:  # fmt: skip
    """Return the objective that the last step promises. Beyond the results, arrays are scratch."""
    mean = vectors[0]
    step = vectors[1]
    origin = vectors[2]
    slope = by_row[0]
    curvature = by_row[1]
    roots = by_row[2]
    root = squares[0]
    gram = squares[1]
    gain = 0.0
    # The move from zero to the start counts as the first step, so a wild start is halved too.
    objective = _evaluate(basis, targets, weights, beta, alpha, mean, slope, curvature)
    for iteration in range(_NEWTON_STEPS):
        share = 1.0
        for halving in range(_HALVINGS + 1):
            for m in range(len(mean)):
                mean[m] = origin[m] + share * step[m]
            value = _evaluate(basis, targets, weights, beta, alpha, mean, slope, curvature)
            if value >= objective:
                break
            share = share / 2 if halving < _HALVINGS - 1 else 0.0  # the last try gives it up
        count = 0
        for n in range(len(curvature)):
            rows[count] = n
            roots[count] = np.sqrt(curvature[n])
            count += curvature[n] > 0  # keeps the row, without a branch
        count = max(count, 1)  # BLAS needs a row, and this one has no weight
        scaled = space[: len(mean) * count].reshape(len(mean), count)
        for m in range(len(mean)):
            for n in range(count):
                scaled[m, n] = basis[m, np.uint64(rows[n])] * roots[n]
        np.dot(scaled, scaled.T, gram)
        gain = _newton(basis, alpha, mean, slope, gram, root, step)
        stuck = iteration > 0 and value <= objective
        objective = value
        if beta > 0 or stuck or gain < _NEWTON_GAIN:  # a Gaussian's first step is exact
            break
        for m in range(len(mean)):
            origin[m] = mean[m]
    return objective + gain


def find_mode(
    basis: Array, targets: Array, weights: Array, beta: float, alpha: Array, start: Array
) -> tuple[Array, Array, Array, Array, float]:
    """Maximise log p(t | w) - w^T A w / 2 by Newton steps with step halving.

    Returns the mode, R with Sigma = R^T R, the likelihood's slope and curvature at each row, and
    the log evidence, log p(t | w) - w^T A w / 2 + log |A| / 2 + log |Sigma| / 2.
    """
    size, count = basis.shape
    vectors = np.zeros((3, size))
    by_row = np.empty((3, count))
    squares = np.zeros((2, size, size))
    vectors[1] = start
    rows = np.empty(count, np.int64)
    space = np.empty(basis.size)
    objective = _climb(basis, targets, weights, beta, alpha, vectors, by_row, squares, rows, space)
    mean, step, _ = vectors
    slope, curvature, _ = by_row
    root = squares[0]
    # The last step is taken on the quadratic itself, so that Phi^T slope = A w holds exactly.
    # The sequential solver divides by tiny numbers, and would magnify any remainder.
    slope -= curvature * (step @ basis)
    evidence = objective + np.log(alpha).sum() / 2 + np.log(root.diagonal()).sum()
    return mean + step, root, slope, curvature, float(evidence)
