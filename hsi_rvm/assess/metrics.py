"""Accuracy and calibration of predicted classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.legend import UNCLASSIFIED

_BINS = 15
_CLEAR_GAIN = 0.15  # in overall accuracy


def _ratio(part: Array, whole: Array) -> Array:
    return np.asarray(np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0))


@dataclass(frozen=True, eq=False)
class Tally:
    """For each class (..., classes): the pixels that are right, of it, and mapped as it."""

    right: Array
    reference: Array
    mapped: Array

    @classmethod
    def of(cls, matrix: Array) -> "Tally":
        return cls(np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0))

    @cached_property
    def producers(self) -> Array:
        return _ratio(self.right, self.reference)

    @cached_property
    def users(self) -> Array:
        return _ratio(self.right, self.mapped)

    @cached_property
    def f1(self) -> Array:
        return _ratio(2 * self.right, self.reference + self.mapped)

    @property
    def overall(self) -> Array:
        return _ratio(self.right.sum(axis=-1), self.reference.sum(axis=-1))

    @property
    def average(self) -> Array:
        """The mean producer's accuracy of the classes that were tested."""
        return np.asarray(np.nanmean(self.producers, axis=-1))

    @property
    def kappa(self) -> Array:
        agreeing = (self.reference * self.mapped).sum(axis=-1)
        chance = _ratio(agreeing, self.reference.sum(axis=-1) ** 2)
        return _ratio(self.overall - chance, 1 - chance)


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
    def tally(self) -> Tally:
        return Tally.of(self.matrix)

    @property
    def ids_look_paired(self) -> bool:
        """False if the classes agree clearly better when they are paired up in another way."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        best = self.matrix[linear_sum_assignment(self.matrix, maximize=True)].sum()
        gain = (best - np.trace(self.matrix)) / self.matrix.sum()
        never_mapped = self.matrix.any(axis=1) & ~self.matrix.any(axis=0)
        return bool(gain < (_CLEAR_GAIN / 3 if never_mapped.any() else _CLEAR_GAIN))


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
        mean_confidence = np.bincount(bins, confidence)[used] / pixels[used]
        accuracy = np.bincount(bins, right)[used] / pixels[used]
        return cls(pixels[used], mean_confidence, accuracy)

    @property
    def expected_error(self) -> float:
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.pixels))
