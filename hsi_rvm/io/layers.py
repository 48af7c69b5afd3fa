"""A layer of shapes with its attribute table, from a vector file or a GeoDataFrame."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyogrio import list_layers, raw
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import LONGITUDE_LATITUDE, Grid
from hsi_rvm.io.sources import Source, is_path, locate
from hsi_rvm.io.styles import Style, parse_style, style_beside
from hsi_rvm.io.table import Table, cell_text
from hsi_rvm.quiet import without_warnings

_CODE_PAGE_BYTE = 29  # of a dBASE header; 0 if it names none
_KML_FIELDS = (
    "timestamp", "begin", "end", "altitudemode", "tessellate", "extrude", "visibility",
    "draworder", "icon", "id",
)  # fmt: skip
_WIDEST_DEGREES = 3  # labels that span more, in a file that names no CRS, may be in pixels


@dataclass(frozen=True, eq=False)
class Layer:
    source: str  # for messages
    identity: str  # the same whenever it is this layer
    crs: CRS | None
    shapes: Array
    table: Table
    style: Style = field(default_factory=lambda: Style("", {}))
    crs_assumed: bool = False  # the file names none, and longitude and latitude are the default
    counts_pixels: bool = False  # x is the column and y the row, wherever the cube lies
    name: str = ""
    cells: dict[str, Array] = field(default_factory=dict)  # of the table, as they were stored

    @property
    def is_drawn(self) -> Array:
        """Which rows have a shape."""
        return np.asarray(~shapely.is_missing(self.shapes) & ~shapely.is_empty(self.shapes))

    def in_pixels(self, grid: Grid, cube: str) -> Array:
        """The shapes with columns as x and rows as y. One that cannot be reprojected is None."""
        points, owner = shapely.get_coordinates(self.shapes, return_index=True)
        if not self.counts_pixels and len(points):
            points = np.column_stack(
                grid.to_pixels(points[:, 0], points[:, 1], self._crs_on(grid, cube, points))[::-1]
            )
        lost = ~np.isfinite(points).all(axis=1)
        points[lost] = 0
        placed = np.array(shapely.set_coordinates(self.shapes.copy(), points.clip(-1e9, 1e9)))
        placed[owner[lost]] = None
        return placed

    def _crs_on(self, grid: Grid, cube: str, points: Array) -> CRS | None:
        crs, finite = self.crs, np.nan_to_num(points)
        if self.crs_assumed:
            if grid.is_placed:
                in_degrees = np.mean((np.abs(finite) <= [360, 90]).all(axis=1)) > 0.5
            else:
                in_degrees = np.ptp(finite, axis=0).max() < _WIDEST_DEGREES
            crs = crs if in_degrees else None
        if not grid.is_placed and crs and (crs.is_geographic or crs.is_projected):
            raise HsiRvmError(
                f"{self.source} has map coordinates, but {cube} has no georeferencing. "
                "Georeference the cube, or give shapes in pixel coordinates without a CRS."
            )
        return crs


@contextmanager
def _short_errors(path: Path) -> Iterator[None]:
    try:
        with without_warnings(category=RuntimeWarning):  # GDAL's remarks on a file that it reads
            yield
    except UnicodeDecodeError as error:
        raise HsiRvmError(
            f"{path} holds text in another encoding than UTF-8, and does not name it. "
            "Save it again as UTF-8 from your GIS."
        ) from error
    except (DataSourceError, DataLayerError, zipfile.BadZipFile) as error:
        cause = str(error).partition(";")[0][:200]
        raise HsiRvmError(
            f"{path} cannot be read ({cause}). Save it again from your GIS."
        ) from error


def _encoding(file: Any) -> str | None:
    """GDAL takes a Shapefile that names no encoding to be Latin-1, and so merges other names."""
    beside = {each.suffix.lower(): each for each in file.parent.iterdir() if each.stem == file.stem}
    if file.suffix.lower() not in (".shp", ".dbf") or ".cpg" in beside or ".dbf" not in beside:
        return None
    with beside[".dbf"].open("rb") as stream:
        return None if any(stream.read(_CODE_PAGE_BYTE + 1)[_CODE_PAGE_BYTE:]) else "UTF-8"


def _as_text(cells: dict[str, Any]) -> Table:
    return {
        str(name): [cell_text(value) for value in column.tolist()] for name, column in cells.items()
    }


def _read(source: str, layer: str | None, encoding: str | None) -> Layer:
    meta, _, shapes, columns = raw.read(source, layer=layer, force_2d=True, encoding=encoding)
    cells = dict(zip(meta["fields"], columns, strict=True))
    # A GeoPackage spells "no CRS" as one of two undefined ones.
    crs = (
        CRS.from_user_input(meta["crs"])
        if meta["crs"] and '["undefined' not in meta["crs"].lower()[:30]
        else None
    )
    shapes = np.full(len(columns[0]), None) if shapes is None and len(columns) else shapes
    parsed = shapely.from_wkb(shapes, on_invalid="ignore")
    return Layer("", "", crs, parsed, _as_text(cells), cells=cells)


def read_attributes(path: Path) -> Table:
    with _short_errors(path):
        return _read(str(path), None, _encoding(path)).table


def _kml(source: str, names: list[str]) -> Layer:
    """KML has a layer for each folder. They are read as one, with the folder's name as a field."""
    parts = [_read(source, name, None) for name in names]
    fields = dict.fromkeys(
        name for part in parts for name in part.table if name.lower() not in _KML_FIELDS
    )
    table = {
        name: [cell for p in parts for cell in p.table.get(name, [""] * len(p.shapes))]
        for name in fields
    }
    if sum(bool(len(part.shapes)) for part in parts) > 1:
        table["folder"] = [
            name for name, part in zip(names, parts, strict=True) for _ in part.shapes
        ]
    return Layer("", "", LONGITUDE_LATITUDE, np.concatenate([part.shapes for part in parts]), table)


