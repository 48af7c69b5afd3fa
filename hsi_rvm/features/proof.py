"""Whether a cube shows an error of the sensor. Where ground could be the cause, it does not."""

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.alignment import align
from hsi_rvm.features.correction import Correction
from hsi_rvm.features.materials import Materials
from hsi_rvm.features.radiometry import Radiometry

# As shares of a scene's mean level:
_NO_OFFSET = 0.01
_DARK_CURRENT = 0.1  # the most offset of any other shape
_BRIGHTEST_COVER = 4


def _best_correction(scene: Radiometry, materials: Materials, position: Array) -> Correction:
    """A darker cube may be darker ground or a lower gain. Ground has the benefit of the doubt."""
    brightness = scene.brightness(materials.spectra, materials.shares)
    as_ground = align(scene, materials, position, 1.0) if 1 / 8 < brightness < 8 else None
    if as_ground and 0.9 < brightness < 1.1:
        return as_ground.correction
    as_gain = align(scene, materials, position, brightness)
    if as_ground and as_ground.cost < as_gain.cost + defaults.PRIORS.gain_cost:
        return as_ground.correction
    return as_gain.correction


def _is_like_a_sensors(correction: Correction, scene: Radiometry, position: Array) -> bool:
    """A cover, such as ash or snow, dims the ground and adds its own spectrum.

    So does haze, but what it adds is small, and fades fast with wavelength.
    """
    log_gains = np.log(correction.gain)
    offset = correction.relative_offset(scene)
    largest = np.abs(offset).max()
    if log_gains.std() > defaults.PROOF.uneven_gain or largest > defaults.PROOF.most_haze:
        return False
    tail = offset[position >= 0.25].mean()
    is_haze = abs(tail) < _NO_OFFSET + defaults.PROOF.haze_tail * largest
    dims_as_much = -np.median(log_gains) * np.sign(tail) > abs(tail) / _BRIGHTEST_COVER
    return is_haze or (largest < _DARK_CURRENT and not dims_as_much)


def proven_correction(
    scene: Radiometry, spectra: Array, position: Array, least_distance: float, is_proven: bool
) -> Correction | None:
    """The correction that several materials need, that none gainsays, and that is no cover's.

    Spectra (n, bands) are in random order, and `position` is each band's place, from 0 to 1.
    Materials within `least_distance` need none. If the need `is_proven`, any improvement will do.
    """
    rules = defaults.PROOF
    needed = 1 if is_proven else rules.improvement
    materials = Materials.of(spectra, scene)
    before = materials.distances(scene)
    at_best = materials.typical(before / materials.chance_distances)
    is_far = at_best >= needed and materials.typical(before) >= least_distance
    if not ((is_far or is_proven) and materials.are_several(scene)):
        return None

    correction = _best_correction(scene, materials, position)
    if not _is_like_a_sensors(correction, scene, position):
        return None
    size = np.abs([np.log(correction.gain), correction.relative_offset(scene)]).max()
    if size < rules.slight:  # unseen ground alone calls for as much
        needed **= 2

    after = materials.distances(scene, correction)
    has_say = np.minimum(before, after) < rules.furthest  # cloud is far off either way
    witnesses = materials.take(has_say)
    if materials.shares[has_say].sum() < rules.least_witnesses or not witnesses.are_several(scene):
        return None
    before = before[has_say]
    after = after[has_say]
    dissents = after > rules.dissent * np.maximum(before, witnesses.typical(after))
    is_agreed = witnesses.shares[dissents].sum() < rules.least_share
    is_needed = witnesses.typical(before / after) >= needed
    return correction if is_agreed and is_needed else None
