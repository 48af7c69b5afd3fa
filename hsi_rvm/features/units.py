"""Bringing a cube to the units of a model, or saying that it is in others."""

import logging
from dataclasses import replace

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.band_choice import choose_bands
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.features.sensor import BandMatch, Brightness, Sensor
from hsi_rvm.io.cubes.spectra_sample import SpectraSample

log = logging.getLogger(__name__)

ALIGNED_FACTOR = 30.0  # a larger difference in brightness is one of units


def _plausible(sensor: Sensor, found: Brightness) -> bool:
    """Scenes differ in brightness, but not as far as units do."""
    known = Brightness(*sensor.brightness)
    too_bright = found.median > 4 * known.high
    too_dark = found.high < known.low / 4 or found.median < known.median / 40
    return not (too_bright or too_dark)


def _as_stored(sensor: Sensor, match: BandMatch) -> BandMatch | None:
    """Copies of one product often differ only in whether they kept its scale factor."""
    count = len(match.bands)
    if (sensor.gains == 1).all() and match.gains.all():
        return replace(match, gains=np.ones(count), offsets=match.offsets / match.gains)
    if not (match.gains == 1).all():
        return None
    gains = sensor.gains
    offsets = sensor.offsets
    if match.mixing is not None:  # the bands are not the model's, so all get its usual scale
        gains = np.full(count, np.median(gains))
        offsets = np.full(count, np.median(offsets))
    if match.offsets.any():
        offsets = match.offsets * gains
    return replace(match, gains=gains, offsets=offsets)


def match_sample(
    sensor: Sensor,
    sample: SpectraSample,
    gain: float | None = None,
    tolerated: float = 1.0,
    familiarity: Familiarity | None = None,
) -> BandMatch:
    """The recipe from a sample's stored values to the model's bands and units.

    A cube seems to be in other units unless its brightness is plausible, or within a factor of
    `tolerated` of the model's, or it is dark ground of the training scene, such as a lake.
    """
    source = sample.source
    bands, resampling = choose_bands(sensor, sample)
    match = BandMatch(bands, source.bands.gains[bands], source.bands.offsets[bands], resampling)
    if gain is not None:
        return replace(match, gains=match.gains * gain, offsets=match.offsets * gain)
    brightness = match.brightness(sample)
    if _plausible(sensor, brightness):
        return match
    if familiarity and familiarity.is_familiar(match.judged_spectra(sample)):
        return match
    as_stored = _as_stored(sensor, match)
    if as_stored and _plausible(sensor, as_stored.brightness(sample)):
        log.info(
            "%s: only one of cube and model has a scale factor; using stored values.", source.name
        )
        return as_stored
    ratio = sensor.typical_value / max(brightness.median, 1e-30)
    if 1 / tolerated < ratio < tolerated:
        return match
    raise HsiRvmError(
        f"{source.name} seems to be in other units than the model: its typical value is "
        f"{brightness.median:.3g}, and the model's is {sensor.typical_value:.3g}. The likely cause "
        f"is a missing scale factor, or radiance against reflectance. Classify with --gain "
        f"{10 ** np.round(np.log10(ratio)):g} to rescale it, or --gain 1 if the units are right."
    )
