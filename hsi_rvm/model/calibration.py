"""Turning the RVM's probabilities into ones that can be trusted."""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.learn.kernels import Kernel

_GENTLE = 1 / 16  # keeps the kernel value from underflowing at the distances that matter


@dataclass(frozen=True, eq=False)
class Calibration:
    """Probabilities are raised to a power, then flattened where a pixel is unlike any label."""

    knots: Array  # ascending values of `strangeness`
    powers: Array  # the power at each, and linear between them
    prototypes: Array  # features of labelled pixels, (prototypes, features)
    radius: float  # few labelled pixels lie further than this from a prototype of another region

    def strangeness(self, features: Array) -> Array:
        """The squared distance to the nearest prototype over the squared radius, as (1, pixels)."""
        nearest = Kernel("rbf", gamma=_GENTLE / self.radius**2).against(self.prototypes)
        return np.asarray(
            np.log(nearest(np.ascontiguousarray(features)).max(axis=0, keepdims=True)) / -_GENTLE
        )

    def __call__(self, shares: Array, strangeness: Array) -> Array:
        """Both steps keep the order of the classes, so the map does not change."""
        power = np.interp(strangeness, self.knots, self.powers).astype(np.float32)
        sharp = np.exp((np.log(shares.clip(1e-30) / shares.max(axis=0)) * power).clip(-60))
        trust = np.exp(-(strangeness - 1).clip(0, 8) / 2)
        return np.asarray(sharp * (trust / sharp.sum(axis=0)) + (1 - trust) / len(shares))
