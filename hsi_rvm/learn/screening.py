"""Ranking all candidate bases by Q^2 / S, for the sequential solver to shortlist."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.compute.lanes import fill, load, store
from hsi_rvm.compute.tiles import affine, fetch_row, multiply_tile, new_tile
from hsi_rvm.learn.problem import Problem, State

Ranking = Callable[[State], Array]

_NEGLIGIBLE_ROW = 1e-3  # of the largest curvature
_DUPLICATE = 1e-10  # a candidate with less of its norm outside the model adds only rounding
_ROWS_PER_PASS = 128


@compiled
def screen(design: Array, rows: Array, factors: Array, curvature: Array) -> Array:
    """Q^2 / S for every candidate, which ranks the gains from adding them.

    `factors` is R Phi^T B with the likelihood's slope as one more row, so one product gives both
    S = phi^T B phi - |R Phi^T B phi|^2 and Q = phi^T slope.
    """
    last = len(factors) - 1
    tile, product = new_tile(_ROWS_PER_PASS, design), new_tile(last + 1, design)
    width, zeros = tile.shape[1], np.zeros(last + 1)
    sums = np.zeros((last + 2, design.shape[1] + width))
    for first in range(0, len(rows), _ROWS_PER_PASS):
        part = factors[:, first : first + _ROWS_PER_PASS].copy()
        for start in range(0, design.shape[1], width):
            norm = fill(tile, 0)
            for i in range(part.shape[1]):
                fetch_row(design, rows[first + i], start, tile, i)
                x = load(tile, i, 0)
                norm = norm + x * x * curvature[first + i]
            multiply_tile(part, zeros, tile, product)
            for m in range(last + 1):
                store(sums, m, start, load(sums, m, start) + load(product, m, 0))
            store(sums, last + 1, start, load(sums, last + 1, start) + norm)
    ratio = np.zeros(design.shape[1])
    for j in range(len(ratio)):
        sparsity = sums[last + 1, j]
        for m in range(last):
            sparsity -= sums[m, j] ** 2
        if sparsity > _DUPLICATE * sums[last + 1, j]:
            ratio[j] = sums[last, j] ** 2 / sparsity
    return ratio


@compiled
def _informative_rows(
    rows: Array, basis: Array, root: Array, slope: Array, curvature: Array
) -> tuple[Array, Array, Array]:
    """The rows whose curvature or residual matters, their curvature, and `screen`'s factors."""
    floor, kept, count = 0.0, np.empty(len(rows), np.int64), 0
    for n in range(len(rows)):
        floor = max(floor, _NEGLIGIBLE_ROW * curvature[n])
    for n in range(len(rows)):
        kept[count] = n
        count += curvature[n] >= floor or abs(slope[n]) >= floor
    chosen, weights = np.empty(count, np.int64), np.empty(count)
    weighted, factors = np.empty((len(basis), count)), np.empty((len(basis) + 1, count))
    for i in range(count):
        n = kept[i]
        chosen[i], weights[i], factors[-1, i] = rows[n], curvature[n], slope[n]
        for m in range(len(basis)):
            weighted[m, i] = basis[m, n] * curvature[n]
    np.dot(root, weighted, factors[:-1])
    return chosen, weights, factors


def _rank_bernoulli(problem: Problem, state: State) -> Array:
    rows, curvature, factors = _informative_rows(
        problem.rows, state.basis, state.root, state.slope, state.curvature
    )
    return screen(problem.design, rows, factors, curvature)


class _RankGaussian:
    """Here B is beta times the fixed row weights, so each basis meets the design only once."""

    def __init__(self, problem: Problem) -> None:
        self._design, self._weights = problem.design, problem.weights
        self._norms = np.einsum("i,ij,ij->j", problem.weights, problem.design, problem.design)
        self._with_targets = (problem.weights * problem.targets) @ problem.design
        self._products: dict[int, Array] = {}

    def __call__(self, state: State) -> Array:
        active = state.active.tolist()
        new = [m for m, basis in enumerate(active) if basis not in self._products]
        if new:
            found = affine(state.basis[new] * self._weights, np.zeros(len(new)), self._design)
            self._products.update(zip(state.active[new].tolist(), found, strict=True))
        self._products = {basis: self._products[basis] for basis in active}
        products = np.array(list(self._products.values()))
        whitened = affine(state.root, np.zeros(len(active)), products)
        sparsity = self._norms - state.beta * np.einsum("ij,ij->j", whitened, whitened)
        quality = self._with_targets - state.mean @ products
        usable = sparsity > _DUPLICATE * self._norms
        return np.where(usable, state.beta * quality**2 / np.where(usable, sparsity, 1), 0)


def ranking(problem: Problem) -> Ranking:
    """A regression uses every row of its design."""
    return _RankGaussian(problem) if problem.regression else partial(_rank_bernoulli, problem)
