"""Fitting a set of RVM outputs ("heads") that share one kernel matrix."""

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


class Task(NamedTuple):
    """What one head is to learn: targets for some of the rows."""

    rows: Array
    targets: Array


class Head(NamedTuple):
    """One fitted output. Arrays over weights have the bias first, then one entry a vector."""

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
    heads: list[Head]
    relevance: Array  # the training rows that any head uses, ascending
    expansion: Expansion

    @property
    def converged(self) -> bool:
        return all(head.converged for head in self.heads)

    def variance(self, X: Array) -> Array:
        """phi^T Sigma phi of each head's output, as (samples, heads)."""
        kernel, vectors = self.expansion.kernel, self.expansion.vectors
        columns = []
        for head in self.heads:
            own = vectors[np.searchsorted(self.relevance, head.vectors)]
            whitened = Expansion(kernel, own, head.root[:, 1:].copy(), head.root[:, 0].copy())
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
    matrix, planes = np.empty((len(candidates) + 1, len(X))), planar(X, np.float64)
    means, norms, varies = np.zeros(len(matrix)), np.empty(len(matrix)), np.ones(len(matrix), bool)
    matrix[BIAS], norms[BIAS] = len(X) ** -0.5, len(X) ** 0.5
    step = max(_CACHED_ENTRIES // len(X), 16)

    def fill(start: int) -> None:
        own = slice(start + 1, start + 1 + step)
        values = kernel.against(X[candidates[start : start + step]].astype(np.float64))(planes)
        with np.errstate(all="ignore"):  # an overflow is reported below
            means[own] = values.mean(axis=1)
            values -= means[own, None]
            sizes = np.sqrt(np.einsum("ij,ij->i", values, values))
            varies[own] = ~(
                sizes <= 1e-11 * np.sqrt(len(X)) * np.abs(means[own]) + 1e-100
            )  # beyond rounding
            norms[own] = np.where(varies[own], sizes, 1)
            np.multiply(values, 1 / norms[own, None], out=matrix[own])

    thread_map(fill, range(0, len(candidates), step), threads)
    if not (np.isfinite(norms).all() and np.isfinite(means).all()):
        raise HsiRvmError(
            "The kernel matrix holds NaN or overflows. Standardise the features, or lower the "
            "kernel's gamma or degree."
        )
    return _Design(matrix, means, norms, varies)


def _resume(head: Head, design: _Design, candidates: Array) -> Start:
    columns = np.append(BIAS, np.searchsorted(candidates, head.vectors) + 1)
    norms, mean = design.norms[columns], head.mean.copy()
    mean[BIAS] += mean @ design.means[columns]
    return Start(columns, head.alpha / norms**2, mean * norms)


def _unscaled(found: Solution, design: _Design, candidates: Array) -> Head:
    """The solution in terms of the kernel's own values."""
    norms, means = design.norms[found.active], design.means[found.active]
    mean, root = found.mean / norms, found.root / norms
    mean[BIAS] -= mean @ means
    root[:, BIAS] -= root @ means
    vectors, alpha = candidates[found.active[1:] - 1], found.alpha * norms**2
    return Head(
        vectors, mean, alpha, root, found.beta, found.evidence, found.iterations, found.converged
    )


def fit_machine(
    kernel: Kernel,
    X: Array,
    tasks: Sequence[Task],
    weights: Array,
    candidates: Array,
    options: SolverOptions,
    *,
    regression: bool = False,
    earlier: Sequence[Head | None] | None = None,
    threads: int | None = None,
) -> Machine:
    """Solve each task with bases drawn from `candidates`, which are ascending rows of X.

    `earlier` gives each task a head to continue from, whose vectors are among the candidates.
    """
    threads = thread_count(threads) if len(X) * len(candidates) > _WORTH_A_THREAD else 1

    def solve(number: int) -> Head:
        rows, targets = tasks[number]
        places = np.full(len(X), -1)
        places[rows] = np.arange(len(rows))
        homes = np.where(design.varies, np.append(-1, places[candidates]), -1)
        head = None if earlier is None else earlier[number]
        start = None if head is None else _resume(head, design, candidates)
        targets = np.ascontiguousarray(targets, np.float64)
        matrix = design.matrix if len(rows) == len(X) else design.matrix.take(rows, axis=1)
        problem = Problem(matrix, design.norms, len(X), targets, weights[rows], homes, regression)
        return _unscaled(SOLVERS[options.solver](problem, options, start), design, candidates)

    # Larger classes take longest, so they go first and the threads finish together.
    order = sorted(range(len(tasks)), key=lambda number: -tasks[number].targets.sum())
    with single_threaded_blas():
        design = _design(kernel, X, candidates, threads)
        solved = dict(zip(order, thread_map(solve, order, threads), strict=True))
    heads = [solved[number] for number in range(len(tasks))]
    relevance = np.unique(np.concatenate([head.vectors for head in heads]))
    coefficients = np.zeros((len(heads), len(relevance)))
    for row, head in zip(coefficients, heads, strict=True):
        row[np.searchsorted(relevance, head.vectors)] = head.mean[1:]
    bias = np.array([head.mean[0] for head in heads])
    vectors = X[relevance].astype(np.float64)
    return Machine(heads, relevance, Expansion(kernel, vectors, coefficients, bias))