def _choose(path: Path, names: list[str], wanted: str | None) -> str:
    if (wanted is None and len(names) != 1) or (wanted is not None and wanted not in names):
        raise HsiRvmError(
            f"{path} has these layers with shapes: {', '.join(names)[:500] or 'none'}. "
            f"Name one as {path.name}:LAYER."
        )
    return wanted or names[0]


def _zipped(path: Path, wanted: str | None) -> Layer:
    with zipfile.ZipFile(path) as archive:
        names = (name for name in archive.namelist() if name.lower().endswith((".shp", ".kml")))
        members = {Path(name).stem: name for name in names if not Path(name).name.startswith(".")}
        member = members[_choose(path, list(members), wanted)]
        source, encoding = (
            f"/vsizip/{{{path.absolute()}}}/{member}",
            _encoding(zipfile.Path(archive, member)),
        )
    if member.lower().endswith(".kml"):
        return _kml(source, list_layers(source)[:, 0].tolist())
    return _read(source, None, encoding)


def _from_file(path: Path, wanted: str | None) -> Layer:
    suffix = path.suffix.lower()
    if suffix in (".zip", ".kmz"):
        return _zipped(path, wanted)
    layers = dict(list_layers(path).tolist())
    spatial = [layer for layer, kind in layers.items() if kind is not None]
    if suffix == ".kml" and spatial:
        return _kml(str(path), [_choose(path, spatial, wanted)] if wanted else spatial)
    name = _choose(path, spatial or [each for each in layers if each != "layer_styles"], wanted)
    layer, style = _read(str(path), name, _encoding(path)), style_beside(path)
    if "layer_styles" in layers and not style.categories:
        saved = _read(str(path), "layer_styles", None).table
        rows = zip(
            *(saved.get(key, ()) for key in ("useAsDefault", "f_table_name", "styleQML")),
            strict=False,
        )
        own = sorted(
            (default in ("1", "True"), qml) for default, table, qml in rows if table == name
        )
        style = parse_style(own[-1][1] if own else "")
    return replace(
        layer,
        name=name,
        style=style,
        crs_assumed=suffix in (".geojson", ".json") and layer.crs == LONGITUDE_LATITUDE,
    )


def _from_frame(frame: Any) -> Layer:
    columns = frame.drop(columns=frame.geometry.name) if hasattr(frame, "columns") else {}
    cells = {
        name: columns[name].astype(object).where(columns[name].notna(), None).to_numpy()
        for name in columns
    }
    crs = CRS.from_wkt(frame.crs.to_wkt()) if frame.crs else None
    shapes = shapely.force_2d(np.array(frame.geometry, object))
    return Layer("The GeoDataFrame", str(id(frame)), crs, shapes, _as_text(cells))


def layer_names(path: Path) -> list[str]:
    """A GeoPackage that holds only rasters has none."""
    try:
        return list(list_layers(path)[:, 0])
    except DataSourceError:
        return []


def open_layer(source: Source) -> Layer:
    if not is_path(source):
        return _from_frame(source)
    path, wanted = locate(source)
    if path.suffix.lower() == ".xml":
        from hsi_rvm.io.roi_xml import read_regions

        layer = read_regions(path)
    else:
        with _short_errors(path):
            layer = _from_file(path, wanted)
    return replace(layer, source=str(source), identity=f"{path.absolute()}:{wanted}")
