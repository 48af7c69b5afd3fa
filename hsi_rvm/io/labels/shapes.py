"""Which pixels points, lines and polygons cover, and how much of each."""

from collections import Counter
from dataclasses import replace

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize

from hsi_rvm.arrays import Array
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.labels.labels import check_count, without_zeros
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.samples import Samples

_SUBPIXELS = 10  # along a side, to measure a polygon's cover
_BURNT_AT_ONCE = 2**24
_LEAST_COVER = 1 / _SUBPIXELS**2


def _burnt(shape: shapely.Geometry, window: Window, fine: int) -> Samples:
    transform = Affine.translation(window.left, window.top) @ Affine.scale(1 / fine)
    height, width = window.shape
    burnt = rasterize([shape], (height * fine, width * fine), transform=transform, dtype="uint8")
    counts = burnt.reshape(height, fine, -1).sum(axis=1, dtype=np.uint8)
    counts = counts.reshape(height, width, fine).sum(axis=2, dtype=np.uint8)
    row, col = np.nonzero(counts)
    return Samples.at(row + window.top, col + window.left, weight=counts[row, col] / fine**2)


def _covered(shape: shapely.Geometry, grid: Grid, name: object) -> Samples:
    left, top, right, bottom = shape.bounds
    window = Window.around(np.array([top, bottom]), np.array([left, right])).clipped(grid.whole)
    fine = _SUBPIXELS if shapely.get_dimensions(shape) == 2 else 1
    parts = []
    count = 0
    if window.size:
        step = _BURNT_AT_ONCE // (window.shape[1] * fine**2) + 1
        for top in range(window.top, window.bottom, step):
            rows = window._replace(top=top, bottom=min(top + step, window.bottom))
            stop_if_cancelled()
            parts.append(_burnt(shape, rows, fine))
            count += len(parts[-1])
            check_count(count, name)
    if count:
        return Samples.joined(parts)
    # A shape too small to be measured still marks the pixel that it lies in.
    x, y = np.floor(shapely.get_coordinates(shape.representative_point())).T
    return Samples.at(y, x, weight=_LEAST_COVER).take(grid.whole.holds(y, x))


def cover(shapes: Array, grid: Grid, name: object) -> tuple[Samples, Counter[str]]:
    """For shapes in pixels: samples whose target is the shape's number, and what lies outside."""
    is_point = shapely.get_dimensions(shapes) == 0
    points, owner = shapely.get_coordinates(shapes[is_point], return_index=True)
    x, y = np.floor(points).T
    marked = Samples.at(y, x, np.flatnonzero(is_point)[owner])
    inside = grid.whole.holds(y, x)
    parts = [marked.take(inside)]
    count = 0
    for number in np.flatnonzero(~is_point):
        part = _covered(shapes[number], grid, name)
        parts.append(replace(part, target=np.full(len(part), number)))
        count += len(part)
        check_count(count, name)
    samples = Samples.joined(parts)
    present = np.unique(samples.target)
    skipped = {
        "features outside the cube": len(shapes) - len(present),
        "points outside the cube": int(np.isin(marked.target[~inside], present).sum()),
    }
    return samples, without_zeros(skipped)
