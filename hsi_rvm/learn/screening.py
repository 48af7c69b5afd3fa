"""Ranking candidate bases by Q^2 / S, for the sequential solver to shortlist.

With Sigma = R^T R, a candidate phi has S = phi^T B phi - |R Phi^T B phi|^2 and Q = phi^T slope.
"""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.learn.problem import Problem, State

_NEGLIGIBLE_ROW = 1e-3  # of the largest curvature
_LEAST_CURVATURE = 1e-30
_DUPLICATE = 1e-10  # a candidate with less of its norm outside the model adds only rounding
_PART = 48  # candidates that stay in cache together
# Many candidates are near copies, so about this many are scored in a round, and they take turns.
_SCREENED = 160
_MOST_TURNS = 6


def _ratios_in_numpy(
    design: Array, turns: int, rows: Array, roots: Array, factors: Array, _space: Array,
    _products: Array, ratio: Array,
) -> None:  # fmt: skip
    scaled = design[::turns, rows] * roots
    products = scaled @ factors.T
    norms = (scaled**2).sum(axis=1)
    sparsity = norms - (products[:, :-1] ** 2).sum(axis=1)
    np.divide(
        products[:, -1] ** 2, sparsity, out=ratio[::turns], where=sparsity > _DUPLICATE * norms
    )


@compiled(_ratios_in_numpy)
def _ratios(
    design: Array, turns: int, rows: Array, roots: Array, factors: Array, space: Array,
    products: Array, ratio: Array,
) -> None:  # fmt: skip
    """`factors` is R Phi^T sqrt(B), and then slope / sqrt(B). So one product gives both S and Q."""
    last = len(factors) - 1
    for start in range(0, len(design), _PART * turns):
        count = min((len(design) - start + turns - 1) // turns, _PART)
        for i in range(count):
            for n in range(len(rows)):
                space[i, n] = design[start + i * turns, np.uint64(rows[n])] * roots[n]
        np.dot(space[:count], factors.T, products[:count])
        for i in range(count):
            norm = 0.0
            inside = 0.0
            for n in range(len(rows)):
                norm += space[i, n] * space[i, n]
            for m in range(last):
                inside += products[i, m] * products[i, m]
            if norm - inside > _DUPLICATE * norm:
                ratio[start + i * turns] = products[i, last] * products[i, last] / (norm - inside)


def ranked(problem: Problem, state: State, round_: int) -> Array:
    """The ratio of each candidate whose turn it is, from the rows that matter; 0 for the rest."""
    design = problem.design
    ratio = np.zeros(len(problem.design))
    turns = min(max(len(design) // _SCREENED, 1), _MOST_TURNS)
    floor = _NEGLIGIBLE_ROW * state.curvature.max()
    rows = np.flatnonzero(np.maximum(state.curvature, np.abs(state.slope)) >= floor)
    roots = np.sqrt(state.curvature[rows] + _LEAST_CURVATURE)
    factors = np.empty((len(state.basis) + 1, len(rows)))
    np.matmul(state.root, state.basis.take(rows, axis=1), out=factors[:-1])
    factors[:-1] *= roots
    factors[-1] = state.slope[rows] / roots
    first = round_ % turns
    space = np.empty((_PART, len(rows)))
    products = np.empty((_PART, len(factors)))
    _ratios(design[first:], turns, rows, roots, factors, space, products, ratio[first:])
    return ratio
