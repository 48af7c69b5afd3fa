"""The errors of predicted quantities and fractions, with intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.intervals import Estimate, of_share, resampled_sums, symmetric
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


def _errors(
    groups: Array, observed: Array, predicted: Array, deviation: Array, counted: Array
) -> Errors:
    """Pooled over the columns of (samples, values). Coverage is of those `counted`."""
    one_column = np.zeros(len(groups), int)

    def totals(terms: Array) -> Array:
        """Of the sample itself, and then of each resample."""
        by_sample = terms.mean(axis=1)
        return np.append(by_sample.sum(), resampled_sums(groups, one_column, by_sample, 1))

    def estimate(values: Array) -> Estimate:
        return symmetric(float(values[0]), values[1:], len(np.unique(groups)))

    error = predicted - observed
    count = totals(np.ones_like(error))
    squared = totals(error**2)
    rmse = estimate(np.sqrt(squared / count)).within(0, np.inf)
    bias = estimate(totals(error) / count)
    r2 = None
    coverage = None
    with np.errstate(divide="ignore", invalid="ignore"):  # a resample may hold nothing to count
        if np.ptp(observed, axis=0).any():
            spread = totals((observed - observed.mean(axis=0)) ** 2)
            r2 = estimate(1 - squared / spread).within(-np.inf, 1)
        pixels = counted.any(axis=1)
        if pixels.any():
            within = np.abs(error) <= Z_90 * deviation
            shares = totals(within & counted) / totals(counted)
            counted_groups = len(np.unique(groups[pixels]))
            coverage = of_share(float(shares[0]), shares[1:], counted_groups, int(pixels.sum()))
    return Errors(rmse, r2, bias, coverage)


def measure_residuals(outcome: Outcome, fractions: bool) -> Residuals:
    deviation = outcome.deviation
    assert deviation is not None
    groups = outcome.samples.group
    observed = outcome.samples.values
    predicted = outcome.predicted.astype(float)
    counted = in_question(observed, predicted) if fractions else np.ones(observed.shape, bool)

    def errors(own: slice) -> Errors:
        return _errors(
            groups, observed[:, own], predicted[:, own], deviation[:, own], counted[:, own]
        )

    by_value = [errors(slice(n, n + 1)) for n in range(observed.shape[1])]
    overall = by_value[0] if len(by_value) == 1 else None
    if fractions:
        overall = errors(slice(None))._replace(bias=None)
    return Residuals(by_value, overall, len(groups), outcome.beside_training)
