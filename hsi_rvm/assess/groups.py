"""Which samples depend on each other, and so must be held out together."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, first_of_each, pair_numbers, renumbered
from hsi_rvm.defaults import MOSAIC
from hsi_rvm.regions import connected, equal_pairs, same_label, squares, touching_pairs
from hsi_rvm.samples import Samples


class Groups(NamedTuple):
    numbers: Array  # of each sample's group, from 0
    in_blocks: Array  # which samples are of wall-to-wall labels
    block_side: int


def _wall_to_wall(touching: Array, region: Array) -> Array:
    """Which samples lie in a patch of many touching regions."""
    patch = connected(len(region), touching)
    regions_in_patch = np.bincount(patch[first_of_each(region)])
    return np.asarray(regions_in_patch[patch] > MOSAIC.regions)


def _blocks(samples: Samples, region: Array, side: int) -> Array:
    """Each sample's block. A region that is not unusually wide goes whole to that of its centre."""
    region = renumbered(region)
    order = np.argsort(region, kind="stable")
    starts = first_of_each(region[order])
    places = np.column_stack([samples.row, samples.col])
    first = np.minimum.reduceat(places[order], starts)
    last = np.maximum.reduceat(places[order], starts)
    widths = (last - first).max(axis=1) + 1
    is_small = widths <= max(side, MOSAIC.widest * np.median(widths))
    centres = (first + last) // 2
    row, col = np.where(is_small[region, None], centres[region], places).T
    return squares(replace(samples, row=row, col=col), side)


def _groups_of_places(samples: Samples) -> Groups:
    """By touch alone. No two of the samples are at one place."""
    neighbours = touching_pairs(samples)
    # The user's word that two groups are separate stands, even where they touch.
    touching = neighbours[:, ~samples.is_named[neighbours].all(axis=0)]
    region = connected(len(samples), touching[:, same_label(samples, touching)])
    in_blocks = _wall_to_wall(touching, region) & ~samples.is_named
    side = max(MOSAIC.least_side, int(np.sqrt(in_blocks.sum() / MOSAIC.blocks)))

    of_one_class = samples.target[touching[0]] == samples.target[touching[1]]
    pairs = [touching[:, of_one_class & ~in_blocks[touching].any(axis=0)]]
    if in_blocks.any():
        dense = np.flatnonzero(in_blocks)
        # Polygons of one class that touch are separate regions here.
        pieces = pair_numbers(region[dense], renumbered(samples.group[dense]))
        pairs.append(dense[equal_pairs(_blocks(samples.take(dense), pieces, side))])
    return Groups(connected(len(samples), np.hstack(pairs)), in_blocks, side)


def independent_groups(samples: Samples) -> Groups:
    """A group is a named one, or a region: a shape, with the labels of its class that touch it.

    Wall-to-wall labels are grouped in square blocks, since to leave out one region from among the
    others would teach a model that its class is absent there. Samples at one place, as of two
    dates, share their group.
    """
    _, first, place = np.unique(samples.keys, return_index=True, return_inverse=True)
    by_place = _groups_of_places(samples.take(first))
    in_blocks = by_place.in_blocks[place]
    stay_whole = np.flatnonzero(samples.is_named | (samples.is_drawn & ~in_blocks))
    as_given = stay_whole[equal_pairs(samples.group[stay_whole])]
    pairs = np.hstack([equal_pairs(by_place.numbers[place]), as_given])
    return Groups(connected(len(samples), pairs), in_blocks, by_place.block_side)


def grouped(samples: Samples) -> Samples:
    return replace(samples, group=independent_groups(samples).numbers)


def with_named_groups(samples: Samples, rows: Array, numbers: Array) -> Samples:
    """As if the user had named a new group for each of these numbers of these rows."""
    group = samples.group.copy()
    group[rows] = group.min(initial=0) - 1 - numbers
    return replace(samples, group=group)


def groups_per_class(samples: Samples) -> Array:
    """For each class, in ascending order of id, how many groups hold it."""
    classes = renumbered(samples.target)
    one_of_each_pair = first_of_each(pair_numbers(classes, renumbered(samples.group)))
    return np.bincount(classes[one_of_each_pair])
