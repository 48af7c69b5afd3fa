"""Which samples depend on each other, and so must be held out together."""

from dataclasses import replace

import numpy as np

from hsi_rvm.arrays import Array, first_of_each, renumbered
from hsi_rvm.defaults import MOSAIC
from hsi_rvm.regions import connected, equal_pairs, squares, touching_pairs
from hsi_rvm.samples import NO_GROUP, Samples


def _mosaic(samples: Samples, touching: Array, region: Array) -> Array:
    """Which samples are part of a wall-to-wall map."""
    patch = connected(len(samples), touching)
    regions_in_patch = np.bincount(patch[first_of_each(region)])
    return np.asarray(regions_in_patch[patch] > MOSAIC.regions)


def _sprawls(samples: Samples, region: Array) -> Array:
    order = np.argsort(region, kind="stable")
    starts = np.searchsorted(region[order], np.arange(region.max() + 1))
    ordered = samples.positions[order]
    sides = np.maximum.reduceat(ordered, starts) - np.minimum.reduceat(ordered, starts) + 1
    is_sprawling = np.bincount(region) < MOSAIC.least_fill * sides.prod(axis=1)
    return np.asarray(is_sprawling[region])


def _mosaic_pairs(samples: Samples, mosaic: Array, region: Array) -> Array:
    """Pairs that join a mosaic into squares. Each polygon goes whole to the square of its centre.

    Leaving one region out from among the others would teach a model that its class is absent there.
    """
    side = max(MOSAIC.least_side, int(np.sqrt(mosaic.sum() / MOSAIC.squares)))
    # A piece is a drawn shape, a compact region, or the part of a sprawling one in a square.
    square = np.where(_sprawls(samples, region), squares(samples, side) + 1, 0)
    undrawn = region * len(samples) + square
    piece = np.where(samples.group == NO_GROUP, -1 - undrawn, samples.group)
    piece = renumbered(piece[mosaic])
    own = samples.take(mosaic)
    sizes = np.bincount(piece)
    centre_row = np.bincount(piece, own.row) // sizes
    centre_col = np.bincount(piece, own.col) // sizes
    centres = Samples.at(centre_row[piece], centre_col[piece], scene=own.scene)
    pairs = equal_pairs(squares(centres, side))
    return np.asarray(np.flatnonzero(mosaic)[pairs])


def _pairs_in_place(samples: Samples) -> Array:
    touching = touching_pairs(samples)
    named = samples.group < 0
    # The user's word that two groups are separate stands, even where they touch.
    touching = touching[:, ~named[touching].all(axis=0)]
    alike = touching[:, samples.target[touching[0]] == samples.target[touching[1]]]
    same_values = (samples.values[alike[0]] == samples.values[alike[1]]).all(axis=1)
    region = connected(len(samples), alike[:, same_values])
    mosaic = _mosaic(samples, touching, region) & ~named
    if not mosaic.any():
        return np.asarray(alike)
    outside_mosaic = alike[:, ~mosaic[alike[0]]]
    return np.hstack([outside_mosaic, _mosaic_pairs(samples, mosaic, region)])


def independent_groups(samples: Samples, ground: Samples | None = None) -> Array:
    """A number from 0 for each group: a polygon, touching labels of one class, or a named group.

    `ground` is the same samples with the scenes that overlap brought onto one grid.
    """
    same_group = equal_pairs(samples.group)
    pairs = [same_group[:, samples.group[same_group[0]] != NO_GROUP]]
    if ground is None:
        pairs.append(_pairs_in_place(samples))
    else:
        pairs.append(equal_pairs(ground.keys))
        one_a_place = first_of_each(ground.keys)
        pairs.append(one_a_place[_pairs_in_place(ground.take(one_a_place))])
    return connected(len(samples), np.hstack(pairs))


def grouped(samples: Samples) -> Samples:
    return replace(samples, group=independent_groups(samples))


def groups_per_class(samples: Samples) -> Array:
    """For each class, in ascending order of id, how many groups hold it."""
    pairs = np.unique(np.column_stack([samples.target, samples.group]), axis=0)
    _, counts = np.unique(pairs[:, 0], return_counts=True)
    return counts
