"""Rasters of measurements on another raster's grid, warped by GDAL."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.warp import Resampling, reproject

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.gdal_access import quiet_gdal
from hsi_rvm.io.cubes.regrid import shares_grid
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Grid, Window

_TILE_VALUES = 2**21  # of the source, for one tile
_ANY_CRS = CRS.from_epsg(3857)  # GDAL needs one, even where both grids have none


def _corner(grid: Grid, window: Window) -> Affine:
    assert grid.transform is not None
    return grid.transform @ Affine.translation(window.left, window.top)


@dataclass(frozen=True, eq=False)
class _Warped:
    """GDAL's result depends a little on the window, so it is always asked for the same tiles."""

    raster: Cube
    grid: Grid
    tile: tuple[int, int]
    resampling: Resampling

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        held: dict[Window, Array] = {}  # the tiles of the window before
        for window in windows:
            tiles = self._tiles(window)
            held = {tile: held[tile] if tile in held else self._read(tile) for tile in tiles}
            out = np.empty((*window.shape, self.raster.bands.count), np.float32)
            for tile, values in held.items():
                part = tile.clipped(window)
                out[part.within(window)] = values[part.within(tile)]
            yield Strip(out)

    def _tiles(self, window: Window) -> list[Window]:
        height, width = self.tile
        tops = range(window.top // height * height, window.bottom, height)
        lefts = range(window.left // width * width, window.right, width)
        tiles = (
            Window(top, top + height, left, left + width) for top, left in product(tops, lefts)
        )
        return [tile.clipped(self.grid.whole) for tile in tiles]

    def _source_area(self, tile: Window) -> Window | None:
        """The part of the raster that the tile is made from, if any."""
        lattice = np.mgrid[tile.top : tile.bottom : 9j, tile.left : tile.right : 9j].reshape(2, -1)
        found = np.array(self.grid.positions_in(self.raster.grid, *lattice))
        found = found[:, np.isfinite(found).all(axis=0)]
        if not found.size:
            return None
        area = Window.around(*found).grown(3).clipped(self.raster.grid.whole)
        return area if area.size else None

    def _read(self, tile: Window) -> Array:
        source = self.raster.grid
        out = np.full((self.raster.bands.count, *tile.shape), np.nan, np.float32)
        area = self._source_area(tile)
        if area is not None:
            with quiet_gdal(self.raster.name, "Check its georeferencing."):
                reproject(
                    np.ascontiguousarray(self.raster.read(area).transpose(2, 0, 1)),
                    out,
                    src_transform=_corner(source, area),
                    src_crs=source.crs or self.grid.crs or _ANY_CRS,
                    src_nodata=np.nan,
                    dst_transform=_corner(self.grid, tile),
                    dst_crs=self.grid.crs or source.crs or _ANY_CRS,
                    dst_nodata=np.nan,
                    resampling=self.resampling,
                )
        return out.transpose(1, 2, 0)


def warped(raster: Cube, cube: Cube) -> Cube:
    """A finer raster is averaged, and any other is interpolated."""
    if shares_grid(raster, cube, by_control_points=False):
        return raster
    count = raster.bands.count
    finer = np.nan_to_num(cube.grid.pixel_area_in(raster.grid))
    pixels = _TILE_VALUES / (count * max(finer, 1))
    lines = int(np.clip(np.sqrt(pixels / 16), 1, 256))
    length = int(np.clip(pixels / lines, 1, 1024))
    resampling = Resampling.average if finer > 1.5 else Resampling.bilinear
    tile = (length, lines) if cube.column_major else (lines, length)
    return Cube(
        raster.name,
        raster.format,
        cube.grid,
        raster.bands.unscaled(),
        np.dtype(np.float32),
        _Warped(raster, cube.grid, tile, resampling),
        raster.files,
        part=raster.part,
    )
