"""Labels from a CSV table of points: by row and col, or as a GPS gives them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.csv_files import read_fields
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.fields import Fields
from hsi_rvm.io.grid import LONGITUDE_LATITUDE, Grid
from hsi_rvm.io.labels.attributes import RowLabels
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest
from hsi_rvm.io.labels.vectors import shape_labels
from hsi_rvm.io.sources import Source, locate
from hsi_rvm.io.text import one_line
from hsi_rvm.io.vectors.shapes import ShapeTable

_PIXELS = ("col", "row")
_POSITIONS = (
    _PIXELS, ("longitude", "latitude"), ("lon", "lat"), ("long", "lat"), ("lng", "lat"),
    ("x", "y"), ("easting", "northing"),
)  # fmt: skip
_WHOLE = re.compile(r"-?[0-9]{1,9}([.,]0{1,2})?")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]*)?([eE][-+]?[0-9]{1,2})?")


def _pairs_in(heading: list[str]) -> list[tuple[str, str]]:
    return [pair for pair in _POSITIONS if set(pair) <= set(heading)]


def has_positions(heading: list[str]) -> bool:
    return bool(_pairs_in(heading))


def point_fields(path: Path) -> Fields:
    fields = read_fields(path, has_positions)
    if fields is None:
        raise HsiRvmError(
            f"{path} needs a heading line with a class, and row and col, x and y, or lon and lat."
        )
    # Our own files keep a spreadsheet from running a name by an apostrophe before it.
    return {
        name: [one_line(cell).removeprefix("'") for cell in cells] for name, cells in fields.items()
    }


def _numbers(fields: Fields, axis: str, labelled: Array, path: Path) -> Array:
    """The coordinates along an axis. A row or column stands for its pixel's centre."""
    if axis in _PIXELS:
        pattern = _WHOLE
        wanted = "row or col. They must be whole numbers"
    else:
        pattern = _DECIMAL
        wanted = f"{axis}. It must be in plain decimal numbers"
    numbers = np.zeros(len(labelled))
    for row in np.flatnonzero(labelled):
        cell = fields[axis][row]
        if not pattern.fullmatch(cell):
            raise HsiRvmError(f"{path}: '{cell[:40]}' is not a {wanted}.")
        numbers[row] = float(cell.replace(",", "."))
    return numbers + 0.5 if axis in _PIXELS else numbers


def _axes(fields: Fields, labelled: Array, cube: Cube, path: Path) -> tuple[str, str]:
    """On a placed cube, coordinates win over a row and col that say otherwise."""
    first, *others = _pairs_in(list(fields))
    if first != _PIXELS or not others or not cube.grid.is_placed:
        return first
    coordinates = others[0]
    is_filled = np.array([fields[axis] for axis in coordinates], object) != ""
    located = labelled & is_filled.all(axis=0)
    pixel_cells = np.array([fields[axis] for axis in _PIXELS], object)[:, located]
    if not all(map(_WHOLE.fullmatch, pixel_cells.flat)):
        return coordinates
    col, row = (_numbers(fields, axis, located, path)[located] for axis in _PIXELS)
    x, y = (_numbers(fields, axis, located, path)[located] for axis in coordinates)
    unplaced = Grid(*cube.grid.shape)  # whose coordinates are just pixels
    for grid in (cube.grid, unplaced):
        if np.allclose(grid.to_pixels(x, y, None), [row, col], rtol=0, atol=0.5):
            return _PIXELS
    return coordinates


def read_point_labels(source: Source, cube: Cube, request: LabelRequest) -> LabelFile:
    """Rows and columns count from 0. x and y are in the cube's CRS, unless they fit degrees."""
    path, _ = locate(source)
    fields = point_fields(path)
    position_names = {name for pair in _POSITIONS for name in pair}
    others = {name: cells for name, cells in fields.items() if name not in position_names}
    if "class" in others:
        request = replace(request, field_required=False)
    labelled = RowLabels.read(others, (), request, str(path)).filled
    axes = _axes(fields, labelled, cube, path)
    x_axis, y_axis = axes
    x = _numbers(fields, x_axis, labelled, path)
    y = _numbers(fields, y_axis, labelled, path)
    in_degrees = y_axis.startswith("lat")
    in_pixels = axes == _PIXELS
    is_projected = cube.grid.is_placed and cube.grid.crs and cube.grid.crs.is_projected
    may_be_degrees = is_projected and not in_pixels
    points = ShapeTable(
        LONGITUDE_LATITUDE if in_degrees or may_be_degrees else None,
        shapely.points(x, y),
        others,
        source=str(path),
        identity=str(path.absolute()),
        crs_assumed=not in_degrees,
        counts_pixels=in_pixels,
    )
    return shape_labels(points, cube, request)
