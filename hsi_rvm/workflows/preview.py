"""The false-colour picture and the classes' spectra, from strips that are being read anyway."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import strata
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.spectral_data import SpectralData, Strip
from hsi_rvm.io.cubes.tiling import longest_line, tile
from hsi_rvm.io.grid import Window
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.report.overview import Spectra, Thinning
from hsi_rvm.samples import Samples

# In nanometres. In false colour, plants are red.
FALSE_COLOUR = (850, 650, 550)
TRUE_COLOUR = (640, 550, 470)
_SPECTRA = 5000


def colour_bands(cube: Cube, bands: Array, wanted: tuple[int, int, int] = FALSE_COLOUR) -> Array:
    if cube.wavelengths is not None:
        centres = np.nan_to_num(cube.wavelengths[bands])
        nearest = np.abs(centres - np.array(wanted)[:, None]).argmin(axis=1)
        if len(set(nearest)) == 3:
            return np.asarray(bands[nearest])
    # Where false colours fall in a sensor that spans 400 to 2500 nm, or else well apart.
    shares = (0.24, 0.13, 0.08) if len(bands) > 150 else (0.85, 0.5, 0.25)
    return np.asarray(bands[(np.array(shares) * len(bands)).astype(int)])


def _charted(labelled: Samples) -> Samples:
    return labelled.take(spread_over(strata(labelled), _SPECTRA, np.random.default_rng(0)))


def _stored(source: SpectralData, strip: Strip, needed: Array, kept: Array) -> Array:
    """The bands `kept`, with NaN for a spectrum that lacks any of those `needed`."""
    if not strip.stored.size:
        return strip.stored[..., kept]
    with np.errstate(all="ignore"):  # nodata may overflow
        return np.where(source.valid(strip, needed)[..., None], strip.stored[..., kept], np.nan)


def _spectra(source: SpectralData, bands: Array, samples: Samples, stored: Array) -> Spectra | None:
    found = np.isfinite(stored[:, 0])
    if not found.any():
        return None
    own = source.bands.take(bands)
    values = stored[found] * own.gains + own.offsets
    return Spectra(samples.take(found), values, bands, own.wavelengths)


def table_spectra(table: SpectraTable, bands: Array, labelled: Samples) -> Spectra | None:
    samples = _charted(labelled)
    strip = Strip(table.stored[samples.row])
    return _spectra(table, bands, samples, _stored(table, strip, bands, bands))


class Preview:
    """A reader that passes a cube's strips on, and keeps a little of each."""

    def __init__(self, cube: Cube, bands: Array, labelled: Samples) -> None:
        self._cube = cube
        self._bands = bands
        self._thinning = Thinning.to_fit(cube.grid)
        self._shown = colour_bands(cube, bands)
        self.picture = np.full((*self._thinning.shape, 3), np.nan, np.float32)  # in stored units
        self._samples = _charted(labelled)
        self._spectra = np.full((len(self._samples), len(bands)), np.nan, np.float32)

    @property
    def watched(self) -> Cube:
        """The cube, as it is read through this. Its masks have been applied by then."""
        return replace(self._cube, reader=self, mask=None, clouds=None)

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        windows = list(windows)
        return map(self._kept, self._cube.strips(windows), windows)

    def _kept(self, strip: Strip, window: Window) -> Strip:
        shown, place = self._thinning.of(window)
        self.picture[place] = _stored(self._cube, strip.part(shown), self._bands, self._shown)
        own = window.holds(self._samples.row, self._samples.col)
        labelled = strip.part(window.local(self._samples.row[own], self._samples.col[own]))
        self._spectra[own] = _stored(self._cube, labelled, self._bands, self._bands)
        return strip

    def read_all(self) -> Self:
        cube = self._cube
        blocks = tile(cube, max(cube.grid.shape), longest_line(cube))
        for _ in self.strips(part for block in blocks for part in cube.split(cube.scanned(block))):
            pass
        return self

    def spectra(self) -> Spectra | None:
        return _spectra(self._cube, self._bands, self._samples, self._spectra)
