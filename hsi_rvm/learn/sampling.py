"""Drawing rows so that small classes are not lost."""

import numpy as np

from hsi_rvm.arrays import Array, frequencies, ranks_within


def members(groups: Array) -> list[Array]:
    """The rows of each group, in the groups' ascending order."""
    if not len(groups):
        return []
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order])) + 1
    return np.split(order, starts)


def spread_over(groups: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` random rows, ascending. A group's share grows as the square root of its size.

    Every group gets a row before any gets a second.
    """
    order = rng.permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    ordered = groups[order]
    turn = ranks_within(ordered) / np.sqrt(frequencies(ordered))
    first_turns = np.argsort(turn, kind="stable")[:count]
    return np.sort(order[first_turns])


def standing_for(groups: Array, sample: Array, weights: Array) -> Array:
    """Weights for the rows of `sample` under which each group weighs what it does in full."""
    whole = np.bincount(groups, weights)
    drawn = np.bincount(groups[sample], weights[sample])
    return np.asarray(weights[sample] * whole[groups[sample]] / drawn[groups[sample]])


def drawn_about(
    X: Array, count: int, rng: np.random.Generator, nearest: int, jitter: float
) -> Array:
    """New rows like those of X: each lies on the way from one to another, with a step aside.

    The other is one of the `nearest`, or for every third any row. The step is `jitter` times one
    that parts some other row from a near one.
    """
    squares = np.einsum("ij,ij->i", X, X)
    near = np.argsort(squares - 2 * X @ X.T, axis=1)[:, : nearest + 1]
    start, aside, anywhere = rng.integers(len(X), size=(3, count))
    end_rank, beside_rank = rng.integers(near.shape[1], size=(2, count))
    end = near[start, end_rank]
    end[::3] = anywhere[::3]
    way = rng.uniform(0, 0.5, (count, 1)) * (X[end] - X[start])
    step = X[near[aside, beside_rank]] - X[aside]
    return np.asarray(X[start] + way + jitter * step, X.dtype)
