"""Axes, bands and place of a labelled array, by the CF conventions and the usual names."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import CRSError

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.variables import SlicedReader, Variable, Variables, text
from hsi_rvm.io.grid import LONGITUDE_LATITUDE, Grid

log = logging.getLogger(__name__)

_BAND = re.compile(r".*(band|wavelength|channel|spectra).*|wv?l|lambda")
_ROW = re.compile(r"y|lat(itude)?|northing|(.*_)?(rows?|lines?)|downtrack|height")
_COL = re.compile(r"x|lon(gitude)?|easting|(.*_)?(col(umn)?s?|samples?)|crosstrack|width|pixels.*")
_ON_THE_MAP = re.compile(r"[xy]|lat(itude)?|lon(gitude)?|northing|easting")
_WAVELENGTHS = ("wavelength", "wavelengths", "wl", "wvl", "lambda")
_GRID_MAPPINGS = ("spatial_ref", "crs", "transverse_mercator", "projection")


class _NumberList(NamedTuple):
    values: Array
    dimension: str
    units: str


def _number_lists(variable: Variable, others: Variables, names: Sequence[str]) -> list[_NumberList]:
    """Each list of numbers by one of these names: the variable's own first, then its group's."""
    found = []
    for name in names:
        if name in variable.attributes:
            units = text(variable.attributes.get(f"{name}_units", ""))
            found.append(_NumberList(np.ravel(variable.attributes[name]), "", units))
    named = [each for each in others.values() if each.name in names and each.is_list]
    for each in sorted(named, key=lambda each: each.group != variable.group):
        units = text(each.attributes.get("units", ""))
        found.append(_NumberList(each.values().ravel(), each.dimensions[0], units))
    numeric = [each for each in found if each.values.dtype.kind in "uif"]
    return [each._replace(values=each.values.astype(float)) for each in numeric]


def _is_spatial(dimension: str) -> bool:
    return bool(_ROW.fullmatch(dimension) or _COL.fullmatch(dimension))


def _band_axis(
    variable: Variable, others: Variables, axes: list[int], count: int | None
) -> int | None:
    """By the first of these signs that only one axis shows."""
    names = variable.dimensions
    lists = _number_lists(variable, others, _WAVELENGTHS)
    listed_along = {each.dimension for each in lists if each.dimension}
    lengths = [count, *(len(each.values) for each in lists)]
    for fitting in (
        [axis for axis in axes if _BAND.fullmatch(names[axis])],
        [axis for axis in axes if names[axis] in listed_along],
        [axis for axis in axes if not _is_spatial(names[axis])],
        [axis for axis in axes if variable.shape[axis] in lengths],
        [axis for axis in axes if variable.shape[axis] == 1],
    ):
        if len(fitting) == 1:
            return fitting[0]
    return None


def find_axes(
    variable: Variable, others: Variables, name: str, bands: int | None
) -> tuple[int, ...]:
    """The axes of rows, columns and any bands. `bands` is their count, if the user gave one."""
    names = variable.dimensions
    axes = list(range(len(names)))
    spatial_last = sorted(axes, key=lambda axis: _is_spatial(names[axis]))
    for axis in spatial_last:
        if len(axes) > 3 and variable.shape[axis] == 1:
            axes.remove(axis)
    band = _band_axis(variable, others, axes, bands) if len(axes) == 3 else None
    if len(axes) != 2 and band is None:
        raise HsiRvmError(
            f"{name} has shape {variable.shape}, and nothing tells which axis holds the bands. "
            "Name its dimensions, as band, y and x, or give it a list of wavelengths."
        )
    rows, cols = (axis for axis in axes if axis != band)
    if _COL.fullmatch(names[rows]) and _ROW.fullmatch(names[cols]):
        rows, cols = cols, rows
    return (rows, cols) if band is None else (rows, cols, band)


def _coordinate(variable: Variable, others: Variables, axis: int) -> Variable | None:
    for each in others.values():
        if each.name == variable.dimensions[axis] and each.shape == (variable.shape[axis],):
            return each
    return None


def find_bands(variable: Variable, others: Variables, axis: int | None) -> Bands:
    count = 1 if axis is None else variable.shape[axis]

    def for_each_band(*names: str) -> tuple[Array | None, str]:
        for each in _number_lists(variable, others, names):
            if len(each.values) == count:
                return each.values, each.units
        return None, ""

    centres, units = for_each_band(*_WAVELENGTHS)
    labels = np.ravel(variable.attributes.get("long_name", []))
    coordinate = None if axis is None else _coordinate(variable, others, axis)
    if coordinate:
        values = coordinate.values()
        stated = text(coordinate.attributes.get("units", ""))
        if values.dtype.kind not in "uif":
            labels = values
        elif centres is None and (stated or values.dtype.kind == "f" or values.min() >= 300):
            centres = values.astype(float)
            units = stated
    names = tuple(map(text, labels)) if count > 1 and len(labels) == count else ()
    gains, _ = for_each_band("scales")
    offsets, _ = for_each_band("offsets")
    good, _ = for_each_band("good_wavelengths", "bbl")
    fwhm, _ = for_each_band("fwhm")
    return Bands(
        np.full(count, variable.number("scale_factor") or 1.0) if gains is None else gains,
        np.full(count, variable.number("add_offset") or 0.0) if offsets is None else offsets,
        np.ones(count, bool) if good is None else good != 0,
        *in_nanometres(centres, fwhm, units, names),
        names,
    )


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
    found = _coordinate(variable, others, axis)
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


def variable_cube(
    variable: Variable,
    others: Variables,
    axes: tuple[int, ...],
    name: str,
    format_: str,
    north_up: bool = True,
) -> Cube:
    grid, flipped = find_grid(variable, others, axes, north_up)
    chunks = variable.chunks or (1,) * len(variable.shape)
    return Cube(
        name,
        format_,
        grid,
        find_bands(variable, others, axes[2] if len(axes) == 3 else None),
        variable.dtype.newbyteorder("="),
        SlicedReader(variable.store, axes, len(variable.shape), grid.rows if flipped else 0),
        nodata=variable.number("_fillvalue", "missing_value", "data_ignore_value", "nodata"),
        chunk=(min(chunks[axes[0]], 512), chunks[axes[1]]),
        compressed=variable.compressed,
        column_major=axes[0] > axes[1],
        part=variable.key,
    )


def choose_variable(
    variables: Variables, wanted: str | None, labels: bool | None, name: str
) -> Variable:
    """An exact path wins, then an exact name. Unasked, the only image, or the only cube."""
    numeric = [each for each in variables.values() if each.dtype.kind in "uif"]
    images = [each for each in numeric if len(each.shape) >= 2]
    if wanted is None:
        cubes = [each for each in images if sum(side > 1 for side in each.shape) >= 3]
        flat = [each for each in images if each not in cubes]
        fitting = (flat or cubes) if labels else (cubes or flat)
        cause = "is not a single raster"
    else:
        key = wanted.strip("/")
        by_path = [each for each in images if each.key == key]
        by_name = [each for each in images if each.key.endswith(f"/{key}")]
        fitting = by_path or by_name
        cause = f"has no single dataset named '{wanted}'"
    if len(fitting) == 1:
        return fitting[0]
    listing = ", ".join(f"{each.key} {each.shape}" for each in fitting or images)
    raise HsiRvmError(f"{name} {cause}. Name one of these as FILE:NAME: {listing[:500] or 'none'}.")
