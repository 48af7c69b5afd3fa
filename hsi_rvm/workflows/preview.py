"""The false-colour picture and the classes' spectra, from strips that are being read anyway."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import strata
from hsi_rvm.io.cubes.cube import Cube, Strip
from hsi_rvm.io.cubes.tiling import longest_line, tile
from hsi_rvm.io.grid import Window
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.report.overview import Spectra, Thinning
from hsi_rvm.samples import Samples

FALSE_COLOUR, TRUE_COLOUR = (850, 650, 550), (640, 550, 470)  # nm; in the first, plants are red
_SPECTRA = 5000


def colour_bands(cube: Cube, bands: Array, wanted: tuple[int, int, int] = FALSE_COLOUR) -> Array:
    if cube.wavelengths is not None:
        gaps = np.abs(np.nan_to_num(cube.wavelengths[bands]) - np.array(wanted)[:, None])
        if len(set(gaps.argmin(axis=1))) == 3:
            return np.asarray(bands[gaps.argmin(axis=1)])
    # Where false colours fall in a sensor that spans 400 to 2500 nm, or else well apart.
    shares = (0.24, 0.13, 0.08) if len(bands) > 150 else (0.85, 0.5, 0.25)
    return np.asarray(bands[(np.array(shares) * len(bands)).astype(int)])


class Preview:
    """A reader that passes a cube's strips on, and keeps a little of each."""

    def __init__(self, cube: Cube, bands: Array, labelled: Samples) -> None:
        self._cube, self._bands, self._thinning = cube, bands, Thinning.to_fit(cube.grid)
        self._shown = colour_bands(cube, bands)
        self.picture = np.full((*self._thinning.shape, 3), np.nan, np.float32)  # in stored units
        self._samples = labelled.take(
            spread_over(strata(labelled), _SPECTRA, np.random.default_rng(0))
        )
        self._spectra = np.full((len(self._samples), len(bands)), np.nan, np.float32)

    @property
    def watched(self) -> Cube:
        return replace(self._cube, reader=self, mask=None, clouds=None)

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        windows = list(windows)
        return map(self._kept, self._cube.strips(windows), windows)

    def _kept(self, strip: Strip, window: Window) -> Strip:
        shown, place = self._thinning.of(window)
        self.picture[place] = self._values(strip, shown, self._shown)
        own = np.flatnonzero(window.holds(self._samples.row, self._samples.col))
        if len(own):
            at = (
                self._samples.row[own, None] - window.top,
                self._samples.col[own, None] - window.left,
            )
            self._spectra[own] = self._values(strip, at, self._bands)[:, 0]
        return strip

    def _values(self, strip: Strip, index: tuple[Array | slice, ...], bands: Array) -> Array:
        part = Strip(strip.stored[index], None if strip.covered is None else strip.covered[index])
        if not part.stored.size:
            return part.stored[..., bands]
        with np.errstate(all="ignore"):  # nodata may overflow
            return np.where(
                self._cube.valid(part, self._bands)[..., None], part.stored[..., bands], np.nan
            )

    def read_all(self) -> Self:
        cube = self._cube
        blocks = tile(cube, max(cube.grid.shape), longest_line(cube))
        for _ in self.strips(part for block in blocks for part in cube.split(cube.scanned(block))):
            pass
        return self

    def spectra(self) -> Spectra | None:
        bands, found = self._cube.bands.take(self._bands), np.isfinite(self._spectra[:, 0])
        values = self._spectra[found] * bands.gains + bands.offsets
        return (
            Spectra(self._samples.take(found), values, self._bands, bands.wavelengths)
            if found.any()
            else None
        )
