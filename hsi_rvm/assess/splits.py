"""Which labelled pixels train, and which test."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from hsi_rvm.arrays import Array

_FEWEST = 3  # pixels that a class gives to a fraction
SQUARE_SIDE = 16  # pixels, of the squares in which large areas of labels are held out
_MOSAIC_REGIONS, _MOSAIC_SQUARES = 12, 24
_SCENE_GAP = 2**21  # rows between scenes when they are stacked, beyond any cube's size


class Pixels(NamedTuple):
    """Labelled pixels of one or more scenes."""

    scenes: Array
    rows: Array
    cols: Array
    ids: Array

    @classmethod
    def joined(cls, parts: Iterable["Pixels"]) -> "Pixels":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def of_one_scene(cls, rows: Array, cols: Array, ids: Array) -> "Pixels":
        return cls(np.zeros(len(ids), np.int16), rows, cols, ids)

    def take(self, index: Array) -> "Pixels":
        return Pixels(*(column[index] for column in self))

    @property
    def positions(self) -> Array:
        """(pixels, 2), with the scenes stacked far apart."""
        return np.column_stack([self.scenes.astype(np.int64) * _SCENE_GAP + self.rows, self.cols])

    @property
    def keys(self) -> Array:
        return np.asarray(self.positions @ np.array([_SCENE_GAP, 1]))


class Fold(NamedTuple):
    train: Pixels
    test: Pixels


def _members(ids: Array) -> list[Array]:
    return [np.flatnonzero(ids == id_) for id_ in np.unique(ids)]


def random_split(pixels: Pixels, seed: int, fraction: float = 0, count: int = 0) -> Fold:
    """A fraction of each class but at least 3 pixels, or a count but at most half of the class."""
    rng, train = np.random.default_rng(seed), np.zeros(len(pixels.ids), bool)
    for members in _members(pixels.ids):
        wanted = (
            min(count, len(members) // 2) if count else max(round(fraction * len(members)), _FEWEST)
        )
        train[rng.permutation(members)[: max(wanted, 1)]] = True
    return Fold(pixels.take(train), pixels.take(~train))


def distances(pixels: Pixels, others: Pixels) -> Array:
    """From each pixel to the nearest of the others, in steps. A diagonal neighbour is at 1."""
    tree = KDTree(others.positions, balanced_tree=False)
    return np.asarray(tree.query(pixels.positions, p=np.inf)[0])


def regions(pixels: Pixels) -> Array:
    """A number for each connected region of one class, such as a polygon."""
    keys = pixels.keys
    order = np.argsort(keys)
    pairs = []
    for step in (1, _SCENE_GAP - 1, _SCENE_GAP, _SCENE_GAP + 1):
        other = order[np.searchsorted(keys[order], keys + step).clip(max=len(keys) - 1)]
        touching = np.flatnonzero((keys[other] == keys + step) & (pixels.ids[other] == pixels.ids))
        pairs.append([touching, other[touching]])
    ends = np.hstack(pairs)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(keys),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def blocks(pixels: Pixels, size: int) -> Array:
    """A number for each square of the grid that holds labels."""
    cells = pixels._replace(rows=pixels.rows // size, cols=pixels.cols // size)
    return np.unique(cells.keys, return_inverse=True)[1]


def patches(pixels: Pixels) -> Array:
    """A number for each connected patch of labels, whatever their classes."""
    return regions(pixels._replace(ids=np.zeros_like(pixels.ids))).astype(np.int64)


def regions_or_squares(pixels: Pixels) -> Array:
    """Regions, except that a wall-to-wall mosaic of them is cut into squares.

    A mosaic's regions sprawl, and leaving one out from among the others teaches the model that
    its class is absent there.
    """
    own, patch = regions(pixels), patches(pixels)
    regions_in_patch = np.bincount(patch[np.unique(own, return_index=True)[1]])
    mosaic = regions_in_patch[patch] > _MOSAIC_REGIONS
    side = max(SQUARE_SIDE, int(np.sqrt(mosaic.sum() / _MOSAIC_SQUARES)))
    return np.where(mosaic, len(own) + blocks(pixels, side), own)


def cut_dominant(pixels: Pixels, groups: Array, count: int) -> Array:
    """The groups, with any that holds most of a class cut across into `count` parts.

    Left whole, it would take the class out of training whenever it was held out.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    for members in _members(pixels.ids):
        sizes = np.bincount(groups[members])
        if sizes.max() > 0.75 * len(members):
            largest = members[groups[members] == sizes.argmax()]
            positions = pixels.take(largest).positions
            along = positions[:, np.ptp(positions, axis=0).argmax()]
            parts = np.arange(len(largest)) * count // len(largest)
            groups[largest[np.argsort(along, kind="stable")]] = groups.max() + 1 + parts
    return groups


def _deal(pixels: Pixels, groups: Array, count: int, seed: int) -> Array:
    """Each pixel's fold. A group goes where its classes are scarcest, the largest groups first."""
    classes = np.unique(pixels.ids, return_inverse=True)[1]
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
    return folds[groups]


def spatial_folds(
    pixels: Pixels, count: int, seed: int, buffer: int, block_size: int | None = None
) -> list[Fold]:
    """Cross-validation over regions, or over square blocks.

    Test pixels within `buffer` of a training pixel are left out: of any class for blocks, and of
    their own class for regions, which border other classes by their nature.
    """
    groups = (
        blocks(pixels, block_size)
        if block_size
        else cut_dominant(pixels, regions_or_squares(pixels), count)
    )
    assigned = _deal(pixels, groups, count, seed)
    scarce = np.isin(
        pixels.ids, [pixels.ids[m[0]] for m in _members(pixels.ids) if len(m) < _FEWEST]
    )
    assigned[scarce] = -1  # always in training
    folds = []
    for number in range(count):
        train, test = pixels.take(assigned != number), pixels.take(assigned == number)
        if len(np.unique(train.ids)) < 2:
            continue
        gap = distances(test, train) if block_size else _own_class_distances(test, train)
        if (gap > buffer).any():
            folds.append(Fold(train, test.take(gap > buffer)))
    return folds


def _own_class_distances(test: Pixels, train: Pixels) -> Array:
    """Stacking the classes like scenes puts pixels of different classes far apart."""
    known = np.union1d(test.ids, train.ids)
    apart = (
        part._replace(
            scenes=part.scenes.astype(np.int64) * len(known) + np.searchsorted(known, part.ids)
        )
        for part in (test, train)
    )
    return distances(*apart)
