"""The errors of predicted quantities and fractions, with intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.intervals import (
    Estimate,
    jackknife_means,
    jackknife_totals,
    of_error,
    of_share,
    symmetric,
)
from hsi_rvm.assess.outcome import Outcome

Z_90 = 1.645  # deviations on each side of a value that hold 90% of normal errors


class Errors(NamedTuple):
    rmse: Estimate
    r2: Estimate | None  # absent if the observed values are all the same
    bias: Estimate | None  # predicted less observed. Over all fractions it is 0, and absent
    interval_coverage: Estimate | None  # of the observed values, by the 90% intervals


@dataclass(frozen=True, eq=False)
class Residuals:
    by_value: list[Errors]
    overall: Errors | None  # absent for several quantities, whose units differ
    test_pixels: int
    beside_training: int | None


def in_question(observed: Array, predicted: Array) -> Array:
    """Of fractions, those of a class that is there or is thought to be.

    Any interval holds the rest, and with many classes they would be most of the count.
    """
    return np.asarray((observed > 0) | (predicted > 0))


def jackknifed_rmse(groups: Array, errors: Array) -> Array:
    """Of (samples, values): that of all, and then without each group."""
    squared = jackknife_means(groups, (errors**2).mean(axis=1))
    return np.asarray(np.sqrt(squared.clip(0)))


def _errors(outcome: Outcome, own: slice, fractions: bool) -> Errors:
    """Pooled over these of the values."""
    assert outcome.deviation is not None
    groups = outcome.samples.group
    observed = outcome.samples.values[:, own]
    predicted = outcome.predicted[:, own].astype(float)
    deviation = outcome.deviation[:, own]
    counted = in_question(observed, predicted) if fractions else np.ones(observed.shape, bool)

    def totals(terms: Array) -> Array:
        return jackknife_totals(groups, terms.mean(axis=1))

    support = outcome.support()
    error = predicted - observed
    r2 = None
    coverage = None
    with np.errstate(divide="ignore", invalid="ignore"):  # the other groups may hold nothing
        rmse = of_error(jackknifed_rmse(groups, error), support)
        bias = symmetric(totals(error) / totals(np.ones_like(error)), support)
        if np.ptp(observed, axis=0).any():
            spread = totals((observed - observed.mean(axis=0)) ** 2)
            unexplained = np.where(spread > 0, totals(error**2) / spread, np.nan)
            r2 = symmetric(1 - unexplained, support).within(-np.inf, 1)
        pixels = np.asarray(counted.any(axis=1))
        if pixels.any():
            within = np.abs(error) <= Z_90 * deviation
            shares = totals(within & counted) / totals(counted)
            coverage = of_share(shares.clip(0, 1), outcome.support(pixels))
    return Errors(rmse, r2, bias, coverage)


def measure_residuals(outcome: Outcome, fractions: bool) -> Residuals:
    count = outcome.samples.values.shape[1]
    by_value = [_errors(outcome, slice(n, n + 1), fractions) for n in range(count)]
    overall = by_value[0] if count == 1 else None
    if fractions:
        overall = _errors(outcome, slice(None), fractions)._replace(bias=None)
    return Residuals(by_value, overall, len(outcome.samples), outcome.beside_training)
