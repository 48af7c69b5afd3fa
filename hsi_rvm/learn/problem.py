"""One sparse Bayesian problem, and a solver's state on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.learn.posterior import find_mode
from hsi_rvm.progress import stop_if_cancelled

BIAS = 0  # the design's candidate of ones
_MAX_BETA = 1e10  # targets are standardised, so noise below 1e-5 of their spread counts as none


@dataclass(frozen=True)
class SolverOptions:
    """`hyperprior` is (a, b) of the Gamma prior on each alpha; `noise_prior`, (c, d) on beta."""

    solver: str = "sequential"
    max_iter: int = 1000
    tol: float = 1e-3
    hyperprior: tuple[float, float] = (0.0, 0.0)
    noise_prior: tuple[float, float] = (0.0, 0.0)


class Start(NamedTuple):
    """A choice of bases, the bias first, with their precisions and a guess at their weights."""

    active: Array
    alpha: Array
    mean: Array


class State(NamedTuple):
    """The posterior for one choice of bases and precisions. See `find_mode`."""

    active: Array
    alpha: Array
    beta: float
    basis: Array
    mean: Array
    root: Array
    slope: Array
    curvature: Array
    evidence: float

    @property
    def well_determined(self) -> Array:
        """gamma_i = 1 - alpha_i Sigma_ii: how far the data, not the prior, fix each weight."""
        gamma: Array = 1 - self.alpha * np.einsum("ij,ij->j", self.root, self.root)
        return gamma.clip(0, 1)


@dataclass(frozen=True, eq=False)
class Problem:
    design: Array  # Phi transposed, (candidates, rows), with the rows that take part
    norms: Array  # by which each candidate was divided, to have unit norm over all rows
    all_rows: int
    targets: Array  # from 0 to 1, or standardised for regression
    weights: Array
    homes: Array  # each candidate's own row, or -1 if it may not enter
    regression: bool = False

    def state(self, start: Start, beta: float) -> State:
        stop_if_cancelled()
        basis = self.design[start.active]
        mode = find_mode(basis, self.targets, self.weights, beta, start.alpha, start.mean)
        return State(start.active, start.alpha, beta, basis, *mode)

    @property
    def first_beta(self) -> float:
        return 10.0 if self.regression else 0.0

    def next_beta(self, state: State, options: SolverOptions) -> float:
        """beta <- (N - sum gamma + 2c) / (|t - Phi w|^2 + 2d)."""
        if not self.regression:
            return 0.0
        c, d = options.noise_prior
        freedom = max(self.weights.sum() - state.well_determined.sum(), 1e-3) + 2 * c
        error = self.weights @ (self.targets - state.mean @ state.basis) ** 2 + 2 * d
        return float(freedom / max(error, freedom / _MAX_BETA))


class Solution(NamedTuple):
    active: Array
    alpha: Array
    beta: float
    mean: Array
    root: Array
    evidence: float
    iterations: int
    converged: bool

    @classmethod
    def of(cls, state: State, iterations: int, converged: bool) -> "Solution":
        posterior = state.active, state.alpha, state.beta, state.mean, state.root, state.evidence
        return cls(*posterior, iterations, converged)
