"""A library or a table: spectra that lie in no image, each with its own fields."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm import limits
from hsi_rvm.arrays import Array, divided_up
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands
from hsi_rvm.io.cubes.patches import THOROUGH, sample_evenly
from hsi_rvm.io.cubes.spectra_sample import SpectraSample, live_spectra
from hsi_rvm.io.cubes.spectral_data import SpectralData, Strip
from hsi_rvm.io.fields import Fields
from hsi_rvm.io.grid import Window
from hsi_rvm.io.qgis.reading import Style

# Row numbers are folded into lines of this length to be sampled, as a cube's pixels are.
_FOLD = 256


@dataclass(frozen=True, eq=False, repr=False)
class SpectraTable(SpectralData):
    """Spectra of shape (spectra, bands), held in memory."""

    name: str
    format: str
    stored: Array  # float32, before the bands' gains
    bands: Bands
    fields: Fields = field(default_factory=dict)
    styles: tuple[Style, ...] = ()
    files: tuple[Path, ...] = ()
    nodata: float | None = None
    user_nodata: float | None = None
    fills: tuple[float, ...] = ()
    dtype: "np.dtype[Any]" = field(default=np.dtype(np.float32), init=False)

    @classmethod
    def of(cls, spectra: ArrayLike, name: str = "the array") -> "SpectraTable":
        """With no fields, and bands of which nothing is known."""
        given = np.asanyarray(spectra)
        if not given.size or given.dtype.kind not in "uif":
            raise HsiRvmError(f"{name} holds no spectra. Give a row of numbers for each.")
        count, bands = given.shape
        limits.check(count, limits.SPECTRA, f"{name}, spectra", "Split the table.")
        limits.check(bands, limits.BANDS, f"{name}, bands", "Give a row for each spectrum.")
        with np.errstate(over="ignore"):
            stored = np.ma.filled(given.astype(np.float32, order="C"), np.nan)
        return cls(name, "table", stored, Bands.plain(bands))

    def __len__(self) -> int:
        return len(self.stored)

    def __repr__(self) -> str:
        return (
            f"<SpectraTable {Path(self.name).name}: {len(self)} spectra, {self.bands.count} bands>"
        )

    @property
    def shape(self) -> tuple[int, int]:
        """(spectra, bands)"""
        return len(self), self.bands.count

    def read(self) -> Array:
        """Values (spectra, bands) as float32, with gains applied and NaN for nodata."""
        return self.values(Strip(self.stored))

    def sample(self, per_side: int = THOROUGH) -> SpectraSample:
        """All spectra, or evenly spread runs of a large table: as many as a cube's sample has."""
        folded = Window(0, divided_up(len(self), _FOLD), 0, min(len(self), _FOLD))
        numbers = np.arange(folded.size).reshape(folded.shape)

        def read(parts: list[Window]) -> SpectraSample:
            rows = np.concatenate([numbers[part.slices].ravel() for part in parts])
            stored = self.stored[rows[rows < len(self)]]
            return SpectraSample(self, stored, live_spectra(self, Strip(stored)))

        return sample_evenly(self, folded, per_side, read)

    @property
    def digest(self) -> str:
        """The same for any table of the same values in the same bands."""
        digest = hashlib.sha256(np.ascontiguousarray(self.read()).data)
        bands = self.bands
        described = [bands.good, bands.wavelengths, bands.fwhm, bands.names]
        digest.update(repr([np.asarray(each).tolist() for each in described]).encode())
        return digest.hexdigest()
