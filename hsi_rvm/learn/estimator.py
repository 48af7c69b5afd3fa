"""What the scikit-learn estimators share: kernel parameters, and the RVMs' training set."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from hsi_rvm.arrays import Array, renumbered
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.learn.assembly import Continuation, RvmFit
from hsi_rvm.learn.kernels import NAMES, Kernel, typical_distance
from hsi_rvm.learn.machine import SOLVERS, Machine
from hsi_rvm.learn.problem import SolverOptions
from hsi_rvm.learn.sampling import spread_over, standing_for

KernelChoice = str | Callable[[Array, Array], Array]
_MOST_REPEATS = 30


def _look_up(X: Array, Y: Array) -> Array:
    """The precomputed kernel. A sample is its training index, then its row of the matrix."""
    return X[:, 1 + Y[:, 0].astype(int)]


class KernelEstimator(BaseEstimator):  # type: ignore[misc]
    kernel: KernelChoice
    gamma: float | str
    scale: float | str
    degree: int
    coef0: float
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _require(self, name: str, *words: object, number: Any = None, least: float = 0) -> None:
        """The parameter must be one of `words`, or a finite `number` above `least`."""
        value = getattr(self, name)
        if number and isinstance(value, number) and least < value < np.inf:
            return
        if any(type(value) is type(word) and value == word for word in words):
            return
        choices = list(map(repr, words))
        if number:
            kind = "an integer" if number is Integral else "a number"
            choices.append(f"{kind} above {least}")
        raise HsiRvmError(f"{name} is {value!r}. It must be {' or '.join(choices)}.")

    def _settle_kernel(self, X: Array, weights: Array | None = None) -> Kernel:
        if not callable(self.kernel):
            self._require("kernel", *NAMES, "precomputed")
        self._require("gamma", "scale", "auto", number=Real)
        self._require("scale", "auto", number=Real)
        self._require("degree", number=Integral)
        self._require("coef0", number=Real, least=-np.inf)
        if self.kernel == "precomputed":
            return Kernel(_look_up)
        distance = typical_distance(X, weights)
        rules: dict[object, float] = {"scale": 2 / distance**2, "auto": 1 / X.shape[1]}
        self.gamma_ = rules.get(self.gamma) or float(self.gamma)
        self.scale_ = 2 * distance if self.scale == "auto" else float(self.scale)
        return Kernel(self.kernel, self.gamma_, self.scale_, int(self.degree), float(self.coef0))

    def _samples(self, X: Array, training: bool) -> Array:
        if self.kernel != "precomputed":
            return X
        if training and X.shape[0] != X.shape[1]:
            raise HsiRvmError(f"A precomputed kernel must be square, but X has shape {X.shape}.")
        return np.column_stack([np.arange(len(X)), X])

    def _query(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        return self._samples(X, training=False)

    @contextmanager
    def _whole_or_not_at_all(self) -> Iterator[None]:
        """A fit that is refused leaves the estimator as it was."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))


class Rows(NamedTuple):
    """Training rows. `source` is each one's position among all rows given so far."""

    X: Array
    y: Array
    weights: Array
    source: Array

    def take(self, index: Array) -> "Rows":
        return Rows(*(field[index] for field in self))


def _merge_repeats(rows: Rows) -> tuple[Rows, Array]:
    """Distinct rows with summed weights, sorted by target, and where each given row went.

    A repeated row and a doubled weight then pose the same problem, whatever the rows' order.
    """
    # Rows are compared as bytes. Big-endian ranks sort rightly so, and adding 0 turns -0 into 0.
    rank = renumbered(rows.y).astype(">f8")
    table = np.column_stack([rank.view(np.float64), rows.X + 0.0])
    keys = np.ascontiguousarray(table).view(f"V{table.shape[1] * 8}").ravel()
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return rows.take(first)._replace(weights=np.bincount(places, rows.weights)), places


def as_counts(weights: Array) -> Array:
    """Weights count rows. If they are far from doing so, only their ratios are kept.

    Weights that sum to 1 would stand for one row in all, and huge ones defeat the arithmetic.
    """
    present = weights[weights > 0]
    if not len(present):
        return weights
    if present.mean() < 1:
        return np.asarray(weights / present.mean())
    return np.asarray(weights / max(1, np.median(present) / _MOST_REPEATS))


