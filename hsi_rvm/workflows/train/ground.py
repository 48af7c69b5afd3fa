"""Where samples lie on the ground, when scenes overlap or show one place on several dates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.io.grid import Grid
from hsi_rvm.samples import SCENE_GAP, Samples

_TABLE_STEP = 1024  # between the rows of a table, which no buffer or block then joins


def _comparable(one: Grid, other: Grid) -> bool:
    """Cubes without georeferencing may show the same ground if they have the same shape."""
    if one.records or other.records:
        return False
    if one.is_placed and other.is_placed:
        return bool(one.crs) == bool(other.crs)
    return one.shape == other.shape


def on_common_ground(samples: Samples, grids: Sequence[Grid]) -> Samples:
    """Each sample in the pixels of the coarsest scene that covers it. Table rows lie apart."""
    if len(grids) == 1 and not grids[0].records:
        return samples
    scene, row, col = (column.copy() for column in (samples.scene, samples.row, samples.col))
    for own, grid in enumerate(grids):
        mine = np.flatnonzero(samples.scene == own)
        if grid.records:
            apart = np.divmod(row[mine] * grid.cols + col[mine], SCENE_GAP // _TABLE_STEP - 1)
            row[mine], col[mine] = (each * _TABLE_STEP for each in apart)
        coarsest = 1.0
        for number, other in enumerate(grids):
            if number == own or not len(mine) or not _comparable(grid, other):
                continue
            rows, cols, size = samples.row[mine] + 0.5, samples.col[mine] + 0.5, 1.0
            if grid.is_placed and other.is_placed:
                rows, cols = grid.positions_in(other, rows, cols)
                size = round(other.pixel_area_in(grid), 1)
            # Among scenes of the same resolution, the first stands for all.
            inside = other.whole.holds(rows, cols) & (
                (size > coarsest) | ((size == coarsest) & (number < scene[mine]))
            )
            if inside.any():
                scene[mine[inside]], row[mine[inside]], col[mine[inside]] = (
                    number,
                    rows[inside],
                    cols[inside],
                )
                coarsest = size
    return replace(samples, scene=scene, row=row, col=col)
