"""The user's own masks: a raster that is 0 outside, or polygons."""

from dataclasses import dataclass

import numpy as np
from affine import Affine
from rasterio.features import rasterize

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube, Mask
from hsi_rvm.io.cubes.gdal_access import quiet_gdal
from hsi_rvm.io.cubes.regrid import Regridded
from hsi_rvm.io.grid import Window


@dataclass(frozen=True)
class RasterMask(Mask):
    raster: Regridded

    def keeps(self, window: Window) -> Array:
        values, present = self.raster.read(window)
        return np.asarray(present & (values != 0))


@dataclass(frozen=True, eq=False)
class PolygonMask(Mask):
    """Keeps the pixels whose centres lie in a polygon."""

    shapes: Array  # in pixels
    bounds: Array  # (shapes, 4): left, top, right and bottom

    @classmethod
    def onto(cls, source: object, cube: Cube) -> "PolygonMask":
        import shapely  # this and pyogrio are slow to import

        from hsi_rvm.io.vectors.formats import open_shapes

        table = open_shapes(source)
        shapes = table.in_pixels(cube.grid, cube.name)
        polygons = shapes[(shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes)]
        if not len(polygons):
            raise HsiRvmError(
                f"{table.source} holds no polygons. Give polygons or a raster as the mask."
            )
        return cls(polygons, shapely.bounds(polygons))

    def keeps(self, window: Window) -> Array:
        left, top, right, bottom = self.bounds.T
        near = (left <= window.right) & (right >= window.left)
        near &= (top <= window.bottom) & (bottom >= window.top)
        if not near.any():
            return np.zeros(window.shape, bool)
        corner = Affine.translation(window.left, window.top)
        with quiet_gdal("The mask"):
            burnt = rasterize(self.shapes[near], window.shape, transform=corner, dtype="uint8")
        return np.asarray(burnt > 0)