class RelevanceVectorMachine(KernelEstimator):
    solver: str
    max_iter: int
    tol: float
    hyperprior: tuple[float, float]
    max_basis: int | str
    memory_size: int
    n_jobs: int | None
    machine_: Machine

    def _options(self) -> SolverOptions:
        self._require("solver", *SOLVERS)
        self._require("max_iter", number=Integral)
        self._require("tol", number=Real)
        self._require("max_basis", "auto", number=Integral)
        self._require("memory_size", number=Integral)
        priors = [self.hyperprior, getattr(self, "noise_prior", (0.0, 0.0))]
        if any(np.shape(prior) != (2,) or not np.min(prior) >= 0 for prior in priors):
            raise HsiRvmError("A Gamma prior is two numbers, (shape, rate), that are 0 or more.")
        return SolverOptions(self.solver, self.max_iter, self.tol, *priors)

    def _new_rows(self, X: Array, y: Array, sample_weight: Any, first: bool) -> Rows:
        weights = np.ones(len(X))
        if sample_weight is not None:
            given = np.full(len(X), sample_weight) if np.isscalar(sample_weight) else sample_weight
            weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
        if weights.shape != (len(X),) or weights.min() < 0 or not weights.any():
            raise HsiRvmError(
                f"sample_weight has shape {weights.shape} for {len(X)} samples. Give one weight "
                "a sample: none negative, and not all zero."
            )
        seen: int = 0 if first else self.n_samples_seen_
        self.n_samples_seen_: int = seen + len(X)
        rows = Rows(self._samples(X, training=True), y, weights, seen + np.arange(len(X)))
        return rows.take(weights > 0)

    def _with_memory(self, rows: Rows, first: bool) -> tuple[Rows, Array]:
        """The rows to train on, and which of them are the current relevance vectors."""
        if first:
            merged, _ = _merge_repeats(rows)
            return merged, np.zeros(0, int)
        joined = Rows(*map(np.concatenate, zip(self._memory, rows, strict=True)))
        merged, places = _merge_repeats(joined)
        return merged, places[: len(self.machine_.relevance)]

    def _rvm_fit(
        self, rows: Rows, vectors: Array, continues: Sequence[int | None] | None
    ) -> RvmFit:
        """`continues` names the current RVM that each new one starts from; None for a new fit."""
        options = self._options()
        bases = None if self.max_basis == "auto" else int(self.max_basis)
        if continues is None:
            kernel = self._settle_kernel(rows.X, rows.weights)
            continuation = None
        else:
            kernel = self.machine_.expansion.kernel
            continuation = Continuation(self.machine_, vectors, continues)
        return RvmFit(kernel, options, bases, self._rng(), self.n_jobs, continuation)

    def _keep(self, machine: Machine, rows: Rows, groups: Array, rng: np.random.Generator) -> None:
        self.machine_ = machine
        self._remember(rows, groups, rng)
        self._publish(rows)

    def _remember(self, rows: Rows, groups: Array, rng: np.random.Generator) -> None:
        """Keep the relevance vectors, then a sample reweighted to stand for the other rows."""
        relevance = self.machine_.relevance
        others = np.setdiff1d(np.arange(len(groups)), relevance)
        sample = spread_over(groups[others], self.memory_size, rng)
        self._memory = rows.take(np.append(relevance, others[sample]))
        weights = standing_for(groups[others], sample, rows.weights[others])
        self._memory.weights[len(relevance) :] = weights

    def _publish(self, rows: Rows) -> None:
        machine = self.machine_
        self.relevance_ = rows.source[machine.relevance]
        self.relevance_vectors_ = machine.expansion.vectors
        if self.kernel == "precomputed":  # less the index that `_samples` put first
            self.relevance_vectors_ = self.relevance_vectors_[:, 1:]
        self.n_relevance_ = np.array([len(rvm.vectors) for rvm in machine.rvms])
        self.dual_coef_ = machine.expansion.weights
        self.intercept_ = machine.expansion.bias
        self.log_evidence_ = sum(rvm.evidence for rvm in machine.rvms)
        self.n_iter_ = max(rvm.iterations for rvm in machine.rvms)
        self.converged_ = machine.converged
        if not machine.converged:
            message = f"The RVM did not converge in {self.max_iter} iterations. Raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "machine_")
