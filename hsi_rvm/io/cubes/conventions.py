"""The axes and bands of a labelled array, by the CF conventions and the usual names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.cubes.cf_grid import find_grid
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.variables import SlicedReader, Variable, Variables, coordinate_along, text

_BAND = re.compile(r".*(band|wavelength|channel|spectra).*|wv?l|lambda")
_ROW = re.compile(r"y|lat(itude)?|northing|(.*_)?(rows?|lines?)|downtrack|height")
_COL = re.compile(r"x|lon(gitude)?|easting|(.*_)?(col(umn)?s?|samples?)|crosstrack|width|pixels.*")
_WAVELENGTHS = ("wavelength", "wavelengths", "wl", "wvl", "lambda")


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


def find_bands(variable: Variable, others: Variables, axis: int | None) -> Bands:
    count = 1 if axis is None else variable.shape[axis]

    def for_each_band(*names: str) -> tuple[Array | None, str]:
        for each in _number_lists(variable, others, names):
            if len(each.values) == count:
                return each.values, each.units
        return None, ""

    centres, units = for_each_band(*_WAVELENGTHS)
    labels = np.ravel(variable.attributes.get("long_name", []))
    coordinate = None if axis is None else coordinate_along(variable, others, axis)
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
