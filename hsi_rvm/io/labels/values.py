"""Labels that are quantities, or the share of each class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.warp import warped
from hsi_rvm.io.labels.labels import LabelFile, Request, StatedClass, check_count
from hsi_rvm.samples import Samples

_ROUNDED_SHARES = 0.05  # by which shares may miss their bounds


def value_labels(name: str, samples: Samples, names: Sequence[str], request: Request) -> LabelFile:
    """Quantities stay the samples' values. Shares become the cover of a class each."""
    if not request.fractions:
        return LabelFile(name, samples, {})
    totals = samples.values.sum(axis=1)
    shares = samples.values / (100 if np.max(totals, initial=0) > 50 else 1)
    if (
        len(names) < 2
        or (shares < -_ROUNDED_SHARES).any()
        or (shares.sum(axis=1) > 1 + _ROUNDED_SHARES).any()
    ):
        raise HsiRvmError(
            f"{name} does not hold shares of two or more classes that add up to 1, or to 100. "
            "For other amounts, give --target without --fractions."
        )
    at, key = np.nonzero(shares > 0)
    own = samples.take(at)
    covers = Samples.at(own.row, own.col, key, own.group, own.weight * shares[at, key])
    classes = {key: StatedClass(key + 1, each) for key, each in enumerate(names)}
    return LabelFile(name, covers, classes, measured_shares=True)


def holds_measurements(raster: Cube) -> bool:
    """Whether most of its values are not whole. A class map that was interpolated has just some."""
    if raster.bands.count != 1 or (raster.dtype.kind != "f" and raster.bands.gains[0] == 1):
        return False
    blocks = (raster.read(window) for window in raster.grid.row_blocks())
    remainders = (block[np.isfinite(block)] % 1 for block in blocks)
    return sum(2 * int(np.count_nonzero(each)) - len(each) for each in remainders) > 0


def read_value_raster(raster: Cube, cube: Cube, request: Request) -> LabelFile:
    """Only nodata is unlabelled: 0 is a value."""
    count = raster.bands.count
    if request.target and len(request.target) != count:
        raise HsiRvmError(f"{raster.name} has {count} bands. Name each with a --target.")
    source, parts, found = warped(raster, cube), [], 0
    windows = source.split(source.grid.whole)
    for window, strip in zip(windows, source.strips(windows), strict=True):
        values = source.values(strip)
        row, col = np.nonzero(np.isfinite(values).all(axis=2))
        parts.append(
            Samples.at(row + window.top, col + window.left, values=values[row, col].astype(float))
        )
        check_count(found := found + len(row), raster.name)
    names = request.target or raster.bands.names or [""] * count
    return replace(
        value_labels(raster.name, Samples.joined(parts), names, request), files=raster.files
    )
