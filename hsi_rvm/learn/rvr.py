"""The relevance vector regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from hsi_rvm.arrays import Array
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.learn.estimator import KernelChoice, RelevanceVectorMachine, as_counts


class RVR(RegressorMixin, RelevanceVectorMachine):  # type: ignore[misc]
    """Sparse Bayesian kernel regression with learned noise (Tipping, 2001).

    Parameters
    ----------
    kernel : "rbf", "wavelet", "linear", "poly", "precomputed" or a function of (X, Y)
        It need not satisfy Mercer's condition.
    gamma : float, "scale" or "auto"
        For "rbf" and "poly". "scale" is 1 / total variance, and "auto" is 1 / n_features.
    scale : float or "auto"
        The wavelet's dilation. "auto" is twice the root-mean-square distance between samples.
    degree : int
        For "poly", which is (gamma x.y + coef0) ** degree.
    coef0 : float
        For "poly".
    solver : "sequential" or "mackay"
        The first adds bases as they help. The second prunes from all, and is far slower.
    max_iter : int
        The most iterations for each RVM.
    tol : float
        The least gain in log evidence that is worth a step.
    hyperprior : (float, float)
        (a, b) of the Gamma prior on each weight's precision, used by "mackay".
    noise_prior : (float, float)
        (c, d) of the Gamma prior on the noise precision of the standardised targets.
    max_basis : int or "auto"
        The most samples offered as bases. Every sample still counts in the likelihood.
        "auto" keeps the kernel matrix within 320 MB, up to 312,000 samples.
    memory_size : int
        How many samples are kept for `partial_fit`, besides the relevance vectors.
    n_jobs : int or None
        Threads; -1 or None for all cores. The result does not depend on it.
    random_state : int, RandomState or None
        Draws the bases and the memory when there are too many samples for them.

    Attributes
    ----------
    relevance_ : array (n_vectors,)
        The training rows that are relevance vectors.
    relevance_vectors_ : array (n_vectors, n_features)
    n_relevance_ : array (1,)
        How many of them each RVM uses.
    dual_coef_ : array (1, n_vectors)
    intercept_ : array (1,)
    log_evidence_ : float
    n_iter_ : int
    converged_ : bool
    noise_std_ : float
        The learned standard deviation of the noise, in the units of y.
    """

    @checks_keywords
    def __init__(
        self,
        kernel: KernelChoice = "rbf",
        *,
        gamma: float | str = "scale",
        scale: float | str = "auto",
        degree: int = 3,
        coef0: float = 1.0,
        solver: str = "sequential",
        max_iter: int = 1000,
        tol: float = 1e-3,
        hyperprior: tuple[float, float] = (0.0, 0.0),
        noise_prior: tuple[float, float] = (0.0, 0.0),
        max_basis: int | str = "auto",
        memory_size: int = 2000,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.scale = scale
        self.degree = degree
        self.coef0 = coef0
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.hyperprior = hyperprior
        self.noise_prior = noise_prior
        self.max_basis = max_basis
        self.memory_size = memory_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X (n_samples, n_features) and its targets y (n_samples,).

        `sample_weight` (n_samples,) multiplies each sample's log likelihood.
        """
        with self._whole_or_not_at_all():
            return self._learn(X, y, sample_weight, first=True)

    @available_if(lambda self: self.kernel != "precomputed")  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Continue from the current relevance vectors, with memory as in `RVC.partial_fit`."""
        with self._whole_or_not_at_all():
            return self._learn(X, y, sample_weight, first=not self.__sklearn_is_fitted__())

    def _learn(self, X: Any, y: Any, sample_weight: Any, first: bool) -> Self:
        X, y = validate_data(self, X, y, reset=first, dtype=np.float64, y_numeric=True)
        new = self._new_rows(X, y.astype(np.float64), sample_weight, first)
        rows, vectors = self._with_memory(new, first)
        if first:
            self._centre = float(np.average(rows.y, weights=rows.weights))
            variance = np.average((rows.y - self._centre) ** 2, weights=rows.weights)
            self._spread = float(np.sqrt(variance)) or 1.0
        targets = (rows.y[:, None] - self._centre) / self._spread
        fit = self._rvm_fit(rows, vectors, None if first else [0])
        weights = as_counts(rows.weights)
        machine = fit.regressor(rows.X, targets, weights)
        self._keep(machine, rows, np.zeros(len(rows.y), int), fit.rng)
        self.dual_coef_ = self.dual_coef_ * self._spread
        self.intercept_ = self.intercept_ * self._spread + self._centre
        self.log_evidence_ -= weights.sum() * np.log(self._spread)
        self.noise_std_ = self._spread / float(np.sqrt(self.machine_.rvms[0].beta))
        return self

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictive mean (n_samples,), and with `return_std` its deviation, noise included."""
        X = self._query(X)
        mean: Array = self.machine_.expansion(X.T)[0] * self._spread + self._centre
        if not return_std:
            return mean
        of_weights = self.machine_.variance(X)[:, 0] * self._spread**2
        return mean, np.sqrt(self.noise_std_**2 + of_weights)
