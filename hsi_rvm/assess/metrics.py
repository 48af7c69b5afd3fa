"""Accuracy and calibration of predicted classes."""

from dataclasses import dataclass
from math import erfc, sqrt

import numpy as np

from hsi_rvm.arrays import Array

UNCLASSIFIED = -1
_BINS = 15


def _ratio(part: Array, whole: Array) -> Array:
    return np.asarray(np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0))


@dataclass(frozen=True, eq=False)
class Confusion:
    """Rows are reference classes and columns mapped ones, both in the order of `ids`.

    Unclassified pixels are counted apart, and enter none of the figures.
    """

    ids: Array
    matrix: Array
    unclassified: Array  # for each reference class

    @classmethod
    def of(cls, reference: Array, predicted: Array, ids: Array) -> "Confusion":
        """`ids` ascend, and hold every class that occurs."""
        size = len(ids)
        columns = np.where(predicted == UNCLASSIFIED, size, np.searchsorted(ids, predicted))
        cells = np.searchsorted(ids, reference) * (size + 1) + columns
        counts = np.bincount(cells, minlength=size * (size + 1)).reshape(size, size + 1)
        return cls(ids, counts[:, :-1], counts[:, -1])

    @property
    def producers(self) -> Array:
        return _ratio(np.diag(self.matrix), self.matrix.sum(axis=1))

    @property
    def users(self) -> Array:
        return _ratio(np.diag(self.matrix), self.matrix.sum(axis=0))

    @property
    def f1(self) -> Array:
        return _ratio(2 * np.diag(self.matrix), self.matrix.sum(axis=0) + self.matrix.sum(axis=1))

    @property
    def overall(self) -> float:
        return float(np.trace(self.matrix) / self.matrix.sum())

    @property
    def average(self) -> float:
        """The mean producer's accuracy of the classes that were tested."""
        return float(np.nanmean(self.producers))

    @property
    def kappa(self) -> float:
        shares = self.matrix / self.matrix.sum()
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float((self.overall - chance) / (1 - chance)) if chance < 1 else float("nan")


@dataclass(frozen=True, eq=False)
class Reliability:
    """Pixels binned by confidence. Empty bins are left out."""

    pixels: Array
    confidence: Array
    accuracy: Array

    @classmethod
    def of(cls, confidence: Array, right: Array) -> "Reliability":
        bins = (confidence * _BINS).astype(int).clip(0, _BINS - 1)
        pixels = np.bincount(bins)
        used = pixels > 0
        means = (np.bincount(bins, values)[used] / pixels[used] for values in (confidence, right))
        return cls(pixels[used], *means)

    @property
    def expected_error(self) -> float:
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.pixels))


def mcnemar(first_right: Array, second_right: Array) -> tuple[float, float]:
    """McNemar's z, positive if the first method is the better, and its two-sided p."""
    wins, losses = (first_right & ~second_right).sum(), (second_right & ~first_right).sum()
    z = float(wins - losses) / sqrt(max(wins + losses, 1))
    return z, erfc(abs(z) / sqrt(2))
