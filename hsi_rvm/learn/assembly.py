"""KPCA and the RVM, assembled from arrays, for the estimators and the pipeline alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.machine import Machine, Rvm, RvmTargets, candidate_limit, fit_machine
from hsi_rvm.learn.multiclass import binary_problems, binary_targets
from hsi_rvm.learn.problem import SolverOptions
from hsi_rvm.learn.projection import fit_projection
from hsi_rvm.learn.sampling import spread_over

_PLAINLY_NOT = 1e-4  # a probability


class Kpca(NamedTuple):
    projection: Expansion
    eigenvalues: Array
    landmarks: Array  # rows of X


def fit_kpca(
    kernel: Kernel,
    X: Array,
    strata: Array,
    landmarks: int | None,
    components: int | None,
    rng: np.random.Generator,
    null: float = 1e-12,
) -> Kpca:
    """KPCA of X (samples, features), on landmarks that are spread over the strata."""
    rows = spread_over(strata, landmarks or len(X), rng)
    projection, eigenvalues = fit_projection(kernel, X[rows], components, null)
    if not len(eigenvalues):
        raise HsiRvmError(
            "KPCA finds no components, because the kernel is the same for all samples. "
            "Check that the samples differ, or narrow the kernel."
        )
    return Kpca(projection, eigenvalues, rows)


class Continuation(NamedTuple):
    """An earlier fit to start from."""

    machine: Machine
    vectors: Array  # where its relevance vectors lie among the new rows
    rvms: Sequence[int | None]  # which of its RVMs each new one continues

    def starts(self) -> list[Rvm | None]:
        old = self.machine.relevance
        moved = [
            rvm._replace(vectors=self.vectors[np.searchsorted(old, rvm.vectors)])
            for rvm in self.machine.rvms
        ]
        return [None if number is None else moved[number] for number in self.rvms]


@dataclass(frozen=True)
class RvmFit:
    """How to fit an RVM. At most `max_basis` rows are offered as bases, or all that fit."""

    kernel: Kernel
    options: SolverOptions
    max_basis: int | None
    rng: np.random.Generator
    threads: int | None
    continuation: Continuation | None = None

    def classifier(
        self, X: Array, membership: Array, weights: Array, scheme: str, easy_share: float = 1.0
    ) -> Machine:
        """`membership` is class probabilities (samples, classes), one-hot or soft.

        Of the rows that are plainly not of its class, an RVM sees only `easy_share`.
        """
        shown = self.rng.random(len(X)) < easy_share if easy_share < 1 else np.ones(len(X), bool)
        to_learn = []
        for favoured, opponent in binary_problems(membership.shape[1], scheme):
            rows, targets = binary_targets(membership, favoured, opponent)
            kept = (targets > _PLAINLY_NOT) | shown[rows]
            to_learn.append(RvmTargets(rows[kept], targets[kept]))
        return self._solve(X, to_learn, weights, membership.argmax(axis=1), regression=False)

    def regressor(self, X: Array, targets: Array, weights: Array) -> Machine:
        """`targets` is (samples, values), each standardised."""
        to_learn = [RvmTargets(np.arange(len(X)), column) for column in targets.T]
        return self._solve(X, to_learn, weights, np.zeros(len(X), int), regression=True)

    def _solve(
        self, X: Array, to_learn: list[RvmTargets], weights: Array, strata: Array, regression: bool
    ) -> Machine:
        count = self.max_basis or candidate_limit(len(X), self.options.solver)
        candidates = spread_over(strata, count, self.rng)
        starts = None
        if self.continuation:
            candidates = np.union1d(candidates, self.continuation.vectors)
            starts = self.continuation.starts()
        return fit_machine(
            self.kernel,
            X,
            to_learn,
            weights,
            candidates,
            self.options,
            regression=regression,
            earlier=starts,
            threads=self.threads,
        )
