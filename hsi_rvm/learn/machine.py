"""Fitting a machine: an RVM for each class or value, all on one kernel matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas, thread_count, thread_map
from hsi_rvm.compute.tiles import planar
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.learn import mackay, sequential
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.problem import BIAS, Problem, Solution, SolverOptions, Start

SOLVERS = {"sequential": sequential.solve, "mackay": mackay.solve}
_DESIGN_ENTRIES = 40_000_000  # 320 MB
_FEWEST_CANDIDATES = 128
_MACKAY_CANDIDATES = 1500  # its first iterations are cubic in them
_CACHED_ENTRIES = 2**17
_WORTH_A_THREAD = 50_000  # design entries


class RvmTargets(NamedTuple):
    """What one RVM is to learn: targets for some of the rows."""

    rows: Array
    targets: Array


class Rvm(NamedTuple):
    """One fitted RVM. Arrays over weights have the bias first, then one entry a vector."""

    vectors: Array  # training rows
    mean: Array
    alpha: Array
    root: Array  # R, with the posterior covariance R^T R
    beta: float
    evidence: float
    iterations: int
    converged: bool


@dataclass(frozen=True, eq=False)
class Machine:
    rvms: list[Rvm]
    relevance: Array  # the training rows that any RVM uses, ascending
    expansion: Expansion

    @property
    def converged(self) -> bool:
        return all(rvm.converged for rvm in self.rvms)

    def variance(self, X: Array) -> Array:
        """phi^T Sigma phi of each RVM's score, as (samples, RVMs)."""
        columns = []
        for rvm in self.rvms:
            own = self.expansion.vectors[np.searchsorted(self.relevance, rvm.vectors)]
            weights = rvm.root[:, 1:].copy()
            bias = rvm.root[:, BIAS].copy()
            whitened = Expansion(self.expansion.kernel, own, weights, bias)  # R phi
            columns.append((whitened(X.T) ** 2).sum(axis=0))
        return np.column_stack(columns)


def candidate_limit(rows: int, solver: str) -> int:
    """How many candidate bases keep the kernel matrix within its budget."""
    limit = max(_DESIGN_ENTRIES // rows, _FEWEST_CANDIDATES)
    return min(limit, _MACKAY_CANDIDATES) if solver == "mackay" else limit


class _Design(NamedTuple):
    """The matrix [1, K] transposed, with K's columns centred and all scaled to unit norm.

    A wide kernel's columns are nearly constant. Centred, they can enter without the bias's prior
    having to pay for their level, so the solver is not left with the bias alone.
    """

    matrix: Array
    means: Array
    norms: Array
    varies: Array


def _design(kernel: Kernel, X: Array, candidates: Array, threads: int) -> _Design:
    matrix = np.empty((len(candidates) + 1, len(X)))
    means = np.zeros(len(matrix))
    norms = np.empty(len(matrix))
    varies = np.ones(len(matrix), bool)
    matrix[BIAS] = len(X) ** -0.5
    norms[BIAS] = len(X) ** 0.5
    planes = planar(X, np.float64)
    step = max(_CACHED_ENTRIES // len(X), 16)

    def fill(start: int) -> None:
        own = slice(start + 1, start + 1 + step)
        vectors = X[candidates[start : start + step]].astype(np.float64)
        values = kernel.against(vectors)(planes)
        with np.errstate(all="ignore"):  # an overflow is reported below
            means[own] = values.mean(axis=1)
            values -= means[own, None]
            sizes = np.sqrt(np.einsum("ij,ij->i", values, values))
            rounding = 1e-11 * np.sqrt(len(X)) * np.abs(means[own]) + 1e-100
            varies[own] = ~(sizes <= rounding)  # true of NaN too, which must reach `norms`
            norms[own] = np.where(varies[own], sizes, 1)
            np.multiply(values, 1 / norms[own, None], out=matrix[own])

    thread_map(fill, range(0, len(candidates), step), threads)
    if not (np.isfinite(norms).all() and np.isfinite(means).all()):
        raise HsiRvmError(
            "The kernel matrix holds NaN or overflows. Standardise the features, or lower the "
            "kernel's gamma or degree."
        )
    return _Design(matrix, means, norms, varies)


def _resume(rvm: Rvm, design: _Design, candidates: Array) -> Start:
    columns = np.append(BIAS, np.searchsorted(candidates, rvm.vectors) + 1)
    norms = design.norms[columns]
    mean = rvm.mean.copy()
    mean[BIAS] += mean @ design.means[columns]
    return Start(columns, rvm.alpha / norms**2, mean * norms)


def _unscaled(found: Solution, design: _Design, candidates: Array) -> Rvm:
    """The solution in terms of the kernel's own values."""
    norms = design.norms[found.active]
    means = design.means[found.active]
    mean = found.mean / norms
    root = found.root / norms
    mean[BIAS] -= mean @ means
    root[:, BIAS] -= root @ means
    vectors = candidates[found.active[1:] - 1]
    alpha = found.alpha * norms**2
    return Rvm(
        vectors, mean, alpha, root, found.beta, found.evidence, found.iterations, found.converged
    )


def _joined(kernel: Kernel, X: Array, rvms: list[Rvm]) -> Machine:
    relevance = np.unique(np.concatenate([rvm.vectors for rvm in rvms]))
    weights = np.zeros((len(rvms), len(relevance)))
    for row, rvm in zip(weights, rvms, strict=True):
        row[np.searchsorted(relevance, rvm.vectors)] = rvm.mean[1:]
    bias = np.array([rvm.mean[BIAS] for rvm in rvms])
    vectors = X[relevance].astype(np.float64)
    return Machine(rvms, relevance, Expansion(kernel, vectors, weights, bias))


def fit_machine(
    kernel: Kernel,
    X: Array,
    to_learn: Sequence[RvmTargets],
    weights: Array,
    candidates: Array,
    options: SolverOptions,
    *,
    regression: bool = False,
    earlier: Sequence[Rvm | None] | None = None,
    threads: int | None = None,
) -> Machine:
    """An RVM for each of `to_learn`, with bases from `candidates`, which are ascending rows of X.

    `earlier` gives each an RVM to continue from, whose vectors are among the candidates.
    """
    threads = thread_count(threads) if len(X) * len(candidates) > _WORTH_A_THREAD else 1

    def solve(number: int) -> Rvm:
        rows, targets = to_learn[number]
        places = np.full(len(X), -1)
        places[rows] = np.arange(len(rows))
        homes = np.where(design.varies, np.append(-1, places[candidates]), -1)
        rvm = None if earlier is None else earlier[number]
        start = None if rvm is None else _resume(rvm, design, candidates)
        targets = np.ascontiguousarray(targets, np.float64)
        matrix = design.matrix if len(rows) == len(X) else design.matrix.take(rows, axis=1)
        problem = Problem(matrix, design.norms, len(X), targets, weights[rows], homes, regression)
        solution = SOLVERS[options.solver](problem, options, start)
        return _unscaled(solution, design, candidates)

    # Larger classes take longest, so they go first and the threads finish together.
    numbers = range(len(to_learn))
    order = sorted(numbers, key=lambda number: -to_learn[number].targets.sum())
    with single_threaded_blas():
        design = _design(kernel, X, candidates, threads)
        solved = dict(zip(order, thread_map(solve, order, threads), strict=True))
    return _joined(kernel, X, [solved[number] for number in numbers])
