"""The dense teacher: kernel ridge regression on the labels.

An RVM on few, separable labels prunes too hard. Kernel ridge does not, and has held-out predictions
in closed form, but it keeps every label as a vector. So it labels many more pixels, softly, and the
RVM learns from those.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, frequencies
from hsi_rvm.config import TeacherSettings
from hsi_rvm.defaults import Recipe
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.ridge import HeldOutRidge, fit_ridge
from hsi_rvm.learn.sampling import spread_over, standing_for
from hsi_rvm.progress import stop_if_cancelled


@dataclass(frozen=True)
class Teacher:
    recipe: Recipe
    kernel: Kernel

    @classmethod
    def of(cls, recipe: Recipe, settings: TeacherSettings, distance: float = 1.0) -> "Teacher":
        """`distance` is the typical one between labels. The user's settings win over the recipe."""
        if settings.gamma != "auto":
            recipe = recipe._replace(gamma=settings.gamma)
        if settings.ridge != "auto":
            recipe = recipe._replace(ridge=settings.ridge)
        return cls(recipe, Kernel(recipe.kernel, recipe.gamma / distance**2, power=recipe.power))

    def _ridges(self, groups: Array) -> Array:
        """Else the largest groups would decide what their classes look like on new ground."""
        if not self.recipe.by_group:
            return np.full(len(groups), self.recipe.ridge)
        surplus = (frequencies(groups) / defaults.SMALL_GROUP).clip(1)
        return np.asarray(self.recipe.ridge * surplus**defaults.GROUP_DISCOUNT)

    def held_out(self, X: Array, targets: Array, groups: Array) -> HeldOutRidge:
        stop_if_cancelled()
        return HeldOutRidge(self.kernel, X, targets, self._ridges(groups))

    def fit(
        self,
        X: Array,
        targets: Array,
        groups: Array,
        unlabelled: Array,
        rng: np.random.Generator,
        jobs: int | None,
    ) -> Expansion:
        centre_count = len(X) if len(X) <= defaults.EXACT_ROWS else defaults.LABELLED_ROWS
        ridges = self._ridges(groups)
        strata = targets.argmax(axis=1)
        if len(X) > defaults.TEACHER_ROWS:
            rows = spread_over(strata, defaults.TEACHER_ROWS, rng)
            ridges = 1 / standing_for(strata, rows, 1 / ridges)
            X = X[rows]
            targets = targets[rows]
            strata = strata[rows]
        centres = spread_over(strata, centre_count, rng)
        stop_if_cancelled()
        fitted = fit_ridge(self.kernel, X, targets, ridges, centres, jobs)
        guess_ridge = self.recipe.guess_ridge
        if guess_ridge is None or len(X) > defaults.LABELLED_ROWS or not len(unlabelled):
            return fitted
        # Learning its own guesses moves the boundaries into the gaps between clusters.
        stop_if_cancelled()
        guessed = unlabelled[: defaults.EXACT_ROWS - defaults.LABELLED_ROWS]
        guesses = softmax(defaults.GUESS_SHARPNESS * fitted.on_rows(guessed), axis=1)
        X = np.concatenate([X, guessed])
        targets = np.concatenate([targets, guesses])
        ridges = np.append(ridges, np.full(len(guessed), max(guess_ridge, self.recipe.ridge)))
        return fit_ridge(self.kernel, X, targets, ridges, np.arange(len(X)), jobs)
