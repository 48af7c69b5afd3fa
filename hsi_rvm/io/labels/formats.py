"""Reading labels of any format onto a cube or a table.

The modules for points and shapes are imported only when needed, since pyogrio is slow to import.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.csv_files import read_rows
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.labels.attributes import table_labels
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, describe_skipped
from hsi_rvm.io.labels.rasters import read_raster_labels
from hsi_rvm.io.labels.roi import read_roi_labels
from hsi_rvm.io.labels.strata import has_strata
from hsi_rvm.io.labels.values import are_measurements, holds_measurements
from hsi_rvm.io.sources import Source, files_behind, is_path, is_vector, locate, suffix_of
from hsi_rvm.io.tables.envi_library import is_envi_library, open_envi_library
from hsi_rvm.io.tables.formats import open_table
from hsi_rvm.io.tables.table import SpectraTable


class LabelFormat(StrEnum):
    RASTER = "raster"
    SHAPES = "shapes"
    POINTS = "points"
    ROI_TEXT = "roi text"

    @classmethod
    def of(cls, source: Source) -> "LabelFormat":
        if is_vector(source):
            return cls.SHAPES
        by_suffix = {".txt": cls.ROI_TEXT, ".roi": cls.ROI_TEXT, ".csv": cls.POINTS}
        return by_suffix.get(suffix_of(source), cls.RASTER)


def _read_onto_cube(source: Source, cube: Cube, request: LabelRequest) -> LabelFile:
    match LabelFormat.of(source):
        case LabelFormat.RASTER:
            may_have_bands = request.target or request.fractions
            raster = open_raster(source, labels=None if may_have_bands else True)
            return read_raster_labels(raster, cube, request)
        case LabelFormat.SHAPES:
            from hsi_rvm.io.labels.vectors import read_shape_labels

            file = read_shape_labels(source, cube, request)
        case LabelFormat.POINTS:
            from hsi_rvm.io.labels.points import read_point_labels

            file = read_point_labels(source, cube, request)
        case LabelFormat.ROI_TEXT:
            file = read_roi_labels(source, cube, request)
    return replace(file, files=files_behind(source))


def _within(file: LabelFile, cube: Cube) -> LabelFile:
    outside = ~cube.grid.whole.holds(file.samples.row, file.samples.col)
    skipped = file.skipped + Counter({"points outside the cube": int(outside.sum())})
    return replace(file, samples=file.samples.take(~outside), skipped=skipped)


def _read_file(source: Source, onto: Cube | SpectraTable, request: LabelRequest) -> LabelFile:
    if isinstance(onto, SpectraTable):
        file = table_labels(source, onto, request)
    else:
        file = _within(_read_onto_cube(source, onto, request), onto)
    if not len(file.samples):
        left_out = f" ({describe_skipped(file.skipped)})" if file.skipped else ""
        raise HsiRvmError(
            f"{file.name}: no label falls on {onto.name}{left_out}. "
            "Check that the labels are filled in, and that both cover the same place and CRS."
        )
    remedy = "Is it the class field?"
    limits.check(len(file.classes), limits.CLASSES, f"{file.name}, classes", remedy)
    return file


def _require_field(wanted: str, field_names: set[str]) -> None:
    if wanted.lower() not in field_names:
        raise HsiRvmError(f"No label file has a field '{wanted}'. `hsi-rvm info` lists the fields.")


def read_files(
    sources: Sequence[Source], onto: Cube | SpectraTable, request: LabelRequest, scene: int = 0
) -> list[LabelFile]:
    """The label files of one scene, each with its own classes."""
    request = replace(request, field_required=len(sources) == 1)
    files = [_read_file(source, onto, request) for source in sources]
    field_names = {name for file in files for name in file.field_names}
    only_answers = field_names <= {"class"} or all(has_strata(file.fields) for file in files)
    if request.label_field and not request.target and not only_answers:
        _require_field(request.label_field, field_names)
    if request.group_field and request.groups_required and files:
        _require_field(request.group_field, field_names)
    # The first file can hold no answers, unless it shows that it came from a run.
    if files and "predicted" not in files[0].field_names:
        files[0] = replace(files[0], answers=False)
    return [replace(file, samples=file.samples.moved_to(scene)) for file in files]


def implied_target(source: Source, onto: Cube | SpectraTable) -> str | None:
    """The name of the quantity, if these labels are plainly measurements and not class ids."""
    if source is onto or LabelFormat.of(source) != LabelFormat.RASTER:
        return None
    if isinstance(onto, SpectraTable):
        values = np.asarray(source)
        return "value" if values.dtype.kind == "f" and are_measurements([values]) else None
    raster = open_raster(source, labels=True)
    if not holds_measurements(raster):
        return None
    return raster.stem if raster.files else "value"


def unplaced_library(source: Source) -> SpectraTable | None:
    """The spectra of a label file that has its own, and no places on a map."""
    if not is_path(source):
        return source if isinstance(source, SpectraTable) else None
    path, part = locate(source)
    match LabelFormat.of(source):
        case LabelFormat.POINTS:
            from hsi_rvm.io.labels.points import has_positions

            is_placed = read_rows(path, has_positions, limits.TABLE_BYTES) is not None
            return None if is_placed else open_table(path, part)
        case LabelFormat.SHAPES:
            from hsi_rvm.io.vectors.formats import open_shapes

            library = open_table(path, part)
            return library if library and not open_shapes(path).is_drawn.any() else None
    return open_envi_library(path) if is_envi_library(path) else None
