"""Where a labelled array lies, by its coordinates and its CF grid mapping."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import CRSError

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.variables import Variable, Variables, coordinate_along, text
from hsi_rvm.io.grid import LONGITUDE_LATITUDE, Grid

log = logging.getLogger(__name__)

_ON_THE_MAP = re.compile(r"[xy]|lat(itude)?|lon(gitude)?|northing|easting")
_GRID_MAPPINGS = ("spatial_ref", "crs", "transverse_mercator", "projection")


def _plain(attribute: Any) -> Any:
    """As the text, number or list that pyproj takes."""
    is_text = np.asarray(attribute).dtype.kind in "SUO"
    return text(attribute) if is_text else np.squeeze(attribute).tolist()


def _crs(mapping: Mapping[str, Any], dimension: str) -> CRS | None:
    with suppress(CRSError):
        for key in ("crs_wkt", "spatial_ref"):
            if key in mapping:
                return CRS.from_user_input(text(mapping[key]))
    if "grid_mapping_name" in mapping:
        import pyproj  # slow to import

        parameters = {key: _plain(value) for key, value in mapping.items()}
        with suppress(pyproj.exceptions.CRSError, KeyError):
            return CRS.from_wkt(pyproj.CRS.from_cf(parameters).to_wkt())
    return LONGITUDE_LATITUDE if dimension.startswith("lon") else None


def _centres(variable: Variable, others: Variables, axis: int) -> Array | None:
    """The map coordinates of the pixels along an axis."""
    if not _ON_THE_MAP.fullmatch(variable.dimensions[axis]):
        return None
    found = coordinate_along(variable, others, axis)
    return found.values().astype(float) if found and found.dtype.kind in "uif" else None


def _fits(transform: Affine, x: Array, y: Array) -> bool:
    """Within a tenth of a pixel, or the rounding of single-precision coordinates."""
    for found, step, start in ((x, transform.a, transform.c), (y, transform.e, transform.f)):
        expected = start + step * (np.arange(len(found)) + 0.5)
        if not step or not np.allclose(found, expected, rtol=1e-7, atol=abs(step) / 10):
            return False
    return True


def _grid_mapping(variable: Variable, others: Variables) -> Mapping[str, Any]:
    """The attributes of the variable that says where the array lies."""
    named = text(variable.attributes.get("grid_mapping", "")).lower()
    for name in (named, *_GRID_MAPPINGS):
        for each in others.values():
            if each.name == name:
                return each.attributes
    return {}


def _stated_transform(mapping: Mapping[str, Any]) -> Affine | None:
    numbers = re.findall(r"[-+]?[0-9.]+(?:e[-+]?[0-9]+)?", text(mapping.get("geotransform", "")))
    return Affine.from_gdal(*map(float, numbers)) if len(numbers) == 6 else None


def _count_pixels(centres: Array) -> bool:
    return bool(centres[0] <= 1 and (np.diff(centres) == 1).all())


def _transform_through(x: Array, y: Array) -> Affine:
    across = (x[-1] - x[0]) / max(len(x) - 1, 1)
    down = (y[-1] - y[0]) / max(len(y) - 1, 1)
    return Affine(across, 0, x[0] - across / 2, 0, down, y[0] - down / 2)


def find_grid(
    variable: Variable, others: Variables, axes: tuple[int, ...], north_up: bool
) -> tuple[Grid, bool]:
    """The grid, and whether its rows are the array's in reverse."""
    row_axis, col_axis = axes[:2]
    unplaced = Grid(variable.shape[row_axis], variable.shape[col_axis])
    mapping = _grid_mapping(variable, others)
    stated = _stated_transform(mapping)
    crs = _crs(mapping, variable.dimensions[col_axis])
    y = _centres(variable, others, row_axis)
    x = _centres(variable, others, col_axis)
    if x is None or y is None:
        transform = None if stated is None or stated.is_identity else stated
        return replace(unplaced, crs=crs, transform=transform), False
    if crs is None and _count_pixels(x) and _count_pixels(y):
        return unplaced, False
    flipped = north_up and y[-1] > y[0]
    if flipped:
        y = y[::-1]
    for transform in (stated, _transform_through(x, y)):
        if transform and _fits(transform, x, y):
            return replace(unplaced, crs=crs, transform=transform), flipped
    log.warning(
        "%s: its coordinates are not evenly spaced, so it has no georeferencing.", variable.key
    )
    return unplaced, False
