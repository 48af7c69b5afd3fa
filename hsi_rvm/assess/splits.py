"""Which samples train, and which test."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from hsi_rvm.arrays import Array, frequencies, renumbered
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.learn.sampling import members
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.samples import Samples

_FEWEST = 3  # pixels that a class gives to a fraction


class Fold(NamedTuple):
    """Numbers of samples. It unpacks as a split does in scikit-learn."""

    train: Array
    test: Array


def strata(samples: Samples) -> Array:
    """Each sample's class, counted from 0."""
    return renumbered(samples.target)


def random_split(
    samples: Samples, seed: int, fraction: float = 0, count: int = 0, usable: Array | None = None
) -> Fold:
    """A fraction of each class but at least 3 pixels, or a count but at most half of the class.

    Only `usable` samples train, and others are passed over for the next in the same random order.
    """
    rng = np.random.default_rng(seed)
    train = np.zeros(len(samples), bool)
    for rows in members(strata(samples)):
        wanted = min(count, len(rows) // 2) if count else max(round(fraction * len(rows)), _FEWEST)
        order = rng.permutation(rows)
        if usable is not None:
            order = order[usable[order]]
        train[order[: max(wanted, 1)]] = True
    return Fold(np.flatnonzero(train), np.flatnonzero(~train))


def distances(samples: Samples, others: Samples) -> Array:
    """From each sample to the nearest of the others, in steps. A diagonal neighbour is at 1."""
    tree = KDTree(others.positions, balanced_tree=False)
    steps, _ = tree.query(samples.positions, p=np.inf)
    return np.asarray(steps)


def deal(classes: Array, groups: Array, count: int, seed: int) -> Array:
    """Each sample's fold. A group goes where its classes are scarcest, the largest groups first."""
    groups = renumbered(groups)
    # (groups, classes): the share of each class that a group holds
    shares = coo_array((1 / frequencies(classes), (groups, classes))).tocsr()
    rng = np.random.default_rng(seed)
    order = rng.permutation(shares.shape[0])
    order = order[np.argsort(-shares.sum(axis=1)[order], kind="stable")]
    held = np.zeros((count, shares.shape[1]))
    folds = np.zeros(len(order), int)
    for group in order:
        stop_if_cancelled()
        entries = slice(shares.indptr[group], shares.indptr[group + 1])
        own = shares.indices[entries]
        share = shares.data[entries]
        tie_break = 1e-12 * rng.random(count)
        folds[group] = np.argmin(held[:, own] @ share + tie_break)
        held[folds[group], own] += share
    return np.asarray(folds[groups])


def group_folds(samples: Samples, count: int, seed: int, buffer: int) -> list[Fold]:
    """Cross-validation over whole groups. A class that a fold has not seen is not tested in it.

    Nor are suggested samples, or those within `buffer` of a training sample.
    """
    if samples.suggested.all():
        return []
    classes = strata(samples)
    # A class's only group is never held out, so that every fold can mistake others for it.
    fair = samples.take(~samples.suggested)
    has_other_groups = groups_per_class(fair)[strata(fair)] > 1
    may_be_held_out = np.bincount(fair.group, has_other_groups, samples.group.max() + 1) > 0
    dealt = np.flatnonzero(may_be_held_out[samples.group])
    assigned = np.full(len(samples), -1)
    if len(dealt):
        assigned[dealt] = deal(classes[dealt], samples.group[dealt], count, seed)
    folds = []
    for number in range(count):
        stop_if_cancelled()
        train = np.flatnonzero(assigned != number)
        seen = np.unique(classes[train])
        test = np.flatnonzero((assigned == number) & np.isin(classes, seen) & ~samples.suggested)
        if not len(test) or len(seen) < min(classes.max() + 1, 2):
            continue
        test = test[distances(samples.take(test), samples.take(train)) > buffer]
        if len(test):
            folds.append(Fold(train, test))
    return folds
