"""What was understood of a cube, a label file or a model."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.bands import numbered
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.cubes.spectra_sample import SpectraSample
from hsi_rvm.io.fields import Fields
from hsi_rvm.io.grid import crs_name
from hsi_rvm.io.labels.columns import UNLABELLED, class_column
from hsi_rvm.io.labels.formats import LabelFormat
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest
from hsi_rvm.io.labels.rasters import read_raster_labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.labels.roi import parse_roi, roi_labels
from hsi_rvm.io.opening import as_image, open_spectral
from hsi_rvm.io.sources import FilePath, Source, is_path, is_vector, locate
from hsi_rvm.io.tables.formats import open_table
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.legend import Legend
from hsi_rvm.samples import Samples

Facts = dict[str, Any]
_MOST_VALUES = 60  # of a field or a one-band raster, for them to be listed as classes


def _classes(file: LabelFile) -> list[Facts]:
    registry = ClassRegistry(Legend())
    (registered,) = registry.add([file])
    ids, counts = np.unique(registered.samples.target, return_counts=True)
    entries = registry.legend.completed(ids).as_list()
    return [
        entry | {"pixels": count} for entry, count in zip(entries, counts.tolist(), strict=True)
    ]


def _listed(centres: Array | None) -> list[float | None] | None:
    if centres is None:
        return None
    return [each if each > 0 else None for each in centres.round(4).tolist()]


def _bad_bands(sample: SpectraSample) -> Facts:
    return {reason: numbered(bands) for reason, bands in sample.unusable.items()}


def _table(table: SpectraTable) -> Facts:
    return {
        "kind": "library",
        "format": table.format,
        "spectra": len(table),
        "bands": table.bands.count,
        "wavelengths_nm": _listed(table.wavelengths),
        "bad_bands": _bad_bands(table.sample()),
        "fields": _fields(table.fields),
    }


def _holds_classes(cube: Cube, stored: Array) -> bool:
    if cube.bands.count != 1:
        return False
    values = np.unique(stored)
    are_few = len(values) <= _MOST_VALUES or bool(cube.legend.names)
    return are_few and not (values % 1).any()


def _raster(cube: Cube) -> Facts:
    sample = sample_patches(cube)
    usable = sample.usable() if cube.bands.count > 1 else np.zeros(1, int)
    valid = sample.valid(usable) if len(usable) else sample.live
    grid = cube.grid
    is_number = cube.nodata is None or np.isfinite(cube.nodata)  # JSON has no NaN
    facts: Facts = {
        "kind": "cube",
        "format": cube.format,
        "rows": grid.rows,
        "cols": grid.cols,
        "bands": cube.bands.count,
        "dtype": cube.dtype.name,
        "nodata": cube.nodata if is_number else str(cube.nodata),
        "gain": float(np.median(cube.bands.gains)),
        "wavelengths_nm": _listed(cube.wavelengths),
        "bad_bands": _bad_bands(sample),
        "valid_share": float(valid.sum() / sample.looked_at),
        "crs": crs_name(grid.crs) if grid.crs else None,
        "transform": None if grid.transform is None else list(grid.transform)[:6],
        "control_points": len(grid.gcps),
    }
    if cube.clouds:
        facts["cloud_pixels"] = cube.cloud_pixels()
    if _holds_classes(cube, sample.stored[valid]):
        facts["kind"] = "labels"
        facts["classes"] = _classes(read_raster_labels(cube, cube, LabelRequest()))
        del facts["bad_bands"], facts["gain"], facts["valid_share"]
    return facts


def _counted(cells: list[str]) -> Facts | str:
    values, counts = np.unique(cells, return_counts=True)
    if len(values) > _MOST_VALUES:
        return f"{len(values):,} values"
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _fields(fields: Fields) -> Facts:
    return {field: _counted(cells) for field, cells in fields.items()}


def _shapes(source: Source) -> Facts:
    from hsi_rvm.io.vectors.formats import open_shapes  # pyogrio is slow to import

    table = open_shapes(source)
    return {
        "kind": "labels",
        "layer": table.name,
        "features": len(table.shapes),
        "crs": crs_name(table.crs) if table.crs else None,
        "fields": _fields(table.fields),
    }


def _points(path: Path) -> Facts:
    from hsi_rvm.io.labels.points import point_fields  # pyogrio is slow to import

    fields = point_fields(path)
    facts: Facts = {"kind": "labels", "fields": _fields(fields)}
    if "class" in fields:
        column = class_column({"class": fields["class"]}, "class", path)
        rows = np.flatnonzero(column.keys != UNLABELLED)
        samples = Samples.of_rows(rows, target=column.keys[rows])
        facts["classes"] = _classes(LabelFile(str(path), samples, column.classes))
    return facts


def _is_product(path: Path) -> bool:
    """Zips and XML files hold products as well as labels."""
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return not any(name.lower().endswith((".shp", ".kml")) for name in archive.namelist())
    return path.name.lower().endswith("metadata.xml")


def _model(path: Path) -> Facts:
    from hsi_rvm.model.store import read_model  # numba is slow to import
    from hsi_rvm.tasks.commands import mapped_facts

    model, format_version = read_model(path)
    return {
        "kind": "model",
        "format_version": format_version,
        "bands": model.sensor.count,
        "wavelengths_nm": _listed(model.sensor.wavelengths),
        "stages": model.describe(),
        "layers": [layer.name for layer in model.extractor.layers],
        **mapped_facts(model),
        "origin": model.shown_origin,
    }


def _file(file: FilePath) -> Facts:
    path, part = locate(file)
    if path.suffix.lower() == ".npz" or (path / "model.npz").is_file():
        return _model(path)
    table = open_table(path, part)
    if table is not None:
        return _table(table)
    kind = LabelFormat.of(file)
    if kind == LabelFormat.SHAPES and not _is_product(path):
        return _shapes(file)
    if kind == LabelFormat.POINTS:
        return _points(path)
    if kind == LabelFormat.ROI_TEXT:
        return {"kind": "labels", "classes": _classes(roi_labels(parse_roi(path), path))}
    return _raster(as_image(open_spectral(file, labels=None)))


@checks_keywords
def info(file: Source) -> dict[str, Any]:
    """Describe a cube, a library, labels or a model.

    Parameters
    ----------
    file : path, array, xarray object, GeoDataFrame, or what `open_cube` returns
        For a model, its file or the folder that `train` wrote.

    Returns
    -------
    dict
        What `hsi-rvm info --json` prints. Its "kind" is "cube", "library", "labels" or "model".
    """
    if is_path(file):
        return _file(file)
    if isinstance(file, SpectraTable):
        return _table(file)
    return _shapes(file) if is_vector(file) else _raster(open_raster(file))
