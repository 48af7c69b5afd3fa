"""Labels from a CSV table of points: by row and col, or as a GPS gives them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import LONGITUDE_LATITUDE
from hsi_rvm.io.labels.attributes import RowLabels
from hsi_rvm.io.labels.labels import LabelFile, Request
from hsi_rvm.io.labels.vectors import layer_labels
from hsi_rvm.io.layers import Layer
from hsi_rvm.io.sources import Source, locate
from hsi_rvm.io.table import Table, read_table
from hsi_rvm.io.text import one_line

_POSITIONS = (
    ("col", "row"), ("longitude", "latitude"), ("lon", "lat"), ("long", "lat"), ("lng", "lat"),
    ("x", "y"), ("easting", "northing"),
)  # fmt: skip
_WHOLE = re.compile(r"-?[0-9]{1,9}([.,]0{1,2})?")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]*)?([eE][-+]?[0-9]{1,2})?")


def _axes(heading: list[str]) -> tuple[str, str] | None:
    return next((pair for pair in _POSITIONS if set(pair) <= set(heading)), None)


def has_positions(heading: list[str]) -> bool:
    return _axes(heading) is not None


def point_table(path: Path) -> Table:
    table = read_table(path, has_positions)
    if table is None:
        raise HsiRvmError(
            f"{path} needs a heading line with a class, and row and col, x and y, or lon and lat."
        )
    return {name: [one_line(c).removeprefix("'") for c in cells] for name, cells in table.items()}


def _numbers(table: Table, axis: str, labelled: list[bool], path: Path) -> Array:
    whole = axis in _POSITIONS[0]
    cells = [cell if wanted else "0" for cell, wanted in zip(table[axis], labelled, strict=True)]
    for cell in cells:
        if not (_WHOLE if whole else _DECIMAL).fullmatch(cell):
            kind = (
                "row or col. They must be whole"
                if whole
                else f"{axis}. It must be in plain decimal"
            )
            raise HsiRvmError(f"{path}: '{cell[:40]}' is not a {kind} numbers.")
    return np.array([float(cell.replace(",", ".")) + 0.5 * whole for cell in cells])


def read_labels(source: Source, cube: Cube, request: Request) -> LabelFile:
    """Rows and columns count from 0. x and y are in the cube's CRS, unless they fit degrees."""
    path = locate(source)[0]
    table = point_table(path)
    axes = _axes(list(table))
    assert axes is not None
    others = {
        name: cells for name, cells in table.items() if not any(name in pair for pair in _POSITIONS)
    }
    request = replace(request, field_required=request.field_required and "class" not in others)
    labelled = RowLabels.read(others, (), request, str(path)).filled.tolist()
    points = shapely.points(*(_numbers(table, axis, labelled, path) for axis in axes))
    in_degrees, in_pixels = axes[1].startswith("lat"), axes == _POSITIONS[0]
    may_be_degrees = (
        cube.grid.is_placed and cube.grid.crs and cube.grid.crs.is_projected and not in_pixels
    )
    crs = LONGITUDE_LATITUDE if in_degrees or may_be_degrees else None
    layer = Layer(
        str(path),
        str(path.absolute()),
        crs,
        points,
        others,
        crs_assumed=not in_degrees,
        counts_pixels=in_pixels,
    )
    return layer_labels(layer, cube, request)
