"""The bands that a model takes, and the recipe that makes them from another cube's."""

from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, Doubles, Integers
from hsi_rvm.features.alignment import Correction
from hsi_rvm.io.cubes.patches import PatchSample
from hsi_rvm.stage import Stage, expect, expect_shape


@dataclass(frozen=True, eq=False)
class Sensor(Stage):
    """The bands that a model takes, and the units that it expects them in."""

    count: int  # of the training cube's bands
    used: Integers  # which of them; the fields below have one entry for each
    wavelengths: Doubles | None  # 0 for a band that has none
    fwhm: Doubles | None
    gains: Doubles
    offsets: Doubles
    brightness: Doubles  # the 1st, 50th and 99th percentile of spectra's mean magnitude
    names: tuple[str, ...] = ()
    nodata: float | None = None  # as the user gave it for the training cube
    referenced: bool = False  # its values may be reflectance from white and dark references
    is_table: bool = False  # it learned from no image

    @classmethod
    def of(cls, sample: PatchSample, used: Array, nodata: float | None) -> "Sensor":
        bands = sample.cube.bands
        centres, fwhm = (
            None if values is None else np.nan_to_num(values[used])
            for values in (bands.wavelengths, bands.fwhm)
        )
        gains, offsets = bands.gains[used], bands.offsets[used]
        brightness = BandMatch(used, gains, offsets).brightness(sample)
        names = tuple(bands.names[band] for band in used) if bands.names else ()
        referenced = sample.cube.dtype.kind == "f"
        given = nodata if nodata is not None and np.isfinite(nodata) else None
        return cls(
            bands.count,
            used,
            centres,
            fwhm,
            gains,
            offsets,
            brightness,
            names,
            given,
            referenced,
            sample.cube.grid.records is not None,
        )

    def check(self) -> None:
        expect_shape(self.used, (None,), "band list")
        expect(0 <= self.used.min() <= self.used.max() < self.count <= limits.BANDS, "band list")
        for values in (self.wavelengths, self.fwhm, self.gains, self.offsets):
            expect_shape(values, self.used.shape, "bands")
        expect_shape(self.brightness, (3,), "brightness")
        expect(len(self.names) in (0, len(self.used)), "band names")

    @property
    def position(self) -> Array:
        """Each band's place in the spectral range, from 0 to 1."""
        known = self.wavelengths is not None and self.wavelengths.all()
        places = self.wavelengths if known and self.wavelengths is not None else self.used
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

    def spectra(self, sample: PatchSample, most: int) -> Array:
        """At most this many of the sample's valid spectra, (spectra, the model's bands)."""
        valid = np.flatnonzero(sample.valid(self.bands))
        drawn = np.random.default_rng(0).permutation(valid)[:most]
        return self.apply(sample.stored.reshape(-1, sample.cube.bands.count)[drawn])

    def brightness(self, sample: PatchSample) -> Array:
        spectra = self.spectra(sample, 8192)
        if not len(spectra):
            return np.full(3, np.nan)
        return np.asarray(np.percentile(np.abs(spectra).mean(axis=1), [1, 50, 99]))

    def corrected(self, correction: Correction | None) -> "BandMatch":
        if correction is None:
            return self
        gain, offset, after = correction.gain, correction.offset, correction.mixing
        if self.mixing is None:
            gains, offsets = self.gains / gain, (self.offsets - offset) / gain
            return replace(self, gains=gains, offsets=offsets, mixing=after)
        mixing, shift = self.mixing / gain[:, None], (self.shift - offset) / gain
        if after is not None:
            mixing, shift = after @ mixing, after @ shift
        return replace(self, mixing=mixing, shift=shift)
