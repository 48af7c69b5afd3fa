"""The pieces that products are put together from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube, Mask
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Window


def not_read(name: object, product: str, wanted: str) -> HsiRvmError:
    return HsiRvmError(f"{name} is {product}, which is not read. Give {wanted}.")


@dataclass(frozen=True, eq=False)
class Flags(Mask):
    """Keeps the pixels at which none of these bands of these rasters is above 0."""

    rasters: Sequence[tuple[Cube, Sequence[int]]]

    @classmethod
    def over(cls, cube: Cube, rasters: Sequence[tuple[Cube, Sequence[int]]]) -> "Flags | None":
        for raster, bands in rasters:
            if raster.grid.shape != cube.grid.shape or max(bands, default=0) >= raster.bands.count:
                raise HsiRvmError(
                    f"{cube.name} has flags of shape {raster.shape}, which do not fit it. "
                    "Copy it again."
                )
        return cls(rasters) if rasters else None

    def keeps(self, window: Window) -> Array:
        kept = np.ones(window.shape, bool)
        for raster, bands in self.rasters:
            stored, covered = raster.strip(window)
            flags = stored[..., list(bands)]
            raised = ((flags > 0) & (flags != raster.nodata) & (flags != 255)).any(axis=2)
            kept &= ~(raised if covered is None else raised & covered)
        return kept


@dataclass(frozen=True, eq=False)
class Stacked:
    """Some of the bands of several cubes, in a new order."""

    parts: Sequence[Cube]
    bands: Array  # among those of all parts, one after another

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        windows = list(windows)
        for strips in zip(*(part.strips(windows) for part in self.parts), strict=True):
            lines = np.concatenate([strip.stored.swapaxes(1, 2) for strip in strips], axis=1)
            yield Strip(lines.take(self.bands, axis=1).swapaxes(1, 2))


@dataclass(frozen=True, eq=False)
class LookedUp:
    """A swath on a map grid. The tables give each pixel's row and column, from 1; 0 is empty."""

    swath: Cube
    row_table: Cube
    col_table: Cube

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        windows = list(windows)
        rows = map(_from_zero, self.row_table.strips(windows))
        cols = map(_from_zero, self.col_table.strips(windows))
        return map(self._read, rows, cols)

    def _read(self, rows: Array, cols: Array) -> Strip:
        swath = self.swath
        covered = swath.grid.whole.holds(rows, cols)
        out = np.zeros((rows.size, swath.bands.count), swath.dtype)
        # A strip of the map crosses the swath askew, so it takes a short run from many rows.
        pixels = np.flatnonzero(covered)
        pixels = pixels[np.argsort(rows.flat[pixels], kind="stable")]
        rows = rows.flat[pixels]
        cols = cols.flat[pixels]
        starts = np.flatnonzero(np.diff(rows // swath.chunk[0], prepend=-1))
        chunks = [slice(start, stop) for start, stop in pairwise([*starts, len(pixels)])]
        lefts = np.minimum.reduceat(cols, starts).tolist()
        rights = np.maximum.reduceat(cols + 1, starts).tolist()
        windows = [
            Window(int(rows[own.start]), int(rows[own.stop - 1]) + 1, left, right)
            for own, left, right in zip(chunks, lefts, rights, strict=True)
        ]
        for own, window, strip in zip(chunks, windows, swath.strips(windows), strict=True):
            out[pixels[own]] = strip.stored[window.local(rows[own], cols[own])]
        return Strip(out.reshape(*covered.shape, -1), covered)


def _from_zero(table: Strip) -> Array:
    return np.asarray(np.nan_to_num(table.stored[..., 0]).astype(int) - 1)
