"""Reading labels of any format onto a cube's grid."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.align import Aligned
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.formats import Raster, locate, open_raster
from hsi_rvm.io.labels import Labels, check_count, describe_skipped, joined, whole_ids
from hsi_rvm.io.points import csv_labels
from hsi_rvm.io.roi import read_roi
from hsi_rvm.io.text import one_line
from hsi_rvm.legend import Legend

VECTOR_SUFFIXES = (".gpkg", ".shp", ".geojson", ".json", ".fgb", ".kml", ".gml")
TEXT_SUFFIXES = (".txt", ".roi", ".csv")


def read_raster_labels(raster: Cube, cube: Cube) -> Labels:
    """0, negative values and nodata are unlabelled."""
    parts, count = [], 0
    for window, values, present in Aligned.onto(raster, cube).blocks():
        row, col = np.nonzero(present & (values > 0))
        parts.append(((row + window.top).astype(np.int32), col.astype(np.int32), values[row, col]))
        check_count(count := count + len(row), raster.name)
    row, col, values = map(np.concatenate, zip(*parts, strict=True))
    return Labels(row, col, whole_ids(values, raster.name), raster.legend, files=raster.files)


def _read_one(source: Raster, cube: Cube, field: str | None, only: bool) -> Labels:
    if isinstance(source, str | os.PathLike):
        path, layer = locate(source)
        if path.suffix.lower() in VECTOR_SUFFIXES:
            from hsi_rvm.io.vectors import read_vectors  # pyogrio is slow to import

            return read_vectors(path, layer, cube, field, strict=only)
        if path.suffix.lower() in TEXT_SUFFIXES:
            listed = csv_labels(path) if path.suffix.lower() == ".csv" else read_roi(path, cube)
            outside = ~cube.grid.whole.holds(listed.rows, listed.cols)
            return listed.without(outside, "points outside the cube")
    return read_raster_labels(open_raster(source, labels=True), cube)


def read_labels(sources: Sequence[Raster], cube: Cube, field: str | None, known: Legend) -> Labels:
    """The labels of all sources together. Named classes take their ids from `known`."""
    parts = [_read_one(source, cube, field, len(sources) == 1) for source in sources]
    used = {part.class_field.lower() for part in parts if part.class_field}
    if field and used and field.lower() not in used:
        raise HsiRvmError(f"No label file has a field '{field}'. `hsi-rvm info` lists the fields.")
    for source, part in zip(sources, parts, strict=True):
        name = source if isinstance(source, str | os.PathLike) else "The labels"
        if not len(part):
            left_out = describe_skipped(part.skipped)
            raise HsiRvmError(
                f"{name}: no label falls on {cube.name}{f' ({left_out})' if left_out else ''}. "
                "Check that classes are filled in, and that both cover the same place and CRS."
            )
        limits.check(len(part.counts), limits.CLASSES, f"{name}, classes", "Is it the class field?")
    numbered = []
    for part in sorted(parts, key=lambda part: part.by_name):
        names = {id_: one_line(name) for id_, name in part.legend.names.items()}
        part = replace(part, legend=Legend(names, part.legend.colours)).numbered_like(known)
        known = Legend(part.legend.completed(part.counts).names) | known
        numbered.append(part)
    return joined(numbered)
