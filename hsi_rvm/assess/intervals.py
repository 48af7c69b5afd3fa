"""95% intervals, from leaving out each group of samples in turn (the jackknife)."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.special import stdtrit

from hsi_rvm.arrays import Array, renumbered

Z_95 = 1.96
FEWEST_GROUPS = 5  # with fewer, a true interval holds nearly every value
_FEWEST_EQUAL_GROUPS = 2.5  # with fewer, one or two hold nearly all the samples
_WIDEST = 0.75  # of a share's interval: a wider one tells nothing
# Folds share their training labels, and the saved model is none of theirs. With this factor on the
# variance, intervals hold its true accuracy about as often as they claim.
CROSS_VALIDATED = 2.0
_MOST_GROUPS = 2000  # more are merged at random, which leaves them independent


class Estimate(NamedTuple):
    value: float
    low: float | None = None  # absent where too few groups lie behind it
    high: float | None = None

    def within(self, least: float, most: float) -> "Estimate":
        """With the interval cut to what is possible."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))

    def times(self, factor: float) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(self.value * factor)
        return Estimate(self.value * factor, *sorted([self.low * factor, self.high * factor]))


def jackknife_sums(groups: Array, columns: Array, values: Array, width: int) -> Array:
    """(1 + groups, width): `values` summed by column, of all samples and then less each group."""
    number = renumbered(groups)
    merged = np.random.default_rng(0).permutation(number.max() + 1)[number] % _MOST_GROUPS
    shape = merged.max() + 1, width
    by_group = coo_array((values.astype(float), (merged, columns)), shape=shape).toarray()
    totals = by_group.sum(axis=0)
    return np.vstack([totals, totals - by_group])


def jackknife_totals(groups: Array, values: Array) -> Array:
    """(1 + groups,): the same for one column."""
    return jackknife_sums(groups, np.zeros(len(groups), int), values, 1)[:, 0]


def jackknife_means(groups: Array, values: Array) -> Array:
    """(1 + groups,): of all samples and then without each group. That of none is 0."""
    counts = jackknife_totals(groups, np.ones(len(groups)))
    return np.asarray(jackknife_totals(groups, values) / counts.clip(1))


class Support(NamedTuple):
    """What lies behind a figure."""

    samples: int
    groups: int
    equal_groups: float  # as many of equal size would tell as much (Kish, 1965)
    inflation: float  # of the variance

    @classmethod
    def of(cls, groups: Array, inflation: float = 1.0) -> "Support":
        """From the group of each sample."""
        _, sizes = np.unique(groups, return_counts=True)
        equal_groups = len(groups) ** 2 / max(int(sizes @ sizes), 1)
        return cls(len(groups), len(sizes), equal_groups, inflation)

    def variance(self, figures: Array) -> float:
        """Of figures[0], given the same figure without each group."""
        squares = np.nansum((figures[1:] - figures[0]) ** 2)
        return float(squares * (self.groups - 1) / self.groups)

    @property
    def errors_in_95(self) -> float:
        """How many standard errors lie on each side."""
        return float(stdtrit(max(self.equal_groups, FEWEST_GROUPS) - 1, 0.975))


def wilson(share: float, size: float, z: float) -> Estimate:
    """The score interval of a share of `size` independent trials."""
    centre = (share + z * z / (2 * size)) / (1 + z * z / size)
    half = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z * z / size)
    # Rounding must not put the share outside its own interval.
    low = float(np.clip(centre - half, 0, share))
    high = float(np.clip(centre + half, share, 1))
    return Estimate(share, low, high)


def symmetric(figures: Array, support: Support) -> Estimate:
    """`figures` are the one of all samples, and then those without each group."""
    value = float(figures[0])
    if support.groups < FEWEST_GROUPS or support.equal_groups < _FEWEST_EQUAL_GROUPS:
        return Estimate(value)
    half = support.errors_in_95 * float(np.sqrt(support.inflation * support.variance(figures)))
    return Estimate(value, value - half, value + half)


def of_error(figures: Array, support: Support) -> Estimate:
    """For a size of error, which is never negative: the interval is symmetric in its logarithm."""
    value, low, high = symmetric(figures, support)
    if high is None or value <= 0:
        return Estimate(value, low, high).within(0, np.inf)
    factor = float(np.exp(min(high / value - 1, 10)))
    return Estimate(value, value / factor, value * factor)


def of_share(figures: Array, support: Support) -> Estimate:
    """The symmetric interval, joined with Wilson's for as many independent trials as scatter alike.

    Groups that are all right do not scatter, so one that might have been wrong is allowed for.
    """
    share, low, high = symmetric(figures, support)
    if low is None or high is None:
        return Estimate(share)
    groups = support.equal_groups
    # p (1 - p) / variance, with terms that leave two trials for each group when both are 0.
    trials = (share * (1 - share) + 1 / groups) / (support.variance(figures) + 0.5 / groups**2)
    _, least, most = wilson(share, min(trials, support.samples) / support.inflation, Z_95)
    assert least is not None and most is not None
    low = max(min(low, least), 0)
    high = min(max(high, most), 1)
    return Estimate(share, low, high) if high - low <= _WIDEST else Estimate(share)
