"""The vector files that GDAL reads. A part of a file is what a GIS calls one of its layers."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyogrio import list_layers, raw
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields, as_text
from hsi_rvm.io.grid import LONGITUDE_LATITUDE
from hsi_rvm.io.qgis.reading import Style, parse_style, style_beside
from hsi_rvm.io.vectors.shapes import ShapeTable
from hsi_rvm.quiet import without_warnings

_CODE_PAGE_BYTE = 29  # of a dBASE header; 0 if it names none
_STYLES = "layer_styles"
_KML_FIELDS = (
    "timestamp", "begin", "end", "altitudemode", "tessellate", "extrude", "visibility",
    "draworder", "icon", "id",
)  # fmt: skip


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
    if file.suffix.lower() not in (".shp", ".dbf"):
        return None
    beside = {each.suffix.lower(): each for each in file.parent.iterdir() if each.stem == file.stem}
    if ".cpg" in beside or ".dbf" not in beside:
        return None
    with beside[".dbf"].open("rb") as stream:
        header = stream.read(_CODE_PAGE_BYTE + 1)
    names_code_page = any(header[_CODE_PAGE_BYTE:])
    return None if names_code_page else "UTF-8"


def _stated_crs(text: str | None) -> CRS | None:
    """A GeoPackage spells "no CRS" as one of two undefined ones."""
    if not text or '["undefined' in text.lower()[:30]:
        return None
    return CRS.from_user_input(text)


def _read(source: str, part: str | None, encoding: str | None) -> ShapeTable:
    meta, _, shapes, columns = raw.read(source, layer=part, force_2d=True, encoding=encoding)
    cells = dict(zip(meta["fields"], columns, strict=True))
    if shapes is None and len(columns):
        shapes = np.full(len(columns[0]), None)
    parsed = shapely.from_wkb(shapes, on_invalid="ignore")
    return ShapeTable(_stated_crs(meta["crs"]), parsed, as_text(cells), cells=cells)


def read_attributes(path: Path) -> Fields:
    with _short_errors(path):
        return _read(str(path), None, _encoding(path)).fields


def _kml(source: str, names: list[str]) -> ShapeTable:
    """KML has a part for each folder. They are read as one, with the folder's name as a field."""
    folders = {name: _read(source, name, None) for name in names}
    all_fields = dict.fromkeys(name for folder in folders.values() for name in folder.fields)
    fields: Fields = {name: [] for name in all_fields if name.lower() not in _KML_FIELDS}
    folder_names = []
    for name, folder in folders.items():
        folder_names += [name] * len(folder.shapes)
        for field_name, cells in fields.items():
            cells += folder.fields.get(field_name, [""] * len(folder.shapes))
    if len(set(folder_names)) > 1:
        fields["folder"] = folder_names
    shapes = np.concatenate([folder.shapes for folder in folders.values()])
    return ShapeTable(LONGITUDE_LATITUDE, shapes, fields)


def _choose(path: Path, names: list[str], wanted: str | None) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is not None and wanted in names:
        return wanted
    raise HsiRvmError(
        f"{path} has these layers with shapes: {', '.join(names)[:500] or 'none'}. "
        f"Name one as {path.name}:LAYER."
    )


def _zipped(path: Path, wanted: str | None) -> ShapeTable:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith((".shp", ".kml"))]
        members = {Path(name).stem: name for name in names if not Path(name).name.startswith(".")}
        member = members[_choose(path, list(members), wanted)]
        encoding = _encoding(zipfile.Path(archive, member))
    source = f"/vsizip/{{{path.absolute()}}}/{member}"
    if member.lower().endswith(".kml"):
        return _kml(source, list_layers(source)[:, 0].tolist())
    return _read(source, None, encoding)


def _saved_style(path: Path, part: str) -> Style:
    """From the table in which QGIS keeps a GeoPackage's styles. The default one wins."""
    saved = _read(str(path), _STYLES, None).fields
    columns = [saved.get(key, ()) for key in ("useAsDefault", "f_table_name", "styleQML")]
    styles = [
        (default in ("1", "True"), qml)
        for default, styled_part, qml in zip(*columns, strict=False)
        if styled_part == part
    ]
    _, qml = max(styles, default=(False, ""))
    return parse_style(qml)


def _from_file(path: Path, wanted: str | None) -> ShapeTable:
    suffix = path.suffix.lower()
    if suffix in (".zip", ".kmz"):
        return _zipped(path, wanted)
    parts = dict(list_layers(path).tolist())
    with_shapes = [part for part, geometry in parts.items() if geometry is not None]
    if suffix == ".kml" and with_shapes:
        folders = [_choose(path, with_shapes, wanted)] if wanted else with_shapes
        return _kml(str(path), folders)
    offered = with_shapes or [part for part in parts if part != _STYLES]
    name = _choose(path, offered, wanted)
    shapes = _read(str(path), name, _encoding(path))
    style = style_beside(path)
    if _STYLES in parts and not style.categories:
        style = _saved_style(path, name)
    crs_assumed = suffix in (".geojson", ".json") and shapes.crs == LONGITUDE_LATITUDE
    return replace(shapes, name=name, style=style, crs_assumed=crs_assumed)


def read_vector_file(path: Path, wanted: str | None) -> ShapeTable:
    with _short_errors(path):
        return _from_file(path, wanted)


def part_names(path: Path) -> list[str]:
    """A GeoPackage that holds only rasters has none."""
    try:
        return list(list_layers(path)[:, 0])
    except DataSourceError:
        return []
