"""The bands that a model takes, and the recipe that makes them from another cube's."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, Doubles, Integers
from hsi_rvm.features.correction import Correction
from hsi_rvm.io.cubes.spectra_sample import SpectraSample
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.stage import Stage, expect, expect_shape

_JUDGED_SPECTRA = 1500
_MEASURED_SPECTRA = 8192


class Brightness(NamedTuple):
    """The 1st, 50th and 99th percentile of spectra's mean magnitude."""

    low: float
    median: float
    high: float


@dataclass(frozen=True, eq=False)
class Sensor(Stage):
    """The bands that a model takes, and the units that it expects them in."""

    count: int  # of the training cube's bands
    used: Integers  # which of them; the fields below have one entry for each
    wavelengths: Doubles | None  # 0 for a band that has none
    fwhm: Doubles | None
    gains: Doubles
    offsets: Doubles
    brightness: Doubles  # as a `Brightness`
    names: tuple[str, ...] = ()
    nodata: float | None = None  # as the user gave it for the training cube
    referenced: bool = False  # its values may be reflectance from white and dark references
    is_table: bool = False  # it learned from no image

    @classmethod
    def of(cls, sample: SpectraSample, used: Array) -> "Sensor":
        source = sample.source
        nodata = source.user_nodata
        bands = source.bands.take(used)
        brightness = BandMatch(used, bands.gains, bands.offsets).brightness(sample)
        return cls(
            count=source.bands.count,
            used=used,
            wavelengths=None if bands.wavelengths is None else np.nan_to_num(bands.wavelengths),
            fwhm=None if bands.fwhm is None else np.nan_to_num(bands.fwhm),
            gains=bands.gains,
            offsets=bands.offsets,
            brightness=np.array(brightness),
            names=bands.names,
            nodata=nodata if nodata is not None and np.isfinite(nodata) else None,
            referenced=source.dtype.kind == "f",
            is_table=isinstance(source, SpectraTable),
        )

    def check(self) -> None:
        expect_shape(self.used, (None,), "band list")
        expect(0 <= self.used.min() <= self.used.max() < self.count <= limits.BANDS, "band list")
        for values in (self.wavelengths, self.fwhm, self.gains, self.offsets):
            expect_shape(values, self.used.shape, "bands")
        expect_shape(self.brightness, (3,), "brightness")
        expect(len(self.names) in (0, len(self.used)), "band names")

    @property
    def typical_value(self) -> float:
        return Brightness(*self.brightness).median

    @property
    def position(self) -> Array:
        """Each band's place in the spectral range, from 0 to 1."""
        places = self.used
        if self.wavelengths is not None and self.wavelengths.all():
            places = self.wavelengths
        return np.asarray((places - places.min()) / (np.ptp(places) or 1))


@dataclass(frozen=True, eq=False)
class BandMatch:
    """The model's bands are mixing @ (stored[bands] * gains + offsets) + shift."""

    bands: Array
    gains: Array
    offsets: Array
    mixing: Array | None = None
    shift: Array | float = 0.0  # only with `mixing`

    def apply(self, stored: Array) -> Array:
        """Spectra (..., the cube's bands) to (..., the model's bands)."""
        values: Array = stored[..., self.bands].astype(np.float32)
        values *= self.gains.astype(np.float32)
        values += self.offsets.astype(np.float32)
        if self.mixing is None:
            return values
        return np.asarray(values @ self.mixing.T.astype(np.float32) + np.float32(self.shift))

    def judged_spectra(self, sample: SpectraSample) -> Array:
        """Those by which a cube's familiarity is judged, (spectra, the model's bands)."""
        return self._drawn(sample, _JUDGED_SPECTRA).astype(np.float64)

    def brightness(self, sample: SpectraSample) -> Brightness:
        spectra = self._drawn(sample, _MEASURED_SPECTRA)
        if not len(spectra):
            return Brightness(np.nan, np.nan, np.nan)
        magnitudes = np.abs(spectra).mean(axis=1)
        return Brightness(*np.percentile(magnitudes, [1, 50, 99]))

    def crosses_sensors(self, from_library: bool) -> bool:
        """Whether a library meets the spectra of another sensor, so that a plain model must serve.

        A library's spectra differ so much that another sensor's pass for familiar among them.
        """
        return from_library and self.mixing is not None

    def corrected(self, correction: Correction | None) -> "BandMatch":
        if correction is None:
            return self
        unmixing = correction.mixing
        if self.mixing is None:
            gains = self.gains / correction.gain
            offsets = (self.offsets - correction.offset) / correction.gain
            return replace(self, gains=gains, offsets=offsets, mixing=unmixing)
        mixing = self.mixing / correction.gain[:, None]
        shift = (self.shift - correction.offset) / correction.gain
        if unmixing is not None:
            mixing = unmixing @ mixing
            shift = unmixing @ shift
        return replace(self, mixing=mixing, shift=shift)

    def _drawn(self, sample: SpectraSample, most: int) -> Array:
        valid = np.flatnonzero(sample.valid(self.bands))
        drawn = np.random.default_rng(0).permutation(valid)[:most]
        spectra = sample.stored.reshape(-1, sample.source.bands.count)
        return self.apply(spectra[drawn])
