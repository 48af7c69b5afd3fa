"""A sample of a cube or a table, from which its dead bands and its statistics are learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.spectral_data import SpectralData, Strip, is_fill

MOST_SAMPLE_BYTES = 64 * 2**20
_PATCHY = 0.2  # a band that lacks data in more of the live spectra than this is dropped


@dataclass(frozen=True, eq=False)
class SpectraSample:
    source: SpectralData
    stored: Array  # (..., bands)
    live: Array  # the spectra with data in some band

    def valid(self, bands: Array) -> Array:
        return self.source.valid(Strip(self.stored, self.live), bands)

    @cached_property
    def unusable(self) -> dict[str, Array]:
        """The bands to leave out, by reason."""
        spectra = self.stored[self.live]
        missing = self.source.missing(spectra)
        lacking = np.zeros(spectra.shape, bool) if missing is None else missing
        flagged = ~self.source.bands.good
        dead = _dead_bands(lacking) & ~flagged
        constant = _constant_bands(spectra, lacking) & ~dead & ~flagged
        found = {"flagged bad": flagged, "no data": dead, "constant": constant}
        return {reason: np.flatnonzero(bands) for reason, bands in found.items() if bands.any()}

    def usable(self) -> Array:
        dropped = np.concatenate([[], *self.unusable.values()])
        return np.setdiff1d(np.arange(self.source.bands.count), dropped)


def _dead_bands(lacking: Array) -> Array:
    """`lacking` is (spectra, bands)."""
    share: Array = lacking.sum(axis=0) / max(len(lacking), 1)
    empty: Array = share == 1
    # If most bands are patchy, the gaps are the pixels' fault and not the bands'.
    if empty.all() or np.median(share[~empty]) > _PATCHY:
        return empty
    return share > _PATCHY


def _constant_bands(spectra: Array, lacking: Array) -> Array:
    if not len(spectra):
        return np.ones(spectra.shape[1], bool)
    first_with_data = lacking.argmin(axis=0)
    first_values = spectra[first_with_data, np.arange(spectra.shape[1])]
    return np.asarray(((spectra == first_values) | lacking).all(axis=0))


def live_spectra(source: SpectralData, strip: Strip) -> Array:
    """Where a spectrum has data and is not fill, which is one value in all bands with data."""
    stored, covered = strip
    lacking = np.broadcast_to(~source.bands.good, stored.shape)
    missing = source.missing(stored)
    if missing is not None:
        lacking = lacking | missing
    first = np.take_along_axis(stored, lacking.argmin(axis=-1)[..., None], axis=-1)
    level = ((stored == first) | lacking).all(axis=-1)
    empty = lacking.all(axis=-1)
    live: Array = ~(empty | (level & is_fill(first[..., 0], source.bands.count)))
    return live if covered is None else live & covered
