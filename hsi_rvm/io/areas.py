"""The true area of pixels on the ellipsoid, in any CRS."""

from dataclasses import dataclass

import numpy as np
from rasterio.crs import CRS

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import LONGITUDE_LATITUDE, Grid, Window, reprojected

_KNOTS = 65  # along each side; areas are linear between them
_NOMINAL = 0.005  # a projection that is this near the truth, as UTM is, is taken at its word
_EQUATOR = 6378137.0  # the radius and flattening of WGS 84
_FLATTENING = 1 / 298.257223563


def _in_space(grid: Grid, crs: CRS, rows: Array, cols: Array) -> Array:
    """Metres from the Earth's centre, (places, 3)."""
    x, y = grid.to_map(rows, cols)
    longitude, latitude = np.radians(reprojected(x, y, crs, LONGITUDE_LATITUDE))
    squash = (1 - _FLATTENING) ** 2
    radius = _EQUATOR / np.sqrt(1 - (1 - squash) * np.sin(latitude) ** 2)
    ring = radius * np.cos(latitude)
    height = squash * radius * np.sin(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), height])


def _hectares_at_knots(grid: Grid, crs: CRS) -> Array:
    """The area of the parallelogram that each knot's pixel spans in space."""
    centres = [np.linspace(0.5, side - 0.5, _KNOTS) for side in grid.shape]
    rows, cols = np.reshape(np.meshgrid(*centres, indexing="ij"), (2, -1))
    down = _in_space(grid, crs, rows + 0.5, cols) - _in_space(grid, crs, rows - 0.5, cols)
    across = _in_space(grid, crs, rows, cols + 0.5) - _in_space(grid, crs, rows, cols - 0.5)
    square_metres = np.linalg.norm(np.cross(down, across), axis=1)
    return np.asarray(square_metres.reshape(_KNOTS, _KNOTS) / 1e4)


def _tents(positions: Array, length: int) -> Array:
    """(positions, knots): the weights of linear interpolation."""
    places = positions / max(length - 1, 1) * (_KNOTS - 1)
    gaps = np.abs(places[:, None] - np.arange(_KNOTS))
    return np.asarray((1 - gaps).clip(0))


@dataclass(frozen=True, eq=False)
class PixelAreas:
    grid: Grid
    hectares: Array  # at the knots, or a single number

    @classmethod
    def of(cls, grid: Grid) -> "PixelAreas | None":
        """None unless all of the grid has a place on the Earth."""
        crs = grid.crs
        if crs is None or not grid.is_georeferenced:
            return None
        try:
            hectares = _hectares_at_knots(grid, crs)
        except HsiRvmError:
            return None
        if not (hectares > 0).all():
            return None
        if grid.transform is not None and crs.is_projected:
            _, metres = crs.linear_units_factor
            nominal = abs(grid.transform.determinant) * metres**2 / 1e4
            if np.allclose(hectares, nominal, rtol=_NOMINAL, atol=0):
                return cls(grid, np.array(nominal))
        return cls(grid, hectares)

    def within(self, window: Window) -> Array:
        """Of each pixel, (rows, cols)."""
        if not self.hectares.ndim:
            return np.broadcast_to(self.hectares, window.shape)
        down = _tents(np.arange(window.top, window.bottom), self.grid.rows)
        across = _tents(np.arange(window.left, window.right), self.grid.cols)
        return np.asarray(down @ self.hectares @ across.T)

    def at(self, rows: Array, cols: Array) -> Array:
        if not self.hectares.ndim:
            return np.full(len(rows), self.hectares)
        down = _tents(rows, self.grid.rows)
        across = _tents(cols, self.grid.cols)
        return np.asarray((down @ self.hectares * across).sum(axis=1))
