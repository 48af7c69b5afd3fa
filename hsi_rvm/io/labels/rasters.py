"""Labels from a raster of class ids."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from affine import Affine

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.regrid import Regridded
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.labels.labels import (
    LabelFile,
    LabelRequest,
    StatedClass,
    check_count,
    whole_ids,
    without_zeros,
)
from hsi_rvm.io.labels.values import holds_measurements, read_value_raster
from hsi_rvm.legend import name_key
from hsi_rvm.regions import regions
from hsi_rvm.samples import Samples

_FILL_VALUES = (255, 65535)
_PLACEHOLDERS = ("unclassified", "unused")  # the names that ENVI gives to ids without a class
_FINER = 0.9  # a raster with pixels under this share of the cube's is gathered, and not sampled


def stated_class(raster: Cube, id_: int) -> StatedClass:
    name = raster.legend.names.get(id_, "")
    named = name_key(name) not in _PLACEHOLDERS
    return StatedClass(id_, name if named and name else None, raster.legend.colours.get(id_))


def has_class_zero(raster: Cube, ids: Collection[int]) -> bool:
    """In a map, 0 is a class beside another value for nodata, or if there is only 0 and 1."""
    is_placeholder = bool(raster.legend.names.get(0)) and stated_class(raster, 0).name is None
    if is_placeholder or raster.nodata == 0:
        return False
    return raster.nodata is not None or set(ids) == {0, 1}


def _labelled_blocks(source: Regridded, with_zero: bool) -> Iterator[tuple[Array, Array, Array]]:
    for window, values, present in source.blocks():
        row, col = np.nonzero(present & (values >= 0 if with_zero else values > 0))
        yield row + window.top, col, whole_ids(values[row, col], source.raster.name)


def _count_ids(raster: Cube, with_zero: bool) -> Counter[int]:
    counts: Counter[int] = Counter()
    for _, _, ids in _labelled_blocks(Regridded.onto(raster, raster), with_zero):
        found, sizes = np.unique(ids, return_counts=True)
        counts.update(dict(zip(found.tolist(), sizes.tolist(), strict=True)))
        limits.check(len(counts), limits.CLASSES, f"{raster.name}, classes", "Is it a class map?")
    return counts


def _fill_values(raster: Cube, counts: Counter[int], request: LabelRequest) -> list[int]:
    """A type's largest value means unlabelled, unless it is named or the ids run up to it."""
    return [
        value
        for value in _FILL_VALUES
        if value == max(counts, default=0)
        and value - 1 not in counts
        and value not in request.named_ids
        and stated_class(raster, value).name is None
    ]


def _read(source: Regridded, with_zero: bool, fill: list[int]) -> Samples:
    parts = []
    count = 0
    for row, col, ids in _labelled_blocks(source, with_zero):
        part = Samples.at(row, col, ids).take(~np.isin(ids, fill))
        parts.append(part)
        count += len(part)
        check_count(count, source.raster.name)
    return Samples.joined(parts)


def _moved(samples: Samples, source: Grid, target: Grid) -> tuple[Samples, Array]:
    """The samples in the target's pixels that hold their centres, and which lie on it at all."""
    row, col = source.positions_in(target, samples.row + 0.5, samples.col + 0.5)
    inside = target.whole.holds(row, col)
    row = np.where(inside, row, 0).astype(np.int32)
    col = np.where(inside, col, 0).astype(np.int32)
    return replace(samples, row=row, col=col), inside


def _nested(raster: Cube, cube: Cube) -> tuple[Cube, Cube]:
    """Without georeferencing, a raster that is a whole multiple of the cube's size covers it."""
    factor = raster.grid.rows // cube.grid.rows
    multiple = cube.grid.rows * factor, cube.grid.cols * factor
    if raster.grid.is_placed or raster.grid.shape != multiple:
        return raster, cube
    fine = Grid(*raster.grid.shape, transform=Affine.scale(1 / factor))
    coarse = Grid(*cube.grid.shape, transform=Affine.identity())
    return replace(raster, grid=fine), replace(cube, grid=coarse)


def read_raster_labels(raster: Cube, cube: Cube, request: LabelRequest) -> LabelFile:
    """Negative ids and nodata are unlabelled. So is 0, unless the request allows it."""
    if request.target:
        return read_value_raster(raster, cube, request)
    if request.fractions:
        if raster.bands.count > 1 or holds_measurements(raster):
            return read_value_raster(raster, cube, request)
        raster, cube = _nested(raster, cube)
    source = Regridded.onto(raster, cube)
    counts = _count_ids(raster, request.zero_may_be_class)
    with_zero = 0 in counts and has_class_zero(raster, counts)
    if not with_zero:
        del counts[0]
    fill = _fill_values(raster, counts, request)
    skipped = {}
    for value in fill:
        skipped[f"pixels of value {value}, taken as unlabelled"] = counts.pop(value)
    check_count(counts.total(), raster.name)
    samples = _read(Regridded.onto(raster, raster), with_zero, fill)
    if source.target is not None and len(samples):
        moved, inside = _moved(samples, raster.grid, cube.grid)
        skipped["pixels outside the cube"] = int((~inside).sum())
        share = 1 / cube.grid.pixel_area_in(raster.grid)
        if share < _FINER:
            weight = np.full(len(samples), share, np.float32)
            samples = replace(moved, group=regions(samples) + 1, weight=weight).take(inside)
        else:
            samples = _read(source, with_zero, fill)
    classes = {id_: stated_class(raster, id_) for id_ in sorted(counts)}
    return LabelFile(
        raster.name, samples, classes, skipped=without_zeros(skipped), files=raster.files
    )
