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
    outputs: list[Errors]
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
    """Pooled over the columns of (samples, outputs). Coverage is of those `counted`."""
    error, centred = predicted - observed, observed - observed.mean(axis=0)
    within = np.abs(error) <= Z_90 * deviation
    parts = np.ones_like(error), error, error**2, centred**2, within & counted, counted
    terms = np.array([part.mean(axis=1) for part in parts])
    columns = np.repeat(np.arange(len(terms)), len(groups))
    resampled = resampled_sums(np.tile(groups, len(terms)), columns, terms.ravel(), len(terms))
    sums = np.vstack([terms.sum(axis=1), resampled])  # the sample itself comes first
    _, bias, squared, spread, covered, asked = (sums / sums[:, :1]).T
    count = len(np.unique(groups))

    def estimate(values: Array, least: float = -np.inf, most: float = np.inf) -> Estimate:
        return symmetric(float(values[0]), values[1:], count).within(least, most)

    with np.errstate(divide="ignore", invalid="ignore"):
        explained = (
            estimate(1 - squared / spread, most=1) if np.ptp(observed, axis=0).any() else None
        )
        shares, pixels = covered / asked, counted.any(axis=1)
    coverage = None
    if pixels.any():
        coverage = of_share(
            float(shares[0]), shares[1:], len(np.unique(groups[pixels])), int(pixels.sum())
        )
    return Errors(estimate(np.sqrt(squared), least=0), explained, estimate(bias), coverage)


def measure_residuals(outcome: Outcome, fractions: bool) -> Residuals:
    assert outcome.deviation is not None
    groups = outcome.samples.group
    observed, predicted = outcome.samples.values, outcome.predicted.astype(float)
    counted = in_question(observed, predicted) if fractions else np.ones(observed.shape, bool)
    columns = observed, predicted, outcome.deviation, counted
    outputs = [
        _errors(groups, *(each[:, [n]] for each in columns)) for n in range(observed.shape[1])
    ]
    overall = outputs[0] if len(outputs) == 1 else None
    if fractions:
        overall = _errors(groups, *columns)._replace(bias=None)
    return Residuals(outputs, overall, len(groups), outcome.beside_training)
