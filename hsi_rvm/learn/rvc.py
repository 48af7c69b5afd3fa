"""The relevance vector classifier."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import validate_data

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.learn.estimator import KernelChoice, RelevanceVectorMachine, as_counts
from hsi_rvm.learn.multiclass import REST, SCHEMES, binary_problems, probabilities


class RVC(ClassifierMixin, RelevanceVectorMachine):  # type: ignore[misc]
    """Sparse Bayesian kernel classification (Tipping, 2001).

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
    multi_class : "ovr" or "ovo"
        An RVM for each class against the rest, or for each pair, with pairwise coupling.
    class_weight : None, "balanced" or dict
        A weight for each class, which multiplies its samples' log likelihood.
    max_iter : int
        The most iterations for each RVM.
    tol : float
        The least gain in log evidence that is worth a step.
    hyperprior : (float, float)
        (a, b) of the Gamma prior on each weight's precision, used by "mackay".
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
    n_relevance_ : array (n_rvms,)
        How many of them each RVM uses.
    dual_coef_ : array (n_rvms, n_vectors)
    intercept_ : array (n_rvms,)
    log_evidence_ : float
    n_iter_ : int
    converged_ : bool
    classes_ : array (n_classes,)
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
        multi_class: str = "ovr",
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = 1000,
        tol: float = 1e-3,
        hyperprior: tuple[float, float] = (0.0, 0.0),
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
        self.multi_class = multi_class
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.tol = tol
        self.hyperprior = hyperprior
        self.max_basis = max_basis
        self.memory_size = memory_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X (n_samples, n_features) and its classes y (n_samples,).

        `sample_weight` (n_samples,) multiplies each sample's log likelihood.
        """
        with self._whole_or_not_at_all():
            return self._learn(X, y, None, sample_weight, first=True)

    @available_if(lambda self: self.kernel != "precomputed")  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Continue from the current relevance vectors. `y` may bring new classes.

        Earlier data is stood in for by the relevance vectors and at most `memory_size` other
        samples. The kernel's width stays as the first call set it. `classes` may list classes
        that `y` lacks. X, y and `sample_weight` are as for `fit`.
        """
        with self._whole_or_not_at_all():
            return self._learn(X, y, classes, sample_weight, first=not self.__sklearn_is_fitted__())

    def _learn(self, X: Any, y: Any, declared: Any, sample_weight: Any, first: bool) -> Self:
        self._require("multi_class", *SCHEMES)
        X, y = validate_data(self, X, y, reset=first, dtype=np.float64)
        check_classification_targets(y)
        label_lists = [y]
        if not first:
            label_lists.append(self.classes_)
        if declared is not None:
            label_lists.append(declared)
        classes = unique_labels(*label_lists)
        if len(classes) < 2:
            raise HsiRvmError("y holds only one class. Give samples of at least two classes.")
        rows, vectors = self._with_memory(self._new_rows(X, y, sample_weight, first), first)
        groups = np.searchsorted(classes, rows.y)
        weights = rows.weights * self._class_weights(classes, groups, rows.weights)[groups]
        membership = np.eye(len(classes))[groups]
        pairs = binary_problems(len(classes), self.multi_class)
        # RVMs are matched by their classes' names, since a new class shifts the numbers.
        named = [(classes[a], None if b == REST else classes[b]) for a, b in pairs]
        continues = None if first else [self._rvm_of.get(pair) for pair in named]
        fit = self._rvm_fit(rows, vectors, continues)
        machine = fit.classifier(rows.X, membership, as_counts(weights), self.multi_class)
        self._keep(machine, rows, groups, fit.rng)
        self._rvm_of: dict[Any, int] = {pair: number for number, pair in enumerate(named)}
        self._scheme = self.multi_class
        self.classes_: Array = classes
        return self

    def _class_weights(self, classes: Array, groups: Array, weights: Array) -> Array:
        present = np.unique(groups)
        result = np.ones(len(classes))
        result[present] = compute_class_weight(
            self.class_weight, classes=classes[present], y=classes[groups], sample_weight=weights
        )
        if not all(isinstance(weight, Real) and 0 <= weight < np.inf for weight in result):
            raise HsiRvmError("class_weight must give each class a finite weight of 0 or more.")
        return result

    def predict_latent(self, X: Any) -> tuple[Array, Array]:
        """The posterior mean and variance of each RVM's log odds, both (n_samples, n_rvms)."""
        X = self._query(X)
        return self.machine_.expansion.on_rows(X), self.machine_.variance(X)

    def predict_proba(self, X: Any) -> Array:
        """(n_samples, n_classes). Rows sum to one."""
        planes = self._query(X).T
        return probabilities(self.machine_.expansion(planes), len(self.classes_), self._scheme).T

    def decision_function(self, X: Any) -> Array:
        """The log odds (n_samples,) for two classes; else log probabilities, one a class."""
        scores: Array = np.log(self.predict_proba(X))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """The class with the highest probability, (n_samples,)."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
