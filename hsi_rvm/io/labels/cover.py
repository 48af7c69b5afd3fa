"""From labels that cover parts of pixels, and may overlap, to one label for each pixel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.arrays import Array, first_of_each
from hsi_rvm.io.labels.labels import LabelFile, Labels, without_zeros
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.legend import Legend
from hsi_rvm.samples import Samples

_ROUNDING = 1e-4
# Between these covers, a pixel's fractions are known.
_WHOLLY_LABELLED = 0.9
_OVERLAPPING = 1.25


def _run_starts(*columns: Array) -> Array:
    """Where any of these sorted columns changes."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.flatnonzero(np.append(True, changes))


def _shares(samples: Samples) -> Samples:
    """A row for each class in each pixel, with the pixel's best covered class first.

    Each is in the group that covers the most of it.
    """
    ordered = samples.take(np.lexsort((-samples.weight, samples.target, samples.keys)))
    starts = _run_starts(ordered.keys, ordered.target)
    cover = np.add.reduceat(ordered.weight, starts).clip(max=1)
    shares = replace(ordered.take(starts), weight=cover)
    return shares.take(np.lexsort((-shares.weight, shares.keys)))


def _one_label_a_pixel(samples: Samples, min_cover: float) -> tuple[Samples, Counter[str]]:
    """The pixels, in reading order, of which one class covers over `min_cover`; and what is not.

    A shape that would get no pixel keeps its best covered one, if no other class touches that.
    """
    each_once = (np.diff(samples.keys) > 0).all()
    if each_once and (samples.weight == 1).all():
        return samples, Counter()
    shares = _shares(samples)
    starts = _run_starts(shares.keys)
    best = shares.take(starts)
    total = np.add.reduceat(shares.weight, starts)
    rivals = total - best.weight
    covered = best.weight >= min(min_cover + _ROUNDING, 1 - _ROUNDING)
    disputed = (rivals > 0.5) & (total > 1 + _ROUNDING)
    kept = covered & ~disputed
    of_lost_shape = ~np.isin(best.group, best.group[kept])
    orphans = np.flatnonzero(of_lost_shape & (rivals < _ROUNDING))
    orphans = orphans[np.argsort(-best.weight[orphans], kind="stable")]
    kept[orphans[first_of_each(best.group[orphans])]] = True
    skipped = {
        "pixels where classes overlap": int(disputed.sum()),
        "pixels that no class covers enough of": int((~kept & ~disputed).sum()),
    }
    return best.take(kept), without_zeros(skipped)


def combine_classes(
    files: Sequence[LabelFile], registry: ClassRegistry, min_cover: float
) -> Labels:
    """One class for each pixel, with the ids that the registry gives them."""
    joined = Samples.joined(file.samples for file in registry.add(files))
    samples, left_out = _one_label_a_pixel(joined, min_cover)
    labels = Labels.of(files, samples, registry.legend, left_out)
    return replace(labels, paired_by_id=registry.paired_by_id)


def combine_quantities(
    files: Sequence[LabelFile], names: Sequence[str], min_cover: float
) -> Labels:
    """The values in a pixel are averaged by their cover."""
    joined = Samples.joined(file.samples for file in files)
    kept, left_out = _one_label_a_pixel(joined, min_cover)
    keys, pixel = np.unique(joined.keys, return_inverse=True)
    cover = np.bincount(pixel, joined.weight)
    sums = np.array([np.bincount(pixel, joined.weight * values) for values in joined.values.T])
    means = (sums / cover).T
    samples = replace(kept, values=means[np.searchsorted(keys, kept.keys)])
    return replace(Labels.of(files, samples, Legend(), left_out), value_names=tuple(names))


def combine_fractions(files: Sequence[LabelFile], registry: ClassRegistry) -> Labels:
    """The wholly labelled pixels, in reading order, with the share of each class."""
    shares = _shares(Samples.joined(file.samples for file in registry.add(files)))
    legend = registry.legend.completed(registry.met)
    _, first, pixel = np.unique(shares.keys, return_index=True, return_inverse=True)
    cover = np.zeros((len(first), len(legend.ids)))
    cover[pixel, np.searchsorted(legend.ids, shares.target)] = shares.weight
    total = cover.sum(axis=1)
    no_class = np.zeros(len(first), np.int32)
    pixels = replace(shares.take(first), target=no_class, values=cover / total[:, None])
    partial = total < _WHOLLY_LABELLED - _ROUNDING
    disputed = total > _OVERLAPPING
    left_out = {
        "pixels where classes overlap": int(disputed.sum()),
        "pixels that are only partly labelled": int(partial.sum()),
    }
    labels = Labels.of(files, pixels.take(~partial & ~disputed), legend, without_zeros(left_out))
    return replace(labels, value_names=tuple(legend.names.values()))


def combine_points(files: Sequence[LabelFile], registry: ClassRegistry) -> Labels:
    """Every point counts, though several lie in a pixel, unless an earlier file has that pixel."""
    parts = []
    repeated = 0
    seen = np.zeros(0, np.int64)
    for file in registry.add(files):
        is_repeated = np.isin(file.samples.keys, seen)
        parts.append(file.samples.take(~is_repeated))
        repeated += int(is_repeated.sum())
        seen = np.append(seen, file.samples.keys)
    joined = Samples.joined(parts)
    samples = joined.take(np.argsort(joined.keys, kind="stable"))
    left_out = without_zeros({"points that an earlier file has": repeated})
    labels = Labels.of(files, samples, registry.legend, left_out)
    return replace(labels, paired_by_id=registry.paired_by_id)
