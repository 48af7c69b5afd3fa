"""Fitting a set of RVM outputs ("heads") that share one kernel matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas, thread_count, thread_map
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.learn import mackay, sequential
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.problem import BIAS, Problem, SolverOptions, Start

SOLVERS = {"sequential": sequential.solve, "mackay": mackay.solve}
_DESIGN_ENTRIES = 40_000_000  # 320 MB
_FEWEST_CANDIDATES = 128
_MACKAY_CANDIDATES = 1500  # its first iterations are cubic in them
_ROWS_PER_PART = 128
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


def spread_over(groups: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` random rows, ascending, shared as equally between the groups as their sizes allow."""
    order = rng.permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return np.sort(order[np.argsort(rank, kind="stable")[:count]])


def _design(kernel: Kernel, X: Array, candidates: Array, threads: int) -> tuple[Array, Array]:
    """The matrix [1, K] with columns scaled to unit norm, and their norms before that."""
    design, vectors = np.empty((len(X), len(candidates) + 1)), X[candidates].astype(np.float64)
    parts = [slice(start, start + _ROWS_PER_PART) for start in range(0, len(X), _ROWS_PER_PART)]

    def fill(part: slice) -> Array:
        design[part, BIAS] = 1
        design[part, 1:] = kernel(X[part].astype(np.float64), vectors)
        return np.asarray(np.einsum("ij,ij->j", design[part], design[part]))

    norms = np.sqrt(sum(thread_map(fill, parts, threads)))
    if not np.isfinite(norms).all():
        raise HsiRvmError(
            "The kernel matrix holds NaN or overflows. Standardise the features, or lower the "
            "kernel's gamma or degree."
        )
    norms[norms < 1e-100] = 1
    thread_map(lambda part: np.divide(design[part], norms, out=design[part]), parts, threads)
    return design, norms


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
        homes = np.append(-1, places[candidates])
        start = None
        if earlier is not None and (head := earlier[number]) is not None:
            columns = np.append(BIAS, np.searchsorted(candidates, head.vectors) + 1)
            start = Start(columns, head.alpha / norms[columns] ** 2, head.mean * norms[columns])
        targets = np.ascontiguousarray(targets, np.float64)
        problem = Problem(design, norms, rows, targets, weights[rows], homes, regression)
        found = SOLVERS[options.solver](problem, options, start)
        norm = norms[found.active]
        return Head(
            candidates[found.active[1:] - 1],
            found.mean / norm,
            found.alpha * norm**2,
            found.root / norm,
            found.beta,
            found.evidence,
            found.iterations,
            found.converged,
        )

    # Larger classes take longest, so they go first and the threads finish together.
    order = sorted(range(len(tasks)), key=lambda number: -tasks[number].targets.sum())
    with single_threaded_blas():
        design, norms = _design(kernel, X, candidates, threads)
        solved = dict(zip(order, thread_map(solve, order, threads), strict=True))
    heads = [solved[number] for number in range(len(tasks))]
    relevance = np.unique(np.concatenate([head.vectors for head in heads]))
    coefficients = np.zeros((len(heads), len(relevance)))
    for row, head in zip(coefficients, heads, strict=True):
        row[np.searchsorted(relevance, head.vectors)] = head.mean[1:]
    bias = np.array([head.mean[0] for head in heads])
    vectors = X[relevance].astype(np.float64)
    return Machine(heads, relevance, Expansion(kernel, vectors, coefficients, bias))
