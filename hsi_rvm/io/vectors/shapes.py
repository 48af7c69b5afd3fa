"""Points, lines and polygons with their fields, wherever they were read from."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from rasterio.crs import CRS

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields
from hsi_rvm.io.grid import Grid, is_on_earth
from hsi_rvm.io.qgis.reading import Style

_WIDEST_DEGREES = 3  # labels that span more, in a file that names no CRS, may be in pixels


@dataclass(frozen=True, eq=False)
class ShapeTable:
    """A shape and some fields in each row."""

    crs: CRS | None
    shapes: Array
    fields: Fields
    source: str = ""  # for messages
    identity: str = ""  # the same whenever it is these shapes
    name: str = ""  # within its file
    style: Style = field(default_factory=lambda: Style("", {}))
    crs_assumed: bool = False  # the file names none, and longitude and latitude are the default
    counts_pixels: bool = False  # x is the column and y the row, wherever the cube lies
    cells: dict[str, Array] = field(default_factory=dict)  # of the fields, as they were stored

    @property
    def is_drawn(self) -> Array:
        """Which rows have a shape."""
        return np.asarray(~shapely.is_missing(self.shapes) & ~shapely.is_empty(self.shapes))

    def in_pixels(self, grid: Grid, cube: str) -> Array:
        """The shapes with columns as x and rows as y. One that cannot be reprojected is None."""
        points, owner = shapely.get_coordinates(self.shapes, return_index=True)
        if not self.counts_pixels and len(points):
            crs = self._crs_on(grid, cube, points)
            rows, cols = grid.to_pixels(points[:, 0], points[:, 1], crs)
            points = np.column_stack([cols, rows])
        lost = ~np.isfinite(points).all(axis=1)
        points[lost] = 0
        placed = np.array(shapely.set_coordinates(self.shapes.copy(), points.clip(-1e9, 1e9)))
        placed[owner[lost]] = None
        return placed

    def _crs_on(self, grid: Grid, cube: str, points: Array) -> CRS | None:
        if self.crs_assumed and not _look_like_degrees(np.nan_to_num(points), grid):
            return None
        if not grid.is_placed and is_on_earth(self.crs):
            raise HsiRvmError(
                f"{self.source} has map coordinates, but {cube} has no georeferencing. "
                "Georeference the cube, or give shapes in pixel coordinates without a CRS."
            )
        return self.crs


def _look_like_degrees(points: Array, grid: Grid) -> bool:
    if not grid.is_placed:
        return bool(np.ptp(points, axis=0).max() < _WIDEST_DEGREES)
    in_range = (np.abs(points) <= [360, 90]).all(axis=1)
    return bool(in_range.mean() > 0.5)
