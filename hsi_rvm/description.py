"""What was understood of a cube, a label file or a model."""

from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.io.bands import numbered
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.fields import Table
from hsi_rvm.io.formats import locate, open_raster
from hsi_rvm.io.grid import crs_name
from hsi_rvm.io.label_files import TEXT_SUFFIXES, VECTOR_SUFFIXES, read_raster_labels
from hsi_rvm.io.labels import Labels
from hsi_rvm.io.points import csv_labels
from hsi_rvm.io.roi import parse_roi, roi_labels
from hsi_rvm.io.survey import survey

Facts = dict[str, Any]
_MOST_VALUES = 60  # of a field or a one-band raster, for them to be listed as classes


def _classes(labels: Labels) -> list[Facts]:
    legend = labels.legend.completed(labels.counts)
    return [entry | {"pixels": labels.counts[entry["id"]]} for entry in legend.as_list()]


def _raster(cube: Cube) -> Facts:
    sample, grid, centres = survey(cube), cube.grid, cube.wavelengths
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
        "wavelengths_nm": None if centres is None else centres.round(4).tolist(),
        "bad_bands": {reason: numbered(bands) for reason, bands in sample.unusable().items()},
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
        facts |= {"kind": "labels", "classes": _classes(read_raster_labels(cube, cube))}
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


def _vectors(path: Path, name: str | None) -> Facts:
    from hsi_rvm.io.vectors import read_layer

    layer = read_layer(path, name)
    facts = {"kind": "labels", "layer": layer.name, "features": len(layer.shapes)}
    return facts | {"crs": layer.crs and crs_name(layer.crs), "fields": _fields(layer.table)}


def _model(path: Path) -> Facts:
    from hsi_rvm.model.store import FORMAT_VERSION, load_model

    model = load_model(path)
    extractor, reducer, classifier = model.extractor, model.reducer, model.classifier
    stages = [f"standardise {len(extractor.mean)} bands"]
    if extractor.whitening is not None:
        stages.append(f"whiten to {extractor.channels} components")
    if extractor.context:
        stages.append(f"spatial context within {extractor.reach} pixels")
    if reducer:
        size = f"{len(reducer.bias)} components from {len(reducer.vectors)} landmarks"
        stages.append(f"{reducer.kernel.name} KPCA, {size}")
    stages.append(
        f"{classifier.kernel.name} RVM ({model.scheme}), {len(classifier.vectors)} vectors"
    )
    stages += ["vote"] * model.vote + ["calibrate"] * bool(model.calibration)
    centres = model.sensor.wavelengths
    return {
        "kind": "model",
        "format_version": FORMAT_VERSION,
        "bands": model.sensor.count,
        "wavelengths_nm": None if centres is None else centres.round(4).tolist(),
        "stages": stages,
        "origin": model.origin,
        "classes": model.legend.as_list(),
    }


def describe(source: str) -> Facts:
    path, name = locate(source)
    suffix = path.suffix.lower()
    if suffix == ".npz" or path.is_dir():
        return _model(path)
    if suffix in VECTOR_SUFFIXES:
        return _vectors(path, name)
    if suffix in TEXT_SUFFIXES:
        labels = csv_labels(path) if suffix == ".csv" else roi_labels(parse_roi(path), path)
        return {"kind": "labels", "classes": _classes(labels)}
    return _raster(open_raster(source))
