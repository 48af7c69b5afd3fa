"""What cubes and tables of spectra share: their bands, and which stored values are data."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.bands import Bands, runs

_USUAL_FILL = (0, -9999, -32768, 65535)
_FEWEST_LEVEL_BANDS = 5  # fewer may all hold one value by chance, as grey does in a colour picture
_HUGE = 1e30  # floats beyond this are some program's fill, such as -3.4e38


class Strip(NamedTuple):
    """Some pixels (rows, cols), or some rows of a table."""

    stored: Array  # (..., bands) in the file's own type and units, in any memory order
    covered: Array | None = None  # (...), where the file has a mask of its own

    def part(self, index: Any) -> "Strip":
        return Strip(self.stored[index], None if self.covered is None else self.covered[index])


class SpectralData:
    """The base of `Cube` and `SpectraTable`."""

    name: str
    format: str
    bands: Bands
    dtype: "np.dtype[Any]"
    files: tuple[Path, ...]
    nodata: float | None
    user_nodata: float | None  # as the user gave it, which a model remembers
    fills: tuple[float, ...]  # more stored values that mean no data

    @property
    def wavelengths(self) -> Array | None:
        """Band centres in nanometres, (bands,), if the file gives them."""
        return self.bands.wavelengths

    @property
    def stem(self) -> str:
        """A short name."""
        return Path(self.name).stem

    def values(self, strip: Strip) -> Array:
        """A strip as float32, with gains applied and NaN for nodata."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled: Array = strip.stored * self.bands.gains + self.bands.offsets
            values = scaled.astype(np.float32)
        missing = self.missing(strip.stored)
        if missing is not None:
            values[missing] = np.nan
        if strip.covered is not None:
            values[~strip.covered] = np.nan
        return values

    def missing(self, stored: Array) -> Array | None:
        """Which stored values are nodata, or None if none can be."""
        found = None
        if stored.dtype.kind == "f":
            found = ~(np.abs(stored) < stored.dtype.type(_HUGE))  # NaN too
        for value in self._nodata_values:
            declared = stored == stored.dtype.type(value)
            found = declared if found is None else found | declared
        return found

    def valid(self, strip: Strip, bands: Array) -> Array:
        """The spectra that have data in every one of these bands."""
        stored, covered = strip
        valid = np.ones(stored.shape[:-1], bool) if covered is None else covered.copy()
        if self._nodata_values or stored.dtype.kind == "f":
            for run in runs(bands):
                valid &= self._complete(stored[..., run])
        return np.asarray(valid & ~_undeclared_fill(stored, bands, valid))

    @property
    def _nodata_values(self) -> list[float]:
        stated = (self.nodata, *self.fills)
        return [value for value in stated if value is not None and _can_hold(self.dtype, value)]

    def _complete(self, stored: Array) -> Array | bool:
        if not stored.size:
            return True
        # Two reductions clear most strips, with no temporary as large as the strip.
        low = float(stored.min())
        high = float(stored.max())
        nodata_in_range = any(low - 1 <= value <= high + 1 for value in self._nodata_values)
        if max(-low, high) < _HUGE and not nodata_in_range:
            return True
        missing = self.missing(stored)
        return True if missing is None else np.asarray(~missing.any(axis=-1))


def is_fill(level: Array, bands: int) -> Array:
    """Whether a spectrum that is this one value in all its bands is undeclared fill."""
    return np.isin(level, _USUAL_FILL) | (bands >= _FEWEST_LEVEL_BANDS)


def _undeclared_fill(stored: Array, bands: Array, among: Array) -> Array:
    """A few bands clear most spectra, so that all are seldom compared."""
    first = stored[..., bands[0]]
    suspects: Array = among & is_fill(first, len(bands))
    step = max(len(bands) // 4, 1)
    for band in bands[::-step]:
        suspects &= stored[..., band] == first
    if suspects.any():
        level = stored == first[..., None]
        for run in runs(bands):
            suspects &= level[..., run].all(axis=-1)
    return suspects


def _can_hold(dtype: "np.dtype[Any]", value: float) -> bool:
    if dtype.kind == "f":
        return abs(value) < _HUGE
    return float(value).is_integer() and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
