"""Results in the forms that a notebook takes. xarray is imported only when it is asked for."""

import io
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array, divided_up
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import Grid
from hsi_rvm.legend import Legend, to_hex

_SHOWN_SIDE = 1200  # pixels
_ENCODING = {"grid_mapping": "spatial_ref"}

XarrayVariable = tuple[tuple[str, ...], Array, dict[str, Any], dict[str, str]]


def variable(array: Array, band_dimension: str | None = None) -> XarrayVariable:
    """Of (rows, cols), or of (rows, cols, bands) if the bands' dimension is named."""
    if band_dimension is None:
        return ("y", "x"), array, {}, _ENCODING
    return (band_dimension, "y", "x"), np.moveaxis(array, -1, 0), {}, _ENCODING


def class_variable(classes: Array, legend: Legend) -> XarrayVariable:
    words = ["_".join(name.split()) for name in legend.names.values()]
    attributes = {
        "_FillValue": classes.dtype.type(legend.nodata),
        "flag_values": legend.ids,
        "flag_meanings": " ".join(words),
    }
    return ("y", "x"), classes, attributes, _ENCODING


def _coordinates(grid: Grid) -> dict[str, Any]:
    """Pixel centres, unless the grid is turned, and the CF grid mapping."""
    mapping: dict[str, str] = {}
    coordinates: dict[str, Any] = {}
    transform = grid.transform
    if transform is not None:
        mapping["GeoTransform"] = " ".join(map(repr, transform.to_gdal()))
        if grid.crs:
            mapping["crs_wkt"] = mapping["spatial_ref"] = grid.crs.to_wkt()
        if transform.b == transform.d == 0:
            coordinates["x"] = transform.c + transform.a * (np.arange(grid.cols) + 0.5)
            coordinates["y"] = transform.f + transform.e * (np.arange(grid.rows) + 0.5)
    return coordinates | {"spatial_ref": ((), 0, mapping)}


def xarray_dataset(
    variables: Mapping[str, XarrayVariable], grid: Grid | None, coordinates: dict[str, Any]
) -> Any:
    if grid is None:
        raise HsiRvmError("The results are of a table, and lie on no map. Use the arrays.")
    if not variables:
        raise HsiRvmError("Every product went to a file. Map it again without `output`.")
    return import_module("xarray").Dataset(variables, _coordinates(grid) | coordinates)


def class_map_png(classes: Array, legend: Legend) -> bytes:
    from matplotlib.figure import Figure  # slow to import
    from matplotlib.patches import Patch

    step = divided_up(max(classes.shape), _SHOWN_SIDE)
    ids = classes[::step, ::step]
    picture = np.zeros((*ids.shape, 4), np.uint8)
    keys = []
    for id_, name in legend.names.items():
        colour = legend.colours[id_]
        picture[ids == id_] = *colour, 255
        keys.append(Patch(color=to_hex(colour), label=name.replace("$", r"\$")))
    figure = Figure(figsize=(7, 6))
    axes = figure.subplots()
    axes.imshow(picture, interpolation="nearest")
    axes.set_axis_off()
    axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight")
    return png.getvalue()
