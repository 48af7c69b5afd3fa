"""Where samples lie on the ground, when scenes overlap or show one place on several dates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.assess.groups import independent_groups
from hsi_rvm.io.grid import Grid
from hsi_rvm.learn.sampling import members
from hsi_rvm.samples import Samples

_TABLE_STEP = 1024  # between the rows of a table, which no buffer or block then joins
_TABLE_WIDTH = 2047  # such steps, in one line of them


def _comparable(one: Grid, other: Grid) -> bool:
    """Cubes without georeferencing may show the same ground if they have the same shape."""
    if one.is_placed and other.is_placed:
        return bool(one.crs) == bool(other.crs)
    return one.shape == other.shape


def _spread_out(rows: Samples) -> Samples:
    line, place = np.divmod(rows.row, _TABLE_WIDTH)
    return replace(rows, row=line * _TABLE_STEP, col=place * _TABLE_STEP)


def _in_coarsest(pixels: Samples, own: int, grids: Mapping[int, Grid]) -> Samples:
    """The samples of the scene `own`, each in the coarsest scene that covers it."""
    grid = grids[own]
    scene = pixels.scene.copy()
    row = pixels.row.copy()
    col = pixels.col.copy()
    coarsest = 1.0
    for number, other in grids.items():
        if number == own or not _comparable(grid, other):
            continue
        rows = pixels.row + 0.5
        cols = pixels.col + 0.5
        size = 1.0
        if grid.is_placed and other.is_placed:
            rows, cols = grid.positions_in(other, rows, cols)
            size = round(other.pixel_area_in(grid), 1)
        # Among scenes of the same resolution, the first stands for all.
        wins = (size > coarsest) | ((size == coarsest) & (number < scene))
        moved = other.whole.holds(rows, cols) & wins
        if moved.any():
            scene[moved] = number
            row[moved] = rows[moved]
            col[moved] = cols[moved]
            coarsest = size
    return replace(pixels, scene=scene, row=row, col=col)


def on_common_ground(samples: Samples, grids: Sequence[Grid | None]) -> Samples:
    """Each sample in the pixels of the coarsest scene that covers it.

    A table has no ground, and its rows are set far apart.
    """
    images = {number: grid for number, grid in enumerate(grids) if grid is not None}
    if len(grids) == len(images) == 1:
        return samples
    scene = samples.scene.copy()
    row = samples.row.copy()
    col = samples.col.copy()
    for rows in members(samples.scene):
        own = samples.take(rows)
        number = int(own.scene[0])
        moved = _in_coarsest(own, number, images) if number in images else _spread_out(own)
        scene[rows] = moved.scene
        row[rows] = moved.row
        col[rows] = moved.col
    return replace(samples, scene=scene, row=row, col=col)


def in_groups(samples: Samples, grids: Sequence[Grid | None]) -> tuple[Samples, Samples]:
    """The samples in their independent groups: in their own scenes, and on common ground."""
    common = on_common_ground(samples, grids)
    groups = independent_groups(samples, None if common is samples else common)
    return replace(samples, group=groups), replace(common, group=groups)
