"""Which bands of the first scene a model is trained on."""

import logging
from collections.abc import Sequence

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import numbered
from hsi_rvm.io.cubes.spectra_sample import SpectraSample
from hsi_rvm.io.cubes.spectral_data import SpectralData
from hsi_rvm.io.tables.table import SpectraTable

log = logging.getLogger(__name__)


def _asked_to_drop(source: SpectralData, config: Config) -> Array:
    numbers = np.arange(1, source.bands.count + 1)
    unwanted = np.zeros(len(numbers), bool)
    for first, last in config.drop_bands:
        if last > len(numbers):
            raise HsiRvmError(
                f"drop_bands names band {last}, but {source.name} has {len(numbers)}."
            )
        unwanted |= (numbers >= first) & (numbers <= last)
    for low, high in config.drop_wavelengths:
        if source.wavelengths is None:
            raise HsiRvmError(f"{source.name} has no wavelengths. Give them, or use drop_bands.")
        unit = 1000 if high < 100 else 1
        unwanted |= (source.wavelengths >= low * unit) & (source.wavelengths <= high * unit)
    return np.flatnonzero(unwanted)


def _same_bands(one: SpectralData, other: SpectralData) -> bool:
    if one.bands.count != other.bands.count:
        return False
    if one.wavelengths is None or other.wavelengths is None:
        return True
    return bool(np.allclose(one.wavelengths, other.wavelengths, atol=0.5, equal_nan=True))


def _uncovered(first: SpectralData, library: SpectraSample) -> Array:
    """The first scene's bands that lie in the library's gaps, or beyond its range."""
    if first.wavelengths is None or library.source.wavelengths is None:
        return np.zeros(0, int)
    offered = library.source.wavelengths[library.usable()]
    steps = np.diff(np.sort(offered), prepend=np.nanmin(offered))
    gaps = np.nanmin(np.abs(first.wavelengths[:, None] - offered), axis=1, initial=np.inf)
    return np.flatnonzero(gaps > 0.6 * np.nanquantile(steps, 0.9))


def select_bands(samples: Sequence[SpectraSample], config: Config) -> tuple[Array, dict[str, str]]:
    """The first scene's bands, less those that are bad in any scene that shares them.

    The numbers of the dropped bands come second, by reason.
    """
    first = samples[0].source
    reasons = {"asked for": _asked_to_drop(first, config)}
    for sample in samples:
        source = sample.source
        if not sample.live.any():
            raise HsiRvmError(f"{source.name} has no pixel with data. Check nodata and mask.")
        if _same_bands(first, source):
            for reason, bands in sample.unusable.items():
                reasons[reason] = np.union1d(reasons.get(reason, bands), bands)
        elif isinstance(source, SpectraTable):
            reasons[f"not in {source.stem}"] = _uncovered(first, sample)
    used = np.setdiff1d(np.arange(first.bands.count), np.concatenate(list(reasons.values())))
    dropped = {reason: numbered(bands) for reason, bands in reasons.items() if len(bands)}
    summary = "; ".join(f"{bands} ({reason})" for reason, bands in dropped.items())
    if not len(used) or not samples[0].valid(used).any():
        raise HsiRvmError(
            f"{first.name} has no pixel with data in all its usable bands. Dropped: "
            f"{summary or 'none'}. Check its nodata value, or drop the patchy bands."
        )
    if dropped:
        log.warning("Dropped bands: %s.", summary)
    remedy = "Bin them, or set drop_bands."
    limits.check(len(used), limits.TRAINING_BANDS, "Bands to train on", remedy)
    return used, dropped
