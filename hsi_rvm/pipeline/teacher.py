"""The dense teacher: kernel ridge regression on the labels.

An RVM on few, separable labels prunes too hard. Kernel ridge does not, and has held-out predictions
in closed form, but it keeps every label as a vector. So it labels many more pixels, softly, and the
RVM learns from those.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from hsi_rvm.arrays import Array
from hsi_rvm.config import Config
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.ridge import HeldOutRidge, fit_ridge
from hsi_rvm.learn.sampling import spread_over, standing_for
from hsi_rvm.pipeline import defaults


@dataclass(frozen=True)
class Teacher:
    kernel: Kernel
    ridge: float
    guess_ridge: float | None  # of its own guesses at unlabelled pixels, if it learns from them
    by_field: bool  # the pixels of a large field count for less each

    @classmethod
    def of(cls, usual: dict[str, Any], config: Config, distance: float = 1.0) -> "Teacher":
        """`distance` is the typical one between labels."""
        given = {key: value for key, value in config.teacher if value != "auto"}
        settings = usual | given
        kernel = Kernel(
            settings["kernel"],
            gamma=settings["gamma"] / distance**2,
            power=settings.get("power", 1.0),
        )
        return cls(
            kernel,
            settings["ridge"],
            usual.get("guess_ridge"),
            usual.get("by_field", False),
        )

    def _ridges(self, fields: Array) -> Array:
        """Else the largest fields would decide what their classes look like on new ground."""
        surplus = (np.bincount(fields)[fields] / defaults.SMALL_FIELD).clip(1)
        return np.asarray(self.ridge * surplus ** (defaults.FIELD_DISCOUNT * self.by_field))

    def held_out(self, X: Array, targets: Array, fields: Array) -> HeldOutRidge:
        return HeldOutRidge(self.kernel, X, targets, self._ridges(fields))

    def fit(
        self,
        X: Array,
        targets: Array,
        fields: Array,
        unlabelled: Array,
        rng: np.random.Generator,
        jobs: int | None,
    ) -> Expansion:
        count = len(X) if len(X) <= defaults.EXACT_ROWS else defaults.CENTRES
        ridges, kinds = self._ridges(fields), targets.argmax(axis=1)
        if len(X) > defaults.TEACHER_ROWS:
            rows = spread_over(kinds, defaults.TEACHER_ROWS, rng)
            ridges = 1 / standing_for(kinds, rows, 1 / ridges)
            X, targets, kinds = X[rows], targets[rows], kinds[rows]
        centres = spread_over(kinds, count, rng)
        fitted = fit_ridge(self.kernel, X, targets, ridges, centres, jobs)
        if self.guess_ridge and len(X) <= defaults.FEW_LABELS and len(unlabelled):
            # Learning its own guesses moves the boundaries into the gaps between clusters.
            extra = unlabelled[: defaults.GUESSED_ROWS]
            guesses = softmax(defaults.GUESS_SHARPNESS * fitted.on_rows(extra), axis=1)
            ridges = np.append(ridges, np.full(len(extra), max(self.guess_ridge, self.ridge)))
            both = np.concatenate([X, extra]), np.concatenate([targets, guesses])
            fitted = fit_ridge(self.kernel, *both, ridges, np.arange(len(ridges)), jobs)
        return fitted
