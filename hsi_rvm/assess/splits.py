"""Which samples train, and which test."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from hsi_rvm.arrays import Array
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.learn.sampling import members
from hsi_rvm.samples import Samples

_FEWEST = 3  # pixels that a class gives to a fraction


class Fold(NamedTuple):
    """Numbers of samples. It unpacks as a split does in scikit-learn."""

    train: Array
    test: Array


def strata(samples: Samples) -> Array:
    """Each sample's class, counted from 0."""
    return np.unique(samples.target, return_inverse=True)[1]


def random_split(
    samples: Samples, seed: int, fraction: float = 0, count: int = 0, usable: Array | None = None
) -> Fold:
    """A fraction of each class but at least 3 pixels, or a count but at most half of the class.

    Only `usable` samples train, and others are passed over for the next in the same random order.
    """
    rng, train = np.random.default_rng(seed), np.zeros(len(samples), bool)
    for rows in members(strata(samples)):
        wanted = min(count, len(rows) // 2) if count else max(round(fraction * len(rows)), _FEWEST)
        order = rng.permutation(rows)
        train[(order if usable is None else order[usable[order]])[: max(wanted, 1)]] = True
    return Fold(np.flatnonzero(train), np.flatnonzero(~train))


def distances(samples: Samples, others: Samples) -> Array:
    """From each sample to the nearest of the others, in steps. A diagonal neighbour is at 1."""
    tree = KDTree(others.positions, balanced_tree=False)
    return np.asarray(tree.query(samples.positions, p=np.inf)[0])


def deal(classes: Array, groups: Array, count: int, seed: int) -> Array:
    """Each sample's fold. A group goes where its classes are scarcest, the largest groups first."""
    groups = np.unique(groups, return_inverse=True)[1]
    shares = coo_array((1 / np.bincount(classes)[classes], (groups, classes))).tocsr()
    rng = np.random.default_rng(seed)
    order = rng.permutation(shares.shape[0])
    order = order[np.argsort(-shares.sum(axis=1)[order], kind="stable")]
    held, folds = np.zeros((count, shares.shape[1])), np.zeros(len(order), int)
    for group in order:
        entries = slice(shares.indptr[group], shares.indptr[group + 1])
        own, share = shares.indices[entries], shares.data[entries]
        folds[group] = np.argmin(held[:, own] @ share + 1e-12 * rng.random(count))
        held[folds[group], own] += share
    return np.asarray(folds[groups])


def group_folds(
    samples: Samples, count: int, seed: int, buffer: int, any_class: bool = False
) -> list[Fold]:
    """Cross-validation over whole groups. A class that a fold has not seen is not tested in it.

    Test samples within `buffer` of a training sample of their own class, or of any, are left out.
    """
    classes = strata(samples)
    # A class's only group is never held out, so that every fold can mistake others for it.
    lone = groups_per_class(replace(samples, target=classes))[classes] == 1
    mixed = np.bincount(samples.group, ~lone, samples.group.max() + 1) > 0
    dealt = np.flatnonzero(mixed[samples.group])
    assigned = np.full(len(samples), -1)
    if len(dealt):
        assigned[dealt] = deal(classes[dealt], samples.group[dealt], count, seed)
    # Stacking the classes like scenes puts samples of different classes far apart.
    apart = (
        samples
        if any_class
        else replace(samples, scene=samples.scene * (classes.max() + 1) + classes)
    )
    folds = []
    for number in range(count):
        train, test = np.flatnonzero(assigned != number), np.flatnonzero(assigned == number)
        seen = np.unique(classes[train])
        test = test[np.isin(classes[test], seen)]
        if len(test) and len(seen) > min(classes.max(), 1):
            test = test[distances(apart.take(test), apart.take(train)) > buffer]
            folds += [Fold(train, test)] * bool(len(test))
    return folds
