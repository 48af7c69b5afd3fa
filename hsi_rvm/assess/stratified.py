"""Accuracy and area from a stratified random sample (Olofsson et al., 2014).

Each figure is a ratio of two stratified means. That form also holds where the strata are not the
map's classes (Stehman, 2014), as after classes are merged or the map is sieved.
"""

from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import Accuracy, ClassAccuracy
from hsi_rvm.assess.intervals import Z_95, Estimate, wilson
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.learn.sampling import members

_RARE_POINTS = 50  # what the paper asks for in a rare class


def allocate(sizes: Array, shares: Array, count: int) -> Array:
    """Points for each stratum: by its share, but with a floor, and never more than its pixels."""
    highest_floor = max(_RARE_POINTS, count // (4 * len(sizes)))
    floor = np.clip(2 * count // (3 * len(sizes)), 2, highest_floor)
    points = np.minimum(floor, sizes)
    for _ in range(min(count, sizes.sum()) - points.sum()):
        need = np.where(points < sizes, shares / (points + 0.5), -1)
        points[need.argmax()] += 1
    return np.asarray(points)


@dataclass(frozen=True, eq=False)
class Design:
    strata: Array  # of each answered point, from 0. Only a stratum of one pixel has just one
    shares: Array  # of the mapped area, for each stratum
    hectares: float | None  # of all strata

    def _weights(self) -> Array:
        return np.asarray((self.shares / np.bincount(self.strata))[self.strata])

    def _error(self, residuals: Array) -> float:
        """The standard error of the stratified mean of these."""
        variances = [residuals[rows].var() / max(len(rows) - 1, 1) for rows in members(self.strata)]
        return float(np.sqrt(self.shares**2 @ variances))

    def mean_ratio(self, parts: Array, wholes: Array) -> Estimate | None:
        """The mean, over the columns of (points, columns), of the share of `wholes` in `parts`."""
        totals = self._weights() @ wholes
        kept = totals > 0
        if not kept.any():
            return None
        parts = parts[:, kept]
        wholes = wholes[:, kept]
        totals = totals[kept]
        ratios = self._weights() @ parts / totals
        error = self._error(((parts - ratios * wholes) / totals).mean(axis=1))
        value = float(ratios.mean().clip(0, 1))
        if error < 1e-12:  # no point disagrees, which does not make the figure certain
            return wilson(value, int(wholes.any(axis=1).sum()), Z_95)
        return Estimate(value, value - Z_95 * error, value + Z_95 * error).within(0, 1)

    def ratio(self, part: Array, whole: Array) -> Estimate | None:
        return self.mean_ratio(part[:, None].astype(float), whole[:, None].astype(float))


def area_weighted(counted: Accuracy, outcome: Outcome, design: Design) -> Accuracy:
    """With figures for the whole map in place of those for the points. Kappa is left out."""
    ids = counted.confusion.ids
    classified = outcome.is_mapped
    truth = (outcome.samples.target[:, None] == ids) & classified[:, None]
    mapped = outcome.predicted[:, None] == ids
    right = truth & mapped
    classes = [
        ClassAccuracy(
            design.ratio(both, real),
            design.ratio(both, shown),
            design.ratio(2 * both, real.astype(int) + shown),
        )
        for both, real, shown in zip(right.T, truth.T, mapped.T, strict=True)
    ]
    overall = design.ratio(right.any(axis=1), classified)
    average = design.mean_ratio(right.astype(float), truth.astype(float))
    assert overall and average
    average = average.within(0, max(average.value, counted.highest_average))
    return replace(counted, overall=overall, average=average, kappa=None, classes=classes)


@dataclass(frozen=True, eq=False)
class Areas:
    """Adjusted for the map's errors, in the order of the legend."""

    shares: list[Estimate]
    total_hectares: float | None
    unanswered: int

    @classmethod
    def of(cls, reference: Array, ids: Array, design: Design, unanswered: int) -> "Areas":
        shares = (design.ratio(reference == id_, np.ones(len(reference))) for id_ in ids)
        return cls([share for share in shares if share], design.hectares, unanswered)

    @property
    def hectares(self) -> list[Estimate] | None:
        if self.total_hectares is None:
            return None
        return [share.times(self.total_hectares) for share in self.shares]
