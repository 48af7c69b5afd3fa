"""Reading a one-band raster on another raster's grid, by nearest neighbour."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Grid, Window


def shares_grid(raster: Cube, cube: Cube, by_control_points: bool = True) -> bool:
    """False if the raster must be moved onto the cube's grid. One that cannot be is refused."""
    ours = raster.grid
    theirs = cube.grid
    placed = theirs.is_placed if by_control_points else theirs.transform is not None
    if ours.transform is not None and placed:
        same_place = ours.crs == theirs.crs and ours.transform == theirs.transform
        return same_place and ours.shape == theirs.shape
    if ours.shape != theirs.shape:
        raise HsiRvmError(
            f"{raster.name} is {ours.rows} x {ours.cols} pixels, but {cube.name} is "
            f"{theirs.rows} x {theirs.cols}. Give them the same shape, or georeference both."
        )
    return True


@dataclass(frozen=True)
class Regridded:
    raster: Cube
    target: Grid | None  # None when the two already share a grid

    @classmethod
    def onto(cls, raster: Cube, cube: Cube) -> "Regridded":
        if raster.bands.count != 1:
            picture = "It looks like an RGB picture, and colours are not class ids. "
            raise HsiRvmError(
                f"{raster.name} has {raster.bands.count} bands. "
                f"{picture if raster.bands.count == 3 else ''}Labels, maps and masks need one "
                "band of whole numbers, or a palette image."
            )
        return cls(raster, None if shares_grid(raster, cube) else cube.grid)

    def read(self, window: Window) -> tuple[Array, Array]:
        """Stored values (rows, cols) in this window of the target, and where they have data."""
        if self.target is None:
            return self._own(window)
        centres = np.mgrid[window.slices].reshape(2, -1) + 0.5
        rows, cols = self.target.positions_in(self.raster.grid, *centres)
        present = self.raster.grid.whole.holds(rows, cols)
        values = np.zeros(len(present), self.raster.dtype)
        if present.any():
            rows = rows[present].astype(int)
            cols = cols[present].astype(int)
            source = Window.around(rows, cols)
            place = source.local(rows, cols)
            found, has_data = self._own(source)
            values[present] = found[place]
            present[present.copy()] = has_data[place]
        return values.reshape(window.shape), present.reshape(window.shape)

    def blocks(self) -> Iterator[tuple[Window, Array, Array]]:
        """`read` over the whole target, some rows at a time."""
        for window in (self.target or self.raster.grid).row_blocks():
            yield window, *self.read(window)

    def _own(self, window: Window) -> tuple[Array, Array]:
        stored, covered = self.raster.strip(window)
        missing = self.raster.missing(stored)
        present = np.ones(window.shape, bool) if missing is None else ~missing[..., 0]
        return stored[..., 0], present if covered is None else present & covered
