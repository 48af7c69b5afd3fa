"""Which of a cube's bands make those that a model was trained on: by wavelength, name or place."""

import logging
import re
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.sensor import Sensor
from hsi_rvm.io.cubes.bands import numbered
from hsi_rvm.io.cubes.spectra_sample import SpectraSample
from hsi_rvm.io.cubes.spectral_data import SpectralData
from hsi_rvm.legend import name_key

_SAME_BAND = 0.1  # of the spacing between bands
_COARSEST = 3  # times the model's spacing, that a cube's bands may lie apart
_FEW_SPECTRA = 100  # among these, a live band can be constant by chance
_JUST_A_NUMBER = re.compile(r"(band|layer)?[ _]*[0-9]*")


class BandChoice(NamedTuple):
    bands: Array
    resampling: Array | None = None


def _spacing(wavelengths: Array) -> float:
    steps = np.diff(np.unique(wavelengths))
    return float(np.median(steps)) if len(steps) else 10.0


def _resampling(centres: Array, fwhm: Array | None, wanted: Array, widths: Array) -> Array:
    """Spectral Python's matrix from one set of bands to another. A row of zeros has no source."""
    from spectral import BandResampler

    logging.getLogger("spectral").setLevel(logging.WARNING)
    own_widths = np.full(len(centres), _spacing(centres)) if fwhm is None else fwhm
    ours = np.argsort(centres)
    theirs = np.argsort(wanted)
    with np.errstate(invalid="ignore"):
        resampler = BandResampler(centres[ours], wanted[theirs], own_widths[ours], widths[theirs])
    matrix = np.zeros((len(wanted), len(centres)))
    matrix[np.ix_(theirs, ours)] = np.nan_to_num(resampler.matrix)
    return matrix


def _not_covered(
    sensor: Sensor, wanted: Array, source: SpectralData, lacking: Array
) -> HsiRvmError:
    numbers = numbered(sensor.used[lacking]).replace(", ", ",")
    return HsiRvmError(
        f"{source.name} ({source.bands.count} bands) has no data for {len(lacking)} of the model's "
        f"{len(wanted)} bands, between {wanted[lacking].min():.0f} and "
        f"{wanted[lacking].max():.0f} nm. Train on this sensor, or train again with "
        f'drop_bands = ["{numbers}"].'
    )


def _by_wavelength(
    sensor: Sensor, wanted: Array, source: SpectralData, centres: Array, usable: Array
) -> BandChoice:
    """Bands without a wavelength, such as an index, have 0, and are paired in their order."""
    known = wanted > 0
    unknown_count = (~known).sum()
    measured = usable[centres[usable] > 0]
    unmeasured = usable[centres[usable] == 0]
    if len(unmeasured) < unknown_count or not len(measured):
        raise HsiRvmError(
            f"{source.name} lacks the model's bands {numbered(sensor.used[~known])}, which have no "
            "wavelength. Add them, or train again with them in drop_bands."
        )
    gaps = np.abs(wanted[:, None] - centres[measured])
    nearest = measured[gaps.argmin(axis=1)]
    nearest[~known] = unmeasured[:unknown_count]
    spacing = _spacing(wanted[known])
    exact = (gaps.min(axis=1) <= _SAME_BAND * spacing) | ~known
    if exact.all():
        return BandChoice(nearest)

    widths = np.full(len(wanted), spacing) if sensor.fwhm is None else sensor.fwhm
    fwhm = None if source.bands.fwhm is None else source.bands.fwhm[measured]
    resampling = _resampling(centres[measured], fwhm, wanted[known], widths[known])
    matrix = np.zeros((len(wanted), source.bands.count))
    matrix[np.ix_(known, measured)] = resampling
    # Of the same sensor, only the missing bands need making up.
    same_sensor = exact.mean() > 0.5
    copied = np.flatnonzero(exact if same_sensor else ~known)
    matrix[copied] = 0
    matrix[copied, nearest[copied]] = 1
    uncovered = np.flatnonzero(matrix.sum(axis=1) < 0.5)
    if len(uncovered):
        raise _not_covered(sensor, wanted, source, uncovered)
    if _spacing(centres[measured]) > _COARSEST * spacing:
        raise _not_covered(sensor, wanted, source, np.flatnonzero(~exact))
    needed = np.flatnonzero(matrix.any(axis=0))
    return BandChoice(needed, matrix[:, needed])


def _by_name(sensor: Sensor, source: SpectralData) -> Array | None:
    """None unless both name their bands, each differently, and with some names in common."""
    wanted = list(map(name_key, sensor.names))
    offered = list(map(name_key, source.bands.names))
    same_count = source.bands.count == sensor.count
    telling = same_count or not all(map(_JUST_A_NUMBER.fullmatch, wanted))
    distinct = len(set(wanted)) == len(wanted) and len(set(offered)) == len(offered)
    if not (telling and distinct and set(wanted) & set(offered)):
        return None
    lacking = [name for name in sensor.names if name_key(name) not in offered]
    if not lacking:
        return np.array([offered.index(key) for key in wanted])
    places = zip(wanted, sensor.used, strict=True)
    if same_count and all(key not in offered or offered[at] == key for key, at in places):
        return None  # some were renamed where they stand
    raise HsiRvmError(
        f"{source.name} has no bands named {', '.join(lacking)[:200]}, which the model uses. "
        "Give it the same bands under the same names."
    )


def _dead_bands(sample: SpectraSample) -> Array:
    """An empty cube has none. A small or uniform one may seem to have constant ones."""
    if not sample.live.any():
        return np.zeros(0, int)
    unusable = dict(sample.unusable)
    is_uniform = len(unusable.get("constant", ())) > sample.source.bands.count / 2
    if sample.live.sum() < _FEW_SPECTRA or is_uniform:
        unusable.pop("constant", None)
    return np.concatenate([np.zeros(0, int), *unusable.values()])


def choose_bands(sensor: Sensor, sample: SpectraSample) -> BandChoice:
    source = sample.source
    dead = _dead_bands(sample)
    usable = np.setdiff1d(np.arange(source.bands.count), dead)
    if sensor.wavelengths is not None and source.wavelengths is not None and len(usable):
        centres = np.nan_to_num(source.wavelengths)
        in_place = source.bands.count == sensor.count and np.isin(sensor.used, usable).all()
        if in_place and np.allclose(centres[sensor.used], sensor.wavelengths, atol=0.01):
            return BandChoice(sensor.used)
        return _by_wavelength(sensor, sensor.wavelengths, source, centres, usable)
    named = _by_name(sensor, source)
    if named is None and source.bands.count != sensor.count:
        raise HsiRvmError(
            f"{source.name} has {source.bands.count} bands, but the model was trained on "
            f"{sensor.count}. Give a cube with the same bands, or wavelengths for both."
        )
    bands = sensor.used if named is None else named
    lacking = np.intersect1d(bands, dead)
    if len(lacking):
        raise HsiRvmError(
            f"{source.name} has no data in bands {numbered(lacking)}, which the model uses. "
            "Train again with them in drop_bands."
        )
    return BandChoice(bands)
