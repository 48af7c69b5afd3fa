"""Which writer each ending asks for, and what each cannot hold."""

import logging
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.envi_place import place_entries
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.outputs import rasters
from hsi_rvm.io.outputs.finishing import polygons
from hsi_rvm.io.outputs.product import Product, Write
from hsi_rvm.io.outputs.staging import ENVI_SUFFIXES, TIFF_SUFFIXES

log = logging.getLogger(__name__)

_MATLAB_BYTES = 2**31

WRITERS = {
    **dict.fromkeys(TIFF_SUFFIXES, rasters.geotiff),
    **dict.fromkeys(ENVI_SUFFIXES, rasters.envi),
    ".png": rasters.png,
    ".mat": rasters.matlab,
    ".gpkg": polygons,
}


def check_table_format(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise HsiRvmError(f"{path}: the results for a table of spectra go to a .csv file.")


def _loses_place(suffix: str, grid: Grid) -> bool:
    if grid.transform is not None:
        return False
    if suffix == ".mat":
        return bool(grid.rpcs or grid.gcps)
    return suffix in ENVI_SUFFIXES and bool(grid.rpcs)


def check_format(path: Path, grid: Grid, product: Product) -> None:
    suffix = path.suffix.lower()
    if suffix == ".gpkg" and product.legend is None:
        raise HsiRvmError(f"{path}: only classes become polygons. Use .tif.")
    if suffix not in WRITERS:
        raise HsiRvmError(f"{path}: the ending must be one of {', '.join(WRITERS)}.")
    if suffix == ".png" and product.dtype != np.uint8:
        raise HsiRvmError(f"{path}: a PNG holds only class maps with ids up to 255. Use .tif.")
    if suffix in ENVI_SUFFIXES:
        place_entries(grid, path)
    if _loses_place(suffix, grid):
        log.warning("%s cannot hold the cube's control points or RPCs. A .tif can.", path)
    if suffix == ".mat":
        size = grid.whole.size * product.pixel_bytes
        limits.check(size, _MATLAB_BYTES, f"{path}, bytes", "Use .tif.")


def open_writer(path: Path, grid: Grid, product: Product) -> AbstractContextManager[Write]:
    return WRITERS[path.suffix.lower()](path, grid, product)
