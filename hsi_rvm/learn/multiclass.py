"""Several classes from binary RVMs: one-vs-rest, and one-vs-one with pairwise coupling."""

from itertools import combinations

import numpy as np

from hsi_rvm.arrays import Array

SCHEMES = ("ovr", "ovo")
REST = -1


def binary_problems(classes: int, scheme: str) -> list[tuple[int, int]]:
    """For each RVM, the class that a positive score favours and its opponent."""
    if classes == 2 or scheme == "ovo":
        return [(second, first) for first, second in combinations(range(classes), 2)]
    return [(number, REST) for number in range(classes)]


def binary_targets(membership: Array, favoured: int, opponent: int) -> tuple[Array, Array]:
    """One RVM's rows and targets, from class probabilities (samples, classes), one-hot or soft."""
    if opponent == REST:
        return np.arange(len(membership)), membership[:, favoured]
    either = membership[:, favoured] + membership[:, opponent]
    rows = np.flatnonzero(either > 0.5)
    return rows, membership[rows, favoured] / either[rows]


def margins(scores: Array) -> Array:
    """How far the best class leads the second, for scores (samples, classes)."""
    ordered = np.sort(scores, axis=1)
    return np.asarray(ordered[:, -1] - ordered[:, -2])


def _sigmoid(scores: Array) -> Array:
    """Several times quicker than SciPy's expit. The bound keeps it a normal float32 above 0."""
    odds: Array = np.exp(np.minimum(-scores, 60))
    odds += 1
    return np.reciprocal(odds, out=odds)


def _couple(wins: Array, classes: int) -> Array:
    """Minimise sum (r_ji p_i - r_ij p_j)^2 with sum p = 1 (Wu, Lin and Weng, 2004, method 2)."""
    favoured, opponent = np.array(binary_problems(classes, "ovo")).T
    r = np.zeros((wins.shape[1], classes, classes))
    r[:, favoured, opponent] = wins.T.astype(np.float64).clip(1e-7, 1 - 1e-7)
    r[:, opponent, favoured] = 1 - r[:, favoured, opponent]
    system = -r * r.transpose(0, 2, 1)
    system[:, range(classes), range(classes)] = (r * r).sum(axis=1)
    # Adding 1 1^T makes the matrix regular, and only rescales the constrained solution.
    solution = np.linalg.solve(system + 1, np.ones((classes, 1))).squeeze(axis=2)
    return np.ascontiguousarray(solution.T.clip(1e-30), wins.dtype)


def probabilities(scores: Array, classes: int, scheme: str) -> Array:
    """Scores (RVMs, samples) to class probabilities (classes, samples) that sum to one."""
    if classes == 2:
        return _sigmoid(np.concatenate([-scores, scores]))
    chances = _sigmoid(scores)
    if scheme == "ovo":
        step = 2**20 // classes**2 + 1
        starts = range(0, chances.shape[1], step)
        chances = np.hstack([_couple(chances[:, at : at + step], classes) for at in starts])
    chances /= chances.sum(axis=0)
    return chances
