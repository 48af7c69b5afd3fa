"""Labels from points, lines and polygons."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely
from affine import Affine
from pyogrio import list_layers, raw
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS
from rasterio.features import rasterize

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.fields import Classes, Table, cell_text, choose_field, classes_of
from hsi_rvm.io.gdal import quiet_gdal
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.labels import Labels, check_count, joined
from hsi_rvm.legend import Colour, Legend, name_key

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Layer:
    name: str
    crs: CRS | None
    shapes: Array
    table: Table
    style: str  # the QGIS style saved with it, or ""


def _table(path: Path, layer: str) -> tuple[str | None, Array, Table]:
    meta, _, shapes, columns = raw.read(path, layer=layer, force_2d=True)
    cells = ([cell_text(value) for value in column.tolist()] for column in columns)
    return meta["crs"], shapes, dict(zip(meta["fields"], cells, strict=True))


def read_layer(path: Path, name: str | None) -> Layer:
    try:
        layers = dict(list_layers(path).tolist())
        spatial = [layer for layer, kind in layers.items() if kind is not None]
        if (name is None and len(spatial) != 1) or (name is not None and name not in spatial):
            raise HsiRvmError(
                f"{path} has these layers with shapes: {', '.join(spatial) or 'none'}. "
                f"Name one as {path.name}:LAYER."
            )
        name = name or spatial[0]
        crs, shapes, table = _table(path, name)
        styles = _table(path, "layer_styles")[2] if "layer_styles" in layers else {}
        saved = zip(styles.get("f_table_name", ()), styles.get("styleQML", ()), strict=False)
        style = dict(saved).get(name, "")
        shapes = shapely.from_wkb(shapes, on_invalid="ignore")
        return Layer(name, CRS.from_user_input(crs) if crs else None, shapes, table, style)
    except (DataSourceError, DataLayerError, UnicodeDecodeError) as error:
        cause = str(error).partition(";")[0][:200]
        raise HsiRvmError(
            f"{path} cannot be read ({cause}). Save it again from your GIS."
        ) from error


def _style_colours(layer: Layer, ids: Array) -> dict[int, Colour]:
    """The colour of each class that a categorised QGIS style draws in one colour."""
    try:
        renderer = ElementTree.fromstring(layer.style).find("renderer-v2")
    except ElementTree.ParseError:
        return {}
    if renderer is None or (cells := layer.table.get(renderer.get("attr", ""))) is None:
        return {}
    by_value: dict[str, Colour] = {}
    for category in renderer.iterfind("categories/category"):
        symbols = [
            s
            for s in renderer.iterfind("symbols/symbol")
            if s.get("name") == category.get("symbol")
        ]
        for option in symbols[0].iter() if symbols else ():
            if "color" in (option.get("k"), option.get("name")):
                parts = (option.get("v") or option.get("value") or "").split(",")[:3]
                if len(parts) == 3 and all(part.isdecimal() for part in parts):
                    red, green, blue = (int(part) % 256 for part in parts)
                    by_value.setdefault(name_key(category.get("value", "")), (red, green, blue))
    drawn = {
        (id_, by_value.get(name_key(cell))) for id_, cell in zip(ids.tolist(), cells, strict=True)
    }
    per_class, per_colour = Counter(id_ for id_, _ in drawn), Counter(colour for _, colour in drawn)
    return {i: c for i, c in drawn if c and i >= 0 and per_class[i] == per_colour[c] == 1}


def _pixels(shape: shapely.Geometry, grid: Grid, name: Path) -> Array:
    """The (row, col) pairs that a shape in pixel coordinates covers."""
    if shapely.get_dimensions(shape) == 0:
        return np.asarray(np.floor(shapely.get_coordinates(shape)[:, ::-1]), np.int64)
    left, top, right, bottom = shape.bounds
    window = Window.around(np.array([top, bottom]), np.array([left, right])).clipped(grid.whole)
    found, count = [], 0
    for top in range(window.top, window.bottom if window.shape[1] else 0, _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE, window.bottom - top), window.shape[1]
        burnt = rasterize(
            [shape], size, transform=Affine.translation(window.left, top), dtype="uint8"
        )
        found.append(np.argwhere(burnt) + np.array([top, window.left]))
        check_count(count := count + len(found[-1]), name)
    # A polygon too small to cover a pixel's centre still marks the pixel that it lies in.
    return np.concatenate(found) if count else _pixels(shape.representative_point(), grid, name)


def _on_grid(layer: Layer, classes: Classes, cube: Cube, path: Path) -> Labels:
    def to_pixels(points: Array) -> Array:
        rows, cols = cube.grid.to_pixels(points[:, 0], points[:, 1], layer.crs)
        return np.asarray(np.nan_to_num(np.column_stack([cols, rows]), nan=-1).clip(-1e12, 1e12))

    usable = (
        (classes.ids >= 0) & ~shapely.is_missing(layer.shapes) & ~shapely.is_empty(layer.shapes)
    )
    skipped = Counter({"features without a class or shape": int((~usable).sum())})
    found, count = [np.zeros((0, 3), np.int64)], 0
    shapes = shapely.transform(layer.shapes[usable], to_pixels) if usable.any() else []
    for shape, id_ in zip(shapes, classes.ids[usable], strict=True):
        pixels = _pixels(shape, cube.grid, path)
        inside = pixels[cube.grid.whole.holds(*pixels.T)]
        if len(inside):
            skipped["points outside the cube"] += len(pixels) - len(inside)
        else:
            skipped["features outside the cube"] += 1
        found.append(np.column_stack([inside, np.full(len(inside), id_)]))
        check_count(count := count + len(inside), path)
    rows, cols, ids = np.concatenate(found).T
    legend = classes.legend | Legend({}, _style_colours(layer, classes.ids))
    return joined([Labels(rows, cols, ids, legend, classes.by_name, skipped, (path,))])


def read_vectors(
    path: Path, name: str | None, cube: Cube, field: str | None, strict: bool
) -> Labels:
    layer = read_layer(path, name)
    field = choose_field(layer.table, field, strict, path)
    classes = classes_of(layer.table, field, path)
    if (
        not cube.grid.is_placed
        and layer.crs
        and (layer.crs.is_geographic or layer.crs.is_projected)
    ):
        raise HsiRvmError(
            f"{path} has map coordinates, but {cube.name} has no georeferencing. "
            "Georeference the cube, or give labels in pixel coordinates without a CRS."
        )
    with quiet_gdal(path):
        return replace(_on_grid(layer, classes, cube, path), class_field=field)
