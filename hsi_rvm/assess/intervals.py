"""95% intervals of accuracies, from resampling whole groups."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.special import stdtrit

from hsi_rvm.arrays import Array, renumbered

Z_95 = 1.96
RESAMPLES = 400
_FEWEST_DEGREES = 4  # of freedom; with fewer, an interval would always be from 0 to 1
_MOST_GROUPS = 2000  # more are merged at random, which leaves them independent


class Estimate(NamedTuple):
    value: float
    low: float | None = None  # absent where nothing bounds it, as for the RMSE of one group
    high: float | None = None

    def within(self, least: float, most: float) -> "Estimate":
        """With the interval cut to what is possible."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def resampled_sums(groups: Array, columns: Array, values: Array, width: int) -> Array:
    """(resamples, width): `values` summed by column, over groups drawn with replacement."""
    rng = np.random.default_rng(0)
    number = renumbered(groups)
    merged = rng.permutation(number.max() + 1)[number] % _MOST_GROUPS
    count = merged.max() + 1
    by_group = coo_array((values.astype(float), (merged, columns)), shape=(count, width)).tocsr()
    times_drawn = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.asarray(times_drawn @ by_group)


def _spread(resampled: Array, groups: int) -> tuple[float, float]:
    """The standard error, and how many of them make 95%."""
    finite = resampled[np.isfinite(resampled)]
    error = float(finite.std() * np.sqrt(groups / (groups - 1))) if len(finite) else 0.0
    return error, float(stdtrit(max(groups - 1, _FEWEST_DEGREES), 0.975))


def wilson(share: float, size: float, z: float) -> Estimate:
    """The score interval of a share of `size` independent trials."""
    centre = (share + z * z / (2 * size)) / (1 + z * z / size)
    half = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z * z / size)
    # Rounding must not put the share outside its own interval.
    low = float(np.clip(centre - half, 0, share))
    high = float(np.clip(centre + half, share, 1))
    return Estimate(share, low, high)


def symmetric(value: float, resampled: Array, groups: int) -> Estimate:
    if groups < 2:
        return Estimate(value)
    error, t = _spread(resampled, groups)
    return Estimate(value, value - t * error, value + t * error)


def of_share(share: float, resampled: Array, groups: int, pixels: int) -> Estimate:
    """Wilson's interval, for as many independent pixels as would scatter as the resamples do.

    Resamples of a perfect score do not scatter, and each group then counts as one pixel.
    """
    if share < 0:  # as kappa may be
        return symmetric(share, resampled, groups)
    error, t = _spread(resampled, groups) if groups > 1 else (0, Z_95)
    size: float = groups
    if 0 < share < 1 and error > 0:
        size = min(share * (1 - share) / error**2, pixels)
    return wilson(share, max(size, 1), t)
