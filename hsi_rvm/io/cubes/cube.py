"""The lazy, windowed cube that every raster format is opened as."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, between
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands
from hsi_rvm.io.cubes.spectral_data import SpectralData, Strip
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.legend import Legend
from hsi_rvm.progress import stop_if_cancelled

_STRIP_BYTES = 16 * 2**20
_MASK_LINES = 256


class Reader(Protocol):
    """One format's access to pixels. It can be pickled, and opens the file anew for each call."""

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]: ...


class Mask(Protocol):
    def keeps(self, window: Window) -> Array: ...

    def keeps_at(self, rows: Array, cols: Array) -> Array:
        """At these pixels, which are in reading order."""
        kept = np.zeros(len(rows), bool)
        for top in np.unique(rows // _MASK_LINES) * _MASK_LINES:
            own = between(rows, top, top + _MASK_LINES)
            window = Window.around(rows[own], cols[own])
            kept[own] = self.keeps(window)[window.local(rows[own], cols[own])]
        return kept


@dataclass(frozen=True, eq=False)
class ArrayReader:
    array: Array

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        return (Strip(self.array[window.slices]) for window in windows)


@dataclass(frozen=True, eq=False, repr=False)
class Cube(SpectralData):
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
    user_nodata: float | None = None
    fills: tuple[float, ...] = ()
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

    def __repr__(self) -> str:
        rows, cols, bands = self.shape
        return f"<Cube {Path(self.name).name}: {rows} x {cols} pixels, {bands} bands>"

    @property
    def shape(self) -> tuple[int, int, int]:
        """(rows, cols, bands)"""
        return self.grid.rows, self.grid.cols, self.bands.count

    @property
    def stem(self) -> str:
        """A short name: that of its variable, or of its file."""
        _, _, variable = self.part.rpartition("/")
        return variable or Path(self.name).stem

    @property
    def pixel_bytes(self) -> int:
        return self.bands.count * self.dtype.itemsize

    @cached_property
    def signature(self) -> str:
        """What tells a cube without georeferencing from others of its size: its middle line."""
        if self.grid.is_georeferenced:
            return "georeferenced"
        middle = self.all_lines.bottom // 2
        line = self.scanned(self.all_lines._replace(top=middle, bottom=middle + 1))
        (strip,) = self.reader.strips([line])
        with np.errstate(over="ignore"):
            values = strip.stored.astype(np.float32)
        return f"{zlib.crc32(values.tobytes()):08x}"

    def read(self, window: tuple[int, int, int, int] | None = None) -> Array:
        """Values (rows, cols, bands) as float32, with gains applied and NaN for nodata.

        `window` is (top, bottom, left, right); the default is the whole cube.
        """
        whole = self.grid.whole
        area = whole if window is None else Window.given(window).clipped(whole)
        out = np.empty((*area.shape, self.bands.count), np.float32)
        parts = self.split(area) if out.size else []
        for part, strip in zip(parts, self.strips(parts), strict=True):
            out[part.within(area)] = self.values(strip)
        return out

    def around(self, rows: Array, cols: Array, margin: int) -> Array:
        """Values (places, side, side, bands) about each place, as `read` gives them."""
        order = np.lexsort((cols, rows))
        squares = [Window.around(rows[[n]], cols[[n]]).grown(margin) for n in order]
        windows = [square.clipped(self.grid.whole) for square in squares]
        side = 2 * margin + 1
        out = np.full((len(order), side, side, self.bands.count), np.nan, np.float32)
        strips = self.strips(windows)
        for n, square, window, strip in zip(order, squares, windows, strips, strict=True):
            out[n][window.within(square)] = self.values(strip)
        return out

    def at(self, rows: Array, cols: Array) -> Strip:
        """The stored values (places, bands) of a few pixels."""
        pixels = [Window.around(rows[[n]], cols[[n]]) for n in range(len(rows))]
        stored = np.empty((len(rows), self.bands.count), self.dtype.newbyteorder("="))
        covered = np.ones(len(rows), bool)
        for n, strip in enumerate(self.strips(pixels)):
            stored[n] = strip.stored[0, 0]
            covered[n] = strip.covered is None or strip.covered[0, 0]
        return Strip(stored, covered)

    def scanned(self, window: Window) -> Window:
        """The window in scan order, where rows are the lines read one after another; and back."""
        return window.transposed if self.column_major else window

    @property
    def all_lines(self) -> Window:
        """The whole cube in scan order."""
        return self.scanned(self.grid.whole)

    @property
    def scan_chunk(self) -> tuple[int, int]:
        return self.chunk[::-1] if self.column_major else self.chunk

    def strip_lines(self, length: int) -> int:
        """How many lines of this length are read at once."""
        affordable = _STRIP_BYTES // (length * self.pixel_bytes)
        chunk_lines, _ = self.scan_chunk
        return max(affordable // chunk_lines, 1) * chunk_lines

    def split(self, window: Window) -> list[Window]:
        """The window as strips in scan order, cut where the file's chunks end."""
        top, bottom, left, right = self.scanned(window)
        step = self.strip_lines(right - left)
        first_cut = (top // step + 1) * step
        cuts = [top, *range(first_cut, bottom, step), bottom]
        return [self.scanned(Window(start, stop, left, right)) for start, stop in pairwise(cuts)]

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
        stop_if_cancelled()
        stored, covered = strip
        for mask in filter(None, (self.mask, self.clouds)):
            kept = mask.keeps(window)
            covered = kept if covered is None else kept & covered
        return Strip(stored.astype(stored.dtype.newbyteorder("="), copy=False), covered)

    def cloud_pixels(self) -> int:
        if self.clouds is None:
            return 0
        return sum(int((~self.clouds.keeps(window)).sum()) for window in self.grid.row_blocks())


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
        floats = array.astype(np.result_type(array, np.float32))
        array = np.ma.filled(floats, np.nan)
    if array.ndim not in (2, 3):
        raise HsiRvmError(f"{name} has shape {array.shape}. Give (rows, cols, bands).")
    array = np.atleast_3d(array)
    if array.dtype == np.bool_:
        array = array.astype(np.uint8)
    if array.dtype == np.float16:
        array = array.astype(np.float32)
    rows, cols, bands = array.shape
    return Cube(
        name,
        "array",
        Grid(rows, cols),
        Bands.plain(bands),
        array.dtype,
        ArrayReader(array),
        column_major=bool(abs(array.strides[0]) < abs(array.strides[1])),
    )
