"""What `classify` and `predict` return, and their forms for a notebook."""

from dataclasses import dataclass
from importlib import import_module
from io import BytesIO
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import Grid
from hsi_rvm.legend import Legend
from hsi_rvm.workflows.classify.provenance import Summary

_SHOWN_SIDE = 1200  # pixels
_PLACE = {"grid_mapping": "spatial_ref"}


@dataclass(frozen=True, eq=False)
class Classified:
    """The products that were kept in memory. Those that went to files are None.

    For a table of spectra, one axis of samples takes the place of rows and columns.
    """

    legend: Legend
    summary: Summary
    grid: Grid
    classes: Array | None = None  # (rows, cols), with legend.nodata where unclassified
    probabilities: Array | None = None  # (rows, cols, classes), in the order of legend.ids
    confidence: Array | None = None  # (rows, cols)

    def to_xarray(self) -> Any:
        """An xarray.Dataset of the products in memory, georeferenced as rioxarray expects."""
        variables: dict[str, Any] = {}
        if self.classes is not None:
            attributes = {
                "_FillValue": self.classes.dtype.type(self.legend.nodata),
                "flag_values": self.legend.ids,
                "flag_meanings": " ".join("_".join(n.split()) for n in self.legend.names.values()),
            }
            variables["classes"] = (("y", "x"), self.classes, attributes, _PLACE)
        if self.confidence is not None:
            variables["confidence"] = (("y", "x"), self.confidence, {}, _PLACE)
        if self.probabilities is not None:
            planes = np.moveaxis(self.probabilities, -1, 0)
            variables["probabilities"] = (("class_id", "y", "x"), planes, {}, _PLACE)
        classes = {} if self.probabilities is None else {"class_id": self.legend.ids}
        return _dataset(variables, self.grid, classes)

    def _repr_png_(self) -> bytes | None:
        if self.classes is None or self.grid.records:
            return None
        from matplotlib.figure import Figure  # slow to import
        from matplotlib.patches import Patch

        step = -(-max(self.classes.shape) // _SHOWN_SIDE)
        ids = self.classes[::step, ::step]
        picture, keys = np.zeros((*ids.shape, 4), np.uint8), []
        for id_, name in self.legend.names.items():
            red, green, blue = self.legend.colours[id_]
            picture[ids == id_] = red, green, blue, 255
            label = name.replace("$", r"\$")
            keys.append(Patch(color=(red / 255, green / 255, blue / 255), label=label))
        axes, png = (figure := Figure(figsize=(7, 6))).subplots(), BytesIO()
        axes.imshow(picture, interpolation="nearest")
        axes.set_axis_off()
        axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        figure.savefig(png, format="png", bbox_inches="tight")
        return png.getvalue()


@dataclass(frozen=True, eq=False)
class Predicted:
    """As `Classified`. Several outputs add a last axis, in the order of `names`."""

    names: list[str]
    summary: Summary
    grid: Grid
    values: Array | None = None  # (rows, cols), with NaN for nodata
    uncertainty: Array | None = None  # the standard deviation of each value

    def to_xarray(self) -> Any:
        """An xarray.Dataset of `value` and `uncertainty`, each (output, y, x)."""
        variables: dict[str, Any] = {
            name: (("output", "y", "x"), np.atleast_3d(array).transpose(2, 0, 1), {}, _PLACE)
            for name, array in (("value", self.values), ("uncertainty", self.uncertainty))
            if array is not None
        }
        return _dataset(variables, self.grid, {"output": self.names})


def _dataset(variables: dict[str, Any], grid: Grid, more: dict[str, Any]) -> Any:
    if grid.records:
        raise HsiRvmError("The results are of a table, and lie on no map. Use the arrays.")
    if not variables:
        raise HsiRvmError("Every product went to a file. Map it again without `output`.")
    return import_module("xarray").Dataset(variables, _coordinates(grid) | more)


def _coordinates(grid: Grid) -> dict[str, Any]:
    """Pixel centres, unless the grid is turned, and the CF grid mapping."""
    mapping: dict[str, str] = {}
    coordinates: dict[str, Any] = {}
    if (t := grid.transform) is not None:
        mapping["GeoTransform"] = " ".join(map(repr, t.to_gdal()))
        if grid.crs:
            mapping["crs_wkt"] = mapping["spatial_ref"] = grid.crs.to_wkt()
        if t.b == t.d == 0:
            coordinates["x"] = t.c + t.a * (np.arange(grid.cols) + 0.5)
            coordinates["y"] = t.f + t.e * (np.arange(grid.rows) + 0.5)
    return coordinates | {"spatial_ref": ((), 0, mapping)}
