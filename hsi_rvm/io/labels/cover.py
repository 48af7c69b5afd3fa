"""From labels that cover parts of pixels, and may overlap, to one label for each pixel."""

from collections import Counter
from dataclasses import replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.samples import Samples

_ROUNDING = 1e-4
_WHOLLY_LABELLED, _OVERLAPPING = 0.9, 1.25  # between these covers, a pixel's fractions are known


def _run_starts(*columns: Array) -> Array:
    """Where any of these sorted columns changes."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.flatnonzero(np.append(True, changes))


def _by_pixel_and_class(samples: Samples) -> Samples:
    """One row for each class in each pixel, in the group that covers the most of it."""
    ordered = samples.take(np.lexsort((-samples.weight, samples.target, samples.keys)))
    starts = _run_starts(ordered.keys, ordered.target)
    cover = np.add.reduceat(ordered.weight, starts).clip(max=1)
    return replace(ordered.take(starts), weight=cover)


def one_label_a_pixel(samples: Samples, min_cover: float) -> tuple[Samples, Counter[str]]:
    """The pixels, in reading order, of which one class covers over `min_cover`; and what is not.

    A shape that would get no pixel keeps its best covered one, if no other class touches that.
    """
    if (np.diff(samples.keys) > 0).all() and (samples.weight == 1).all():
        return samples, Counter()
    shares = _by_pixel_and_class(samples)
    shares = shares.take(np.lexsort((-shares.weight, shares.keys)))
    starts = _run_starts(shares.keys)
    best, total = shares.take(starts), np.add.reduceat(shares.weight, starts)
    rivals = total - best.weight
    covered = best.weight >= min(min_cover + _ROUNDING, 1 - _ROUNDING)
    disputed = (rivals > 0.5) & (total > 1 + _ROUNDING)
    kept = covered & ~disputed
    orphans = np.flatnonzero((rivals < _ROUNDING) & ~np.isin(best.group, best.group[kept]))
    orphans = orphans[np.argsort(-best.weight[orphans], kind="stable")]
    kept[orphans[np.unique(best.group[orphans], return_index=True)[1]]] = True
    skipped = {
        "pixels where classes overlap": int(disputed.sum()),
        "pixels that no class covers enough of": int((~kept & ~disputed).sum()),
    }
    return best.take(kept), +Counter(skipped)


def one_value_a_pixel(samples: Samples, min_cover: float) -> tuple[Samples, Counter[str]]:
    """As `one_label_a_pixel`. The values in a pixel are averaged by their cover."""
    kept, skipped = one_label_a_pixel(samples, min_cover)
    keys, pixel = np.unique(samples.keys, return_inverse=True)
    cover = np.bincount(pixel, samples.weight)
    means = np.array(
        [np.bincount(pixel, samples.weight * each) / cover for each in samples.values.T]
    )
    return replace(kept, values=means.T[np.searchsorted(keys, kept.keys)]), skipped


def fractions_of_pixels(samples: Samples, ids: list[int]) -> tuple[Samples, Counter[str]]:
    """The wholly labelled pixels, in reading order, with the share of each of these classes."""
    shares = _by_pixel_and_class(samples)
    shares = shares.take(np.lexsort((-shares.weight, shares.keys)))
    _, first, pixel = np.unique(shares.keys, return_index=True, return_inverse=True)
    cover = np.zeros((len(first), len(ids)))
    cover[pixel, np.searchsorted(ids, shares.target)] = shares.weight
    total = cover.sum(axis=1)
    partial, disputed = total < _WHOLLY_LABELLED - _ROUNDING, total > _OVERLAPPING
    pixels = replace(
        shares.take(first), target=np.zeros(len(first), np.int32), values=cover / total[:, None]
    )
    skipped = {
        "pixels where classes overlap": int(disputed.sum()),
        "pixels that are only partly labelled": int(partial.sum()),
    }
    return pixels.take(~partial & ~disputed), +Counter(skipped)
