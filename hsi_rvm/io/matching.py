"""Matching a cube's bands and units to those that a model was trained on."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.bands import numbered
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.survey import QUICK, Survey, survey

log = logging.getLogger(__name__)
_SAME_BAND = 0.1  # of the spacing between bands


@dataclass(frozen=True, eq=False)
class Sensor:
    """The bands that a model takes, and the units that it expects them in."""

    count: int  # of the training cube's bands
    used: Array  # which of them; the arrays below have one entry for each
    wavelengths: Array | None
    fwhm: Array | None
    gains: Array
    offsets: Array
    brightness: Array  # the 1st, 50th and 99th percentile of spectra's mean magnitude

    @classmethod
    def of(cls, sample: Survey, used: Array) -> "Sensor":
        bands = sample.cube.bands
        centres, fwhm = (None if a is None else a[used] for a in (bands.wavelengths, bands.fwhm))
        gains, offsets = bands.gains[used], bands.offsets[used]
        brightness = BandMatch(used, gains, offsets).brightness(sample)
        return cls(bands.count, used, centres, fwhm, gains, offsets, brightness)


@dataclass(frozen=True, eq=False)
class BandMatch:
    """The model's bands are resampling @ (stored[bands] * gains + offsets)."""

    bands: Array
    gains: Array
    offsets: Array
    resampling: Array | None = None

    def apply(self, stored: Array) -> Array:
        """Spectra (..., the cube's bands) to (..., the model's bands)."""
        values: Array = stored[..., self.bands].astype(np.float32)
        values *= self.gains.astype(np.float32)
        values += self.offsets.astype(np.float32)
        return values if self.resampling is None else values @ self.resampling.T.astype(np.float32)

    def brightness(self, sample: Survey) -> Array:
        spectra = self.apply(sample.stored[sample.valid(self.bands)])
        if not len(spectra):
            return np.full(3, np.nan)
        return np.asarray(np.percentile(np.abs(spectra).mean(axis=1), [1, 50, 99]))


def _spacing(wavelengths: Array) -> float:
    return float(np.median(np.diff(np.sort(wavelengths)))) if len(wavelengths) > 1 else 10.0


def _resampling(centres: Array, fwhm: Array | None, wanted: Array, widths: Array) -> Array:
    """Spectral Python's matrix from one set of bands to another. A row of zeros has no source."""
    from spectral import BandResampler

    logging.getLogger("spectral").setLevel(logging.WARNING)
    order, rank = np.argsort(centres), np.argsort(wanted)
    own = np.full(len(centres), _spacing(centres)) if fwhm is None else fwhm
    matrix = np.zeros((len(wanted), len(centres)))
    with np.errstate(invalid="ignore"):
        resampler = BandResampler(centres[order], wanted[rank], own[order], widths[rank])
    matrix[np.ix_(rank, order)] = np.nan_to_num(resampler.matrix)
    return matrix


def _by_wavelength(
    sensor: Sensor, wanted: Array, cube: Cube, centres: Array, usable: Array
) -> tuple[Array, Array | None]:
    gaps = np.abs(wanted[:, None] - centres[usable])
    nearest = gaps.argmin(axis=1)
    exact = gaps.min(axis=1) <= _SAME_BAND * _spacing(wanted)
    if exact.all():
        return usable[nearest], None
    widths = np.full(len(wanted), _spacing(wanted)) if sensor.fwhm is None else sensor.fwhm
    fwhm = None if cube.bands.fwhm is None else cube.bands.fwhm[usable]
    matrix = _resampling(centres[usable], fwhm, wanted, widths)
    if exact.mean() > 0.5:  # the same sensor: only its missing bands need making up
        matrix[exact] = np.eye(len(usable))[nearest[exact]]
    uncovered = np.flatnonzero(matrix.sum(axis=1) < 0.5)
    if len(uncovered) or _spacing(centres[usable]) > 3 * _spacing(wanted):
        lacking = uncovered if len(uncovered) else np.flatnonzero(~exact)
        raise HsiRvmError(
            f"{cube.name} ({cube.bands.count} bands) has no data for {len(lacking)} of the model's "
            f"{len(wanted)} bands, between {wanted[lacking].min():.0f} and "
            f"{wanted[lacking].max():.0f} nm. Train on this sensor, or train again with "
            f'drop_bands = ["{numbered(sensor.used[lacking]).replace(", ", ",")}"].'
        )
    needed = matrix.any(axis=0)
    return usable[needed], matrix[:, needed]


