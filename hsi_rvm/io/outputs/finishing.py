"""GDAL's sieve and polygoniser, on a class map that arrives block by block.

The map goes to a scratch file first, which GDAL reads line by line. So there are no seams.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio import features

from hsi_rvm.arrays import Array
from hsi_rvm.io.areas import PixelAreas
from hsi_rvm.io.cubes.gdal_access import open_dataset, quiet_gdal
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.outputs.product import NO_SPACE, Product, Write
from hsi_rvm.io.qgis.writing import polygon_style
from hsi_rvm.legend import Legend

_SQUARE = 512  # pixels on a side that are polygonised together
_FEATURES_AT_ONCE = 20_000
_PART_NAME = "classes"


@dataclass(frozen=True, eq=False)
class _Scratch:
    """Two one-band rasters in pixel coordinates: places in the legend from 1, and a mask."""

    folder: Path
    classes: Any
    mask: Any
    ids: Array  # the value of each place; nodata comes first

    def write(self, window: Window, block: Array) -> None:
        classified = block != self.ids[0]
        places = np.where(classified, np.searchsorted(self.ids[1:], block) + 1, 0)
        self.classes.write(places.astype(np.uint16), window=window.ranges)
        self.mask.write(classified.astype(np.uint8), window=window.ranges)


@contextmanager
def _scratch(folder: Path | None, grid: Grid, legend: Legend) -> Iterator[_Scratch]:
    profile = {"driver": "GTiff", "height": grid.rows, "width": grid.cols, "count": 1}
    with (
        TemporaryDirectory(dir=folder) as made,
        quiet_gdal("The scratch copy of the map", NO_SPACE),
        open_dataset(Path(made, "classes.tif"), "w+", dtype="uint16", **profile) as classes,
        open_dataset(Path(made, "mask.tif"), "w+", dtype="uint8", **profile) as mask,
    ):
        ids = np.array([legend.nodata, *legend.ids], legend.dtype)
        yield _Scratch(Path(made), classes, mask, ids)


@dataclass(frozen=True, eq=False)
class ScratchBands:
    """Float bands that wait on disk."""

    dataset: Any

    def write(self, window: Window, block: Array) -> None:
        self.dataset.write(block, window=window.ranges)

    def bands(self, window: Window) -> Iterator[Array]:
        return (self.dataset.read(band, window=window.ranges) for band in self.dataset.indexes)


@contextmanager
def scratch_bands(folder: Path | None, grid: Grid, count: int) -> Iterator[ScratchBands]:
    profile = {"driver": "GTiff", "height": grid.rows, "width": grid.cols, "interleave": "band"}
    with (
        TemporaryDirectory(dir=folder) as made,
        quiet_gdal("The scratch copy of the probabilities", NO_SPACE),
        open_dataset(Path(made, "x.tif"), "w+", dtype="float32", count=count, **profile) as dataset,
    ):
        yield ScratchBands(dataset)


@contextmanager
def sieved(
    writers: list[Write], grid: Grid, legend: Legend, min_area: int, folder: Path | None
) -> Iterator[Write]:
    """A patch of fewer pixels takes the class of its largest neighbour. Nodata stays as it is."""
    with _scratch(folder, grid, legend) as scratch:
        yield scratch.write
        # rasterio sieves only into an array. One that maps a file need not stay in memory.
        places = np.memmap(scratch.folder / "sieved", np.uint16, "w+", shape=grid.shape)
        try:
            if min_area < places.size:
                classes = rasterio.band(scratch.classes, 1)
                mask = rasterio.band(scratch.mask, 1)
                features.sieve(classes, min_area, out=places, mask=mask)
            else:  # no patch is large enough to take another
                scratch.classes.read(1, out=places)
            for window, write in product(grid.row_blocks(), writers):
                write(window, scratch.ids[places[None, *window.slices]])
        finally:
            del places  # Windows cannot remove a file that is mapped


def _shapes(scratch: _Scratch, grid: Grid) -> Iterator[tuple[Any, float]]:
    """GDAL holds all its polygons at once, so most are made square by square.

    Those that reach a seam are left in the mask, and are made from the whole map at the end.
    """
    for top, left in product(range(0, grid.rows, _SQUARE), range(0, grid.cols, _SQUARE)):
        window = Window(top, top + _SQUARE, left, left + _SQUARE).clipped(grid.whole)
        places = scratch.classes.read(1, window=window.ranges)
        corner = Affine.translation(left, top)
        seam_cols = {left, window.right} - {0, grid.cols}
        seam_rows = {top, window.bottom} - {0, grid.rows}
        crossing = []
        for shape, place in features.shapes(places, places > 0, transform=corner):
            outline = shape["coordinates"][0]
            if any(x in seam_cols or y in seam_rows for x, y in outline):
                crossing.append(shape)
            else:
                yield shape, place
        left_over = np.zeros(window.shape, np.uint8)
        if crossing:
            features.rasterize(crossing, out=left_over, transform=corner)
        scratch.mask.write(left_over, 1, window=window.ranges)
    yield from features.shapes(rasterio.band(scratch.classes, 1), rasterio.band(scratch.mask, 1))


def _write_polygons(
    path: Path, grid: Grid, legend: Legend, shapes: Iterable[tuple[Any, float]]
) -> None:
    import shapely  # this and pyogrio are slow to import

    from hsi_rvm.io.outputs.vectors import write_features, write_style

    ids = np.array(legend.ids)
    names = np.array(list(legend.names.values()), object)
    areas = PixelAreas.of(grid)
    remaining = iter(shapes)

    def on_map(points: Array) -> Array:
        return np.column_stack(grid.to_map(points[:, 1], points[:, 0]))

    while True:
        batch = list(islice(remaining, _FEATURES_AT_ONCE))
        if not batch and path.exists():  # a map without polygons still gets its file
            break
        outlines = np.array([shapely.geometry.shape(shape) for shape, _ in batch], object)
        places = np.array([place for _, place in batch], int) - 1
        pixels = shapely.area(outlines)
        table = {"class_id": ids[places], "class": names[places], "pixels": pixels.astype(int)}
        if areas:
            cols, rows = shapely.get_coordinates(shapely.centroid(outlines)).T - 0.5
            table["hectares"] = pixels * areas.at(rows, cols)
        write_features(
            path, _PART_NAME, grid, shapely.transform(outlines, on_map), table, "Polygon"
        )
    write_style(path, _PART_NAME, polygon_style(legend, "class_id"))


@contextmanager
def polygons(path: Path, grid: Grid, classes: Product) -> Iterator[Write]:
    """A GeoPackage with a polygon for each patch of one class."""
    assert classes.legend is not None
    with _scratch(path.parent, grid, classes.legend) as scratch:
        yield scratch.write
        _write_polygons(path, grid, classes.legend, _shapes(scratch, grid))
