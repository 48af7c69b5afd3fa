"""The independent groups of a run's samples, and the words for them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, first_of_each, pair_numbers, renumbered
from hsi_rvm.assess.groups import groups_per_class, independent_groups, with_named_groups
from hsi_rvm.assess.intervals import FEWEST_GROUPS
from hsi_rvm.assess.related_rows import Spectra, replicate_pairs, runs_of
from hsi_rvm.dataset.ground import EARTH, Grounds
from hsi_rvm.learn.sampling import members
from hsi_rvm.regions import connected, regions
from hsi_rvm.samples import NO_GROUP, Samples

NAMED_GROUPS = "named groups"
SCANS = "scans"
TABLE_ROWS = "table rows"


class Grouping(NamedTuple):
    """The samples twice, each time with their groups numbered from 0."""

    samples: Samples
    on_ground: Samples  # where scenes that overlap share their pixels
    by_place: Array  # which samples' groups are just regions or blocks
    place_units: list[str]  # the words for those groups,
    other_units: list[str]  # and for the rest


def _in_shapes(samples: Samples, grounds: Grounds) -> Samples:
    """Ready for scenes to be laid over each other: a raster's region becomes a shape.

    A shape that labels two grounds becomes two.
    """
    if len(grounds.grids) == 1:
        return samples
    group = samples.group.copy()
    drawn = np.flatnonzero(samples.is_drawn)
    if len(drawn):
        ground = grounds.numbers[samples.scene[drawn]]
        group[drawn] = 1 + pair_numbers(renumbered(group[drawn]), ground)
    loose = np.flatnonzero((group == NO_GROUP) & ~grounds.are_tables[samples.scene])
    if len(loose):
        group[loose] = 1 + group.max(initial=0) + regions(samples.take(loose))
    return replace(samples, group=group)


def _are_enough_scans(on_scans: Samples) -> bool:
    """Whether whole scans, which are the samples' groups, leave most classes in training."""
    if len(np.unique(on_scans.group)) < FEWEST_GROUPS:  # or the figure would have no interval
        return False
    return bool(np.median(groups_per_class(on_scans)) >= 2)


def _with_related_rows(samples: Samples, rows: Array, spectra: Spectra) -> tuple[Samples, str]:
    """`rows` are those of one table."""

    def own_spectra(some: Array) -> Array:
        return spectra(rows[some])

    table = samples.take(rows)
    replicates = replicate_pairs(table, own_spectra)
    numbers = connected(len(rows), replicates)
    unit = "table rows with their near-duplicates" if replicates.size else TABLE_ROWS
    runs = runs_of(table, own_spectra)
    if runs is not None:  # replicates stay together, in the run of the first of them
        numbers = runs[first_of_each(numbers)][numbers]
        unit = "runs of alike table rows"
    return with_named_groups(samples, rows, numbers), unit


def in_groups(samples: Samples, grounds: Grounds, spectra: Spectra | None = None) -> Grouping:
    """The first that applies: a named group, a whole scan, related rows, a block or a region.

    Scans and related rows are made into named groups, which touch does not join or cut. Without
    their `spectra`, the rows of a table count as independent.
    """
    ground = grounds.numbers[samples.scene]
    samples = _in_shapes(samples, grounds)
    unnamed = ~samples.is_named
    units = [] if unnamed.all() else [NAMED_GROUPS]
    in_table = grounds.are_tables[samples.scene]

    on_scans = np.flatnonzero(unnamed & ~in_table & (ground != EARTH))
    if _are_enough_scans(replace(samples.take(on_scans), group=ground[on_scans])):
        samples = with_named_groups(samples, on_scans, ground[on_scans])
        units.append(SCANS)

    table_rows = np.flatnonzero(unnamed & in_table)
    for own in members(samples.scene[table_rows]):
        unit = TABLE_ROWS
        if spectra:
            samples, unit = _with_related_rows(samples, table_rows[own], spectra)
        units.append(unit)

    common = grounds.common(samples)
    groups = independent_groups(common)
    by_place = ~samples.is_named & ~in_table
    place_units = []
    if groups.in_blocks[by_place].any():
        place_units.append(f"{groups.block_side}-pixel blocks")
    if not groups.in_blocks[by_place].all():
        place_units.append("regions")
    return Grouping(
        samples=replace(samples, group=groups.numbers),
        on_ground=replace(common, group=groups.numbers),
        by_place=by_place,
        place_units=place_units,
        other_units=list(dict.fromkeys(units)),
    )