def _choose_bands(sensor: Sensor, sample: Survey) -> tuple[Array, Array | None]:
    cube, centres = sample.cube, sample.cube.wavelengths
    unusable = sample.unusable()
    # In a small or uniform cube, a live band can be constant by chance.
    if sample.live.sum() < 100 or len(unusable.get("constant", ())) > cube.bands.count / 2:
        unusable.pop("constant", None)
    dead = np.concatenate([np.zeros(0, int), *unusable.values()])
    usable = np.setdiff1d(np.arange(cube.bands.count), dead)
    if sensor.wavelengths is not None and centres is not None and len(usable):
        in_place = cube.bands.count == sensor.count and np.isin(sensor.used, usable).all()
        if in_place and np.allclose(centres[sensor.used], sensor.wavelengths, atol=0.01):
            return sensor.used, None
        return _by_wavelength(sensor, sensor.wavelengths, cube, centres, usable)
    if cube.bands.count != sensor.count:
        raise HsiRvmError(
            f"{cube.name} has {cube.bands.count} bands, but the model was trained on "
            f"{sensor.count}. Give a cube with the same bands, or wavelengths for both."
        )
    if len(lacking := np.intersect1d(sensor.used, dead)):
        raise HsiRvmError(
            f"{cube.name} has no data in bands {numbered(lacking)}, which the model uses. "
            "Train again with them in drop_bands."
        )
    return sensor.used, None


def _plausible(sensor: Sensor, brightness: Array) -> bool:
    """Scenes differ in brightness, but not as far as units do."""
    (dark, middle, bright), (_, found, brightest) = sensor.brightness, brightness
    return not (found > 4 * bright or brightest < dark / 4 or found < middle / 40)


def match_sample(sensor: Sensor, sample: Survey, gain: float | None = None) -> BandMatch:
    cube = sample.cube
    bands, resampling = _choose_bands(sensor, sample)
    match = BandMatch(bands, cube.bands.gains[bands], cube.bands.offsets[bands], resampling)
    if gain is not None:
        return replace(match, gains=match.gains * gain, offsets=match.offsets * gain)
    brightness = match.brightness(sample)
    if _plausible(sensor, brightness):
        return match
    # Copies of one product often differ only in whether they kept its scale factor.
    if (match.gains == 1).all() or (sensor.gains == 1).all():
        gains, offsets = (
            np.resize(a if resampling is None else np.median(a), len(bands))
            for a in (sensor.gains, sensor.offsets)
        )
        as_stored = BandMatch(bands, gains, offsets, resampling)
        if _plausible(sensor, as_stored.brightness(sample)):
            log.info(
                "%s: only one of cube and model has a scale factor; using stored values.", cube.name
            )
            return as_stored
    ratio = sensor.brightness[1] / max(brightness[1], 1e-30)
    raise HsiRvmError(
        f"{cube.name} seems to be in other units than the model: its typical value is "
        f"{brightness[1]:.3g}, and the model's is {sensor.brightness[1]:.3g}. The likely cause is "
        f"a missing scale factor, or radiance against reflectance. Classify with --gain "
        f"{10 ** np.round(np.log10(ratio)):g} to rescale it, or --gain 1 if the units are right."
    )


def match_cube(sensor: Sensor, cube: Cube, gain: float | None = None) -> BandMatch:
    """A glance settles most cubes. Only a thorough look may resample or refuse one."""
    try:
        match = match_sample(sensor, survey(cube, QUICK), gain)
        if match.resampling is None:
            return match
    except HsiRvmError:
        pass
    match = match_sample(sensor, survey(cube), gain)
    if match.resampling is not None:
        log.warning("%s: its bands differ from the model's, and are resampled.", cube.name)
    return match
