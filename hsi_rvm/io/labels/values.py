"""Labels that are quantities, or the share of each class."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.warp import warped
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, StatedClass, check_count
from hsi_rvm.samples import Samples

_ROUNDED_SHARES = 0.05  # by which shares may miss their bounds


def value_labels(
    name: str, samples: Samples, names: Sequence[str], request: LabelRequest
) -> LabelFile:
    """Quantities stay the samples' values. Shares become the cover of a class each."""
    if not request.fractions:
        return LabelFile(name, samples, {})
    in_percent = np.max(samples.values.sum(axis=1), initial=0) > 50
    shares = samples.values / 100 if in_percent else samples.values
    negative = (shares < -_ROUNDED_SHARES).any()
    overfull = (shares.sum(axis=1) > 1 + _ROUNDED_SHARES).any()
    if len(names) < 2 or negative or overfull:
        raise HsiRvmError(
            f"{name} does not hold shares of two or more classes that add up to 1, or to 100. "
            "For other amounts, give --target without --fractions."
        )
    rows, keys = np.nonzero(shares > 0)
    own = samples.take(rows)
    covers = Samples.at(own.row, own.col, keys, own.group, own.weight * shares[rows, keys])
    classes = {key: StatedClass(key + 1, each) for key, each in enumerate(names)}
    return LabelFile(name, covers, classes, measured_shares=True)


def are_measurements(blocks: Iterable[Array]) -> bool:
    """Whether most values are not whole. A class map that was interpolated has just some."""
    count = 0
    broken = 0
    for block in blocks:
        values = block[np.isfinite(block)]
        count += len(values)
        broken += int(np.count_nonzero(values % 1))
    return broken > count / 2


def holds_measurements(raster: Cube) -> bool:
    is_whole = raster.dtype.kind != "f" and raster.bands.gains[0] == 1
    if raster.bands.count != 1 or is_whole:
        return False
    return are_measurements(map(raster.read, raster.grid.row_blocks()))


def read_value_raster(raster: Cube, cube: Cube, request: LabelRequest) -> LabelFile:
    """Only nodata is unlabelled: 0 is a value."""
    bands = raster.bands.count
    if request.target and len(request.target) != bands:
        raise HsiRvmError(f"{raster.name} has {bands} bands. Name each with a --target.")
    source = warped(raster, cube)
    windows = source.split(source.grid.whole)
    parts = []
    count = 0
    for window, strip in zip(windows, source.strips(windows), strict=True):
        values = source.values(strip)
        row, col = np.nonzero(np.isfinite(values).all(axis=2))
        labelled = values[row, col].astype(float)
        parts.append(Samples.at(row + window.top, col + window.left, values=labelled))
        count += len(row)
        check_count(count, raster.name)
    names = request.target or raster.bands.names or [""] * bands
    file = value_labels(raster.name, Samples.joined(parts), names, request)
    return replace(file, files=raster.files)
