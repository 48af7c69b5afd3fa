"""The lazy, windowed cube that every format is opened as."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, runs
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.legend import Legend

_STRIP_BYTES = 16 * 2**20
_USUAL_FILL = (0, -9999, -32768, 65535)
_FEWEST_LEVEL_BANDS = 5  # fewer may all hold one value by chance, as grey does in a colour picture
_MASK_LINES = 256
_HUGE = 1e30  # floats beyond this are some program's fill, such as -3.4e38


class Strip(NamedTuple):
    stored: Array  # (rows, cols, bands) in the file's own type and units, in any memory order
    covered: Array | None = None  # (rows, cols), where the file has a mask of its own


class Reader(Protocol):
    """One format's access to pixels. It can be pickled, and opens the file anew for each call."""

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]: ...


class Mask(Protocol):
    def keeps(self, window: Window) -> Array: ...

    def keeps_at(self, rows: Array, cols: Array) -> Array:
        """At these pixels, which are in reading order."""
        kept = np.zeros(len(rows), bool)
        for top in np.unique(rows // _MASK_LINES) * _MASK_LINES:
            own = slice(*np.searchsorted(rows, [top, top + _MASK_LINES]))
            window = Window.around(rows[own], cols[own])
            kept[own] = self.keeps(window)[rows[own] - window.top, cols[own] - window.left]
        return kept


@dataclass(frozen=True, eq=False)
class ArrayReader:
    array: Array

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        return (Strip(self.array[window.slices]) for window in windows)


@dataclass(frozen=True, eq=False)
class Cube:
    """A raster of shape (rows, cols, bands) whose pixels are read on demand."""

    name: str
    format: str
    grid: Grid
    bands: Bands
    dtype: "np.dtype[Any]"
    reader: Reader
    files: tuple[Path, ...] = ()
    nodata: float | None = None
    chunk: tuple[int, int] = (1, 1)  # the rows and columns that are stored together
    compressed: bool = False  # then reading any pixel of a chunk costs the whole chunk
    column_major: bool = False  # then it is scanned column by column
    legend: Legend = field(default_factory=Legend)
    fills: tuple[float, ...] = ()  # more stored values that mean no data
    mask: Mask | None = None
    clouds: Mask | None = None  # what the vendor's cloud flags keep
    unreferenced: "Cube | None" = None  # a lab scan without the references found beside it
    layers: tuple["Cube", ...] = ()  # other rasters, brought onto its grid
    part: str = ""  # the variable or dataset, in a file that holds several
    tags: dict[str, str] = field(default_factory=dict)  # that we wrote into a map

    def __post_init__(self) -> None:
        check_size(self.name, *self.shape)
        if self.dtype.kind not in "uif":
            raise HsiRvmError(f"{self.name} holds {self.dtype} values. Save it as real numbers.")

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.grid.rows, self.grid.cols, self.bands.count

    @property
    def wavelengths(self) -> Array | None:
        """Band centres in nanometres, if the file gives them."""
        return self.bands.wavelengths

    @property
    def stem(self) -> str:
        """A short name: that of its variable, or of its file."""
        return self.part.rpartition("/")[2] or Path(self.name).stem

    def scanned(self, window: Window) -> Window:
        """The window in scan order, where rows are the lines read one after another; and back."""
        return window.transposed if self.column_major else window

    @property
    def scan_chunk(self) -> tuple[int, int]:
        return self.chunk[::-1] if self.column_major else self.chunk

    def strip_lines(self, length: int) -> int:
        """How many lines of this length are read at once."""
        lines = _STRIP_BYTES // (length * self.bands.count * self.dtype.itemsize)
        unit = self.scan_chunk[0]
        return max(lines // unit, 1) * unit

    def split(self, window: Window) -> list[Window]:
        """The window as strips in scan order, cut where the file's chunks end."""
        top, bottom, left, right = self.scanned(window)
        step = self.strip_lines(right - left)
        cuts = [top, *range((top // step + 1) * step, bottom, step), bottom]
        return [self.scanned(Window(a, b, left, right)) for a, b in pairwise(cuts)]

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        """Each window's stored values, and what the file's masks and the user's all keep."""
        windows = list(windows)
        try:
            yield from map(self._masked, self.reader.strips(windows), windows)
        except OSError as error:
            raise HsiRvmError(
                f"{error.filename or self.name} could not be read: {error.strerror or error}. "
                "Check that it is whole, and still there."
            ) from error

    def strip(self, window: Window) -> Strip:
        (strip,) = self.strips([window])
        return strip

    def _masked(self, strip: Strip, window: Window) -> Strip:
        stored, covered = strip
        for mask in filter(None, (self.mask, self.clouds)):
            kept = mask.keeps(window)
            covered = kept if covered is None else kept & covered
        return Strip(stored.astype(stored.dtype.newbyteorder("="), copy=False), covered)

    def cloud_pixels(self) -> int:
        if self.clouds is None:
            return 0
        return sum(int((~self.clouds.keeps(window)).sum()) for window in self.grid.row_blocks())

    @property
    def _nodata_values(self) -> list[float]:
        stated = (self.nodata, *self.fills)
        return [value for value in stated if value is not None and _can_hold(self.dtype, value)]

    def missing(self, stored: Array) -> Array | None:
        """Which stored values are nodata, or None if none can be."""
        found = ~(np.abs(stored) < stored.dtype.type(_HUGE)) if stored.dtype.kind == "f" else None
        for value in self._nodata_values:
            declared = stored == stored.dtype.type(value)
            found = declared if found is None else found | declared
        return found

    def valid(self, strip: Strip, bands: Array) -> Array:
        """The pixels (rows, cols) that have data in every one of these bands."""
        stored = strip.stored
        valid = np.ones(stored.shape[:2], bool) if strip.covered is None else strip.covered.copy()
        if self._nodata_values or stored.dtype.kind == "f":
            for run in runs(bands):
                valid &= self._complete(stored[..., run])
        first = stored[..., bands[0]]
        suspects = valid & is_fill(first, len(bands))
        for band in bands[:: -max(len(bands) // 4, 1)]:
            suspects &= stored[..., band] == first
        if suspects.any():
            level = stored == first[..., None]
            valid &= ~(suspects & np.all([level[..., run].all(axis=2) for run in runs(bands)], 0))
        return valid

    def _complete(self, stored: Array) -> Array | bool:
        # Two reductions clear most strips, with no temporary as large as the strip.
        low, high = (float(stored.min()), float(stored.max())) if stored.size else (0, 0)
        nodata_in_range = any(low - 1 <= value <= high + 1 for value in self._nodata_values)
        if max(-low, high) < _HUGE and not nodata_in_range:
            return True
        missing = self.missing(stored)
        return True if missing is None else np.asarray(~missing.any(axis=2))

    def read(self, window: tuple[int, int, int, int] | None = None) -> Array:
        """Values (rows, cols, bands) as float32, with gains applied and NaN for nodata.

        `window` is (top, bottom, left, right); the default is the whole cube.
        """
        area = self.grid.whole if window is None else Window(*window).clipped(self.grid.whole)
        out = np.empty((*area.shape, self.bands.count), np.float32)
        parts = self.split(area) if out.size else []
        for part, strip in zip(parts, self.strips(parts), strict=True):
            out[part.within(area)] = self.values(strip)
        return out

    def values(self, strip: Strip) -> Array:
        """A strip as `read` gives it."""
        with np.errstate(over="ignore", invalid="ignore"):
            values: Array = (strip.stored * self.bands.gains + self.bands.offsets).astype(
                np.float32
            )
        if (missing := self.missing(strip.stored)) is not None:
            values[missing] = np.nan
        if strip.covered is not None:
            values[~strip.covered] = np.nan
        return values

    def around(self, rows: Array, cols: Array, margin: int) -> Array:
        """Values (places, side, side, bands) about each place, as `read` gives them."""
        order, side = np.lexsort((cols, rows)), 2 * margin + 1
        squares = [Window.around(rows[[n]], cols[[n]]).grown(margin) for n in order]
        windows = [square.clipped(self.grid.whole) for square in squares]
        out = np.full((len(order), side, side, self.bands.count), np.nan, np.float32)
        for n, square, window, strip in zip(
            order, squares, windows, self.strips(windows), strict=True
        ):
            out[n][window.within(square)] = self.values(strip)
        return out


def is_fill(level: Array, bands: int) -> Array:
    """Whether a spectrum that is this one value in all its bands is undeclared fill."""
    return np.isin(level, _USUAL_FILL) | (bands >= _FEWEST_LEVEL_BANDS)


def _can_hold(dtype: "np.dtype[Any]", value: float) -> bool:
    if dtype.kind == "f":
        return abs(value) < _HUGE
    return float(value).is_integer() and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max


def check_size(name: str, rows: int, cols: int, bands: int) -> None:
    if min(rows, cols, bands) < 1:
        raise HsiRvmError(
            f"{name} claims {rows} x {cols} x {bands} values. Each must be 1 or more."
        )
    remedy = "Correct the header, or cut the cube into parts."
    limits.check(max(rows, cols), limits.SIDE, f"{name}, pixels on a side", remedy)
    limits.check(rows * cols, limits.PIXELS, f"{name}, pixels", remedy)
    limits.check(bands, limits.BANDS, f"{name}, bands", remedy)


def array_cube(array: Array, name: str = "the array") -> Cube:
    """A cube over an array of (rows, cols, bands), or (rows, cols) for one band."""
    if np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    if array.ndim not in (2, 3):
        raise HsiRvmError(f"{name} has shape {array.shape}. Give (rows, cols, bands).")
    array = np.atleast_3d(array)
    if array.dtype in (np.bool_, np.float16):
        array = array.astype(np.uint8 if array.dtype == np.bool_ else np.float32)
    grid, bands = Grid(*array.shape[:2]), Bands.plain(array.shape[2])
    column_major = bool(abs(array.strides[0]) < abs(array.strides[1]))
    reader = ArrayReader(array)
    return Cube(name, "array", grid, bands, array.dtype, reader, column_major=column_major)
