"""What was understood of a cube, a label file or a model."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.bands import numbered
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.cubes.libraries import open_library
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.grid import crs_name
from hsi_rvm.io.labels.classes import Classes
from hsi_rvm.io.labels.fields import class_column
from hsi_rvm.io.labels.formats import label_format
from hsi_rvm.io.labels.labels import LabelFile, Request
from hsi_rvm.io.labels.rasters import read_raster_labels
from hsi_rvm.io.labels.roi import parse_roi, roi_labels
from hsi_rvm.io.sources import Source, is_path, locate
from hsi_rvm.io.table import Records, Table
from hsi_rvm.legend import Legend
from hsi_rvm.samples import Samples

Facts = dict[str, Any]
_MOST_VALUES = 60  # of a field or a one-band raster, for them to be listed as classes


def _classes(file: LabelFile) -> list[Facts]:
    classes = Classes(Legend())
    ids, counts = np.unique(classes.add([file])[0].samples.target, return_counts=True)
    entries = classes.legend.completed(ids).as_list()
    return [
        entry | {"pixels": count} for entry, count in zip(entries, counts.tolist(), strict=True)
    ]


def _listed(centres: Array | None) -> list[float | None] | None:
    return (
        None
        if centres is None
        else [each if each > 0 else None for each in centres.round(4).tolist()]
    )


def _library(cube: Cube, records: Records) -> Facts:
    bad = {reason: numbered(bands) for reason, bands in sample_patches(cube).unusable.items()}
    facts = {
        "kind": "library",
        "format": cube.format,
        "spectra": records.count,
        "bands": cube.bands.count,
    }
    return facts | {
        "wavelengths_nm": _listed(cube.wavelengths),
        "bad_bands": bad,
        "fields": _fields(records.table),
    }


def _raster(cube: Cube) -> Facts:
    if cube.grid.records:
        return _library(cube, cube.grid.records)
    sample, grid, centres = sample_patches(cube), cube.grid, cube.wavelengths
    usable = sample.usable() if cube.bands.count > 1 else np.zeros(1, int)
    valid = sample.valid(usable) if len(usable) else sample.live
    facts: Facts = {
        "kind": "cube",
        "format": cube.format,
        **dict(zip(("rows", "cols", "bands"), cube.shape, strict=True)),
        "dtype": cube.dtype.name,
        "nodata": cube.nodata
        if cube.nodata is None or np.isfinite(cube.nodata)
        else str(cube.nodata),
        "gain": float(np.median(cube.bands.gains)),
        "wavelengths_nm": _listed(centres),
        "bad_bands": {reason: numbered(bands) for reason, bands in sample.unusable.items()},
        **({"cloud_pixels": cube.cloud_pixels()} if cube.clouds else {}),
        "valid_share": float(valid.sum() / sample.looked_at),
        "crs": grid.crs and crs_name(grid.crs),
        "transform": None if grid.transform is None else list(grid.transform)[:6],
        "control_points": len(grid.gcps),
    }
    values = np.unique(sample.stored[valid]) if cube.bands.count == 1 else None
    if (
        values is not None
        and (len(values) <= _MOST_VALUES or cube.legend.names)
        and not (values % 1).any()
    ):
        facts |= {"kind": "labels", "classes": _classes(read_raster_labels(cube, cube, Request()))}
        del facts["bad_bands"], facts["gain"], facts["valid_share"]
    return facts


def _fields(table: Table) -> Facts:
    counted = {field: np.unique(cells, return_counts=True) for field, cells in table.items()}
    return {
        field: dict(zip(values.tolist(), counts.tolist(), strict=True))
        if len(values) <= _MOST_VALUES
        else f"{len(values):,} values"
        for field, (values, counts) in counted.items()
    }


def _vectors(source: Source) -> Facts:
    from hsi_rvm.io.layers import open_layer

    layer = open_layer(source)
    facts = {"kind": "labels", "layer": layer.name, "features": len(layer.shapes)}
    return facts | {"crs": layer.crs and crs_name(layer.crs), "fields": _fields(layer.table)}


def _points(path: Path) -> Facts:
    from hsi_rvm.io.labels.points import point_table

    table = point_table(path)
    facts: Facts = {"kind": "labels", "fields": _fields(table)}
    if "class" in table:
        column = class_column({"class": table["class"]}, "class", path)
        keys = column.keys[column.keys >= 0]
        facts["classes"] = _classes(
            LabelFile(str(path), Samples.at(keys, keys, keys), column.classes)
        )
    return facts


def _is_product(path: Path) -> bool:
    """Zips and XML files hold products as well as labels."""
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return not any(name.lower().endswith((".shp", ".kml")) for name in archive.namelist())
    return path.name.lower().endswith("metadata.xml")


def _model(path: Path) -> Facts:
    from hsi_rvm.model.store import read_model

    model, format_version = read_model(path)
    centres = model.sensor.wavelengths
    return {
        "kind": "model",
        "format_version": format_version,
        "bands": model.sensor.count,
        "wavelengths_nm": _listed(centres),
        "stages": model.describe(),
        "layers": [layer.name for layer in model.extractor.layers],
        **({"outputs": model.outputs} if model.outputs else {}),
        "origin": model.origin,
        "classes": model.legend.as_list(),
    }


def info(file: Source) -> Facts:
    """What `hsi-rvm info --json` prints."""
    path, kind = locate(file)[0] if is_path(file) else Path(), label_format(file)
    if is_path(file) and (path.suffix.lower() == ".npz" or (path / "model.npz").is_file()):
        return _model(path)
    if kind and is_path(file) and (library := open_library(*locate(file))):
        return _raster(library)
    if kind == "vectors" and not _is_product(path):
        return _vectors(file)
    if kind == "points":
        return _points(path)
    if kind == "roi":
        return {"kind": "labels", "classes": _classes(roi_labels(parse_roi(path), path))}
    return _raster(open_raster(file))
