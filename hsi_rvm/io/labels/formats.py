"""Reading labels of any format onto the grids of a run's cubes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module

import numpy as np

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.cubes.libraries import is_envi_library, open_library
from hsi_rvm.io.labels.attributes import table_labels
from hsi_rvm.io.labels.classes import Classes
from hsi_rvm.io.labels.cover import fractions_of_pixels, one_label_a_pixel, one_value_a_pixel
from hsi_rvm.io.labels.labels import LabelFile, Labels, Request, describe_skipped
from hsi_rvm.io.labels.rasters import read_raster_labels
from hsi_rvm.io.labels.values import holds_measurements
from hsi_rvm.io.sources import Source, is_path, is_vector, locate
from hsi_rvm.io.table import read_rows
from hsi_rvm.legend import Legend
from hsi_rvm.samples import Samples

Reader = Callable[[Source, Cube, Request], LabelFile]

# The module whose `read_labels` takes each ending. Any other file is a raster.
_MODULES = {".txt": "roi", ".roi": "roi", ".csv": "points"}


def label_format(source: Source) -> str | None:
    if is_vector(source):
        return "vectors"
    return _MODULES.get(locate(source)[0].suffix.lower()) if is_path(source) else None


def _read_file(source: Source, cube: Cube, request: Request) -> LabelFile:
    if cube.grid.records:
        if is_path(source):
            raise HsiRvmError(
                f"{cube.name} is a table, and holds its own labels. Leave out {source}."
            )
        return table_labels(source, cube, request)
    if (module := label_format(source)) is None:
        raster = open_raster(source, labels=None if request.target or request.fractions else True)
        return read_raster_labels(raster, cube, request)
    if module == "roi" and request.target:
        raise HsiRvmError(
            f"{source} holds only classes. Give points or polygons with a field for --target."
        )
    # Imported only now, because pyogrio is slow to import.
    reader: Reader = import_module(f"{__package__}.{module}").read_labels
    return replace(
        reader(source, cube, request), files=(locate(source)[0],) if is_path(source) else ()
    )


def implied_target(source: Source, cube: Cube) -> str | None:
    """The name of the quantity, if these labels are plainly measurements and not class ids."""
    if source is cube or label_format(source):
        return None
    if cube.grid.records:
        source = np.asarray(source)
        if source.dtype.kind != "f" or not source.size:
            return None
        source = source.reshape(-1, 1)
    raster = open_raster(source, labels=True)
    return (raster.stem if raster.files else "value") if holds_measurements(raster) else None


def unplaced_library(source: Source) -> Cube | None:
    """The spectra of a label file that has its own, and no places on a map."""
    if not is_path(source):
        return source if isinstance(source, Cube) and source.grid.records else None
    (path, name), kind = locate(source), label_format(source)
    if kind == "points":
        from hsi_rvm.io.labels.points import has_positions

        return (
            None if read_rows(path, has_positions, limits.TABLE_BYTES) else open_library(path, name)
        )
    if kind == "vectors":
        from hsi_rvm.io.layers import open_layer

        library = open_library(path, name)
        return library if library and not open_layer(path).is_drawn.any() else None
    return open_raster(source) if is_envi_library(path) else None


def _checked(file: LabelFile, cube: Cube) -> LabelFile:
    outside = ~cube.grid.whole.holds(file.samples.row, file.samples.col)
    skipped = file.skipped + Counter({"points outside the cube": int(outside.sum())})
    if outside.all():
        left_out = describe_skipped(skipped)
        raise HsiRvmError(
            f"{file.name}: no label falls on {cube.name}{f' ({left_out})' if left_out else ''}. "
            "Check that the labels are filled in, and that both cover the same place and CRS."
        )
    limits.check(
        len(file.classes), limits.CLASSES, f"{file.name}, classes", "Is it the class field?"
    )
    return replace(file, samples=file.samples.take(~outside), skipped=skipped)


def read_files(
    sources: Sequence[Source], cube: Cube, request: Request, scene: int = 0
) -> list[LabelFile]:
    """The label files of one scene, each with its own classes."""
    request = replace(request, field_required=len(sources) == 1)
    files = [_checked(_read_file(source, cube, request), cube) for source in sources]
    fields = set[str]().union(*(file.fields for file in files))
    if request.label_field and not request.target and fields - {"class"}:
        _require_field(request.label_field, fields)
    if request.group_field and files:
        _require_field(request.group_field, fields)
    # The first file can hold no answers, unless it shows that it came from a run.
    return [
        replace(
            file,
            samples=replace(file.samples, scene=np.full(len(file.samples), scene, np.int32)),
            answers=file.answers and (number > 0 or "predicted" in file.fields),
        )
        for number, file in enumerate(files)
    ]


def _require_field(wanted: str, fields: set[str]) -> None:
    if wanted.lower() not in fields:
        raise HsiRvmError(f"No label file has a field '{wanted}'. `hsi-rvm info` lists the fields.")


def combine(
    files: Sequence[LabelFile], classes: Classes, min_cover: float, request: Request | None = None
) -> Labels:
    """The labels of all files, with the ids that `classes` gives them."""
    if request and request.quantities:
        legend, outputs = Legend(), request.quantities
        samples, left_out = one_value_a_pixel(Samples.joined(f.samples for f in files), min_cover)
    else:
        joined = Samples.joined(file.samples for file in classes.add(files))
        legend, outputs = classes.legend, ()
        if request and request.fractions:
            legend = legend.completed(classes.met)
            outputs = tuple(legend.names.values())
            samples, left_out = fractions_of_pixels(joined, legend.ids)
        else:
            samples, left_out = one_label_a_pixel(joined, min_cover)
    skipped = sum((file.skipped for file in files), left_out)
    paths, measured = sum((f.files for f in files), ()), any(f.measured_shares for f in files)
    return Labels(samples, legend, skipped, paths, outputs, measured)
