"""Getting a model and a cube ready for each other: bands, units, and the check of familiarity."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.alignment import Correction
from hsi_rvm.features.familiarity import Judgement, Verdict
from hsi_rvm.features.layers import in_model_order
from hsi_rvm.features.matching import JUDGED_SPECTRA, match_sample
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import PatchSample, sample_patches
from hsi_rvm.model.extractor import MatchedCube
from hsi_rvm.model.model import Model

log = logging.getLogger(__name__)

ALIGNED_FACTOR = 30.0  # a larger difference in brightness is one of units
_GLANCE, _LOOK = 2, 8  # patches along a side: of a large compressed cube at first, and of any other
_SMALL_BYTES = 64 * 2**20
# Of a model that knows only its labels: the novelty of an unfamiliar pixel, and of a lost cube.
_NOVEL, _LOST = 4.0, 25.0

_CAUSES = {
    Verdict.REVERSED: (
        "Its bands seem to be in reverse order. Reverse them, or give both cubes wavelengths"
    ),
    Verdict.UNRECOGNISED: (
        "The likely cause is radiance against reflectance, bands in another order, or wholly "
        "other ground. Convert it, or train with some labels from it"
    ),
}


@dataclass(frozen=True, eq=False)
class Matched:
    model: Model  # the plainer one, if the cube stays unfamiliar
    source: MatchedCube
    judgement: Judgement
    cloud_pixels: int = 0


def _by_novelty(model: Model, match: BandMatch, sample: PatchSample) -> Judgement:
    source, found = MatchedCube(sample.cube, match), []
    for window in sample.windows[:: len(sample.windows) // 5 + 1]:
        lines = model.predict(source, sample.cube.scanned(window), novelty=True)
        found += [prediction.novelty[valid] for valid, prediction in lines]
    novelty = np.concatenate(found)
    if not len(novelty):
        return Judgement(Verdict.FAMILIAR, 0.0)
    share = float(np.mean(novelty > _NOVEL))
    if np.quantile(novelty, 0.25) > _LOST:
        return Judgement(Verdict.UNRECOGNISED, share)
    return Judgement(Verdict.UNFAMILIAR if share > 0.75 else Verdict.FAMILIAR, share)


def _look(
    model: Model, sample: PatchSample, gain: float | None, align: bool, force: bool
) -> Matched:
    aligning = align and model.familiarity is not None
    tolerated = np.inf if force else ALIGNED_FACTOR if aligning else 1.0
    match = match_sample(model.sensor, sample, gain, tolerated, model.familiarity)
    spectra = match.spectra(sample, JUDGED_SPECTRA).astype(np.float64)
    if not len(spectra):
        judgement = Judgement(Verdict.FAMILIAR, 0.0)
    elif model.familiarity:
        judgement = model.familiarity.judge(spectra, model.sensor.position, align)
    else:
        judgement = _by_novelty(model, match, sample)
    # A library's spectra differ so much that another sensor's pass for familiar among them.
    other_sensor = model.sensor.is_table and match.mixing is not None
    plainer = align and (
        other_sensor or judgement.verdict not in (Verdict.FAMILIAR, Verdict.ALIGNED)
    )
    return Matched(
        model.plainer() if plainer else model, MatchedCube(sample.cube, match), judgement
    )


def match_cube(
    model: Model, cube: Cube, gain: float | None = None, align: bool = True, force: bool = False
) -> Matched:
    """A glance settles most cubes. Only a closer look may resample, correct or refuse one."""
    if gain is not None and not 0 < gain < 1e30:
        raise HsiRvmError(f"gain is {gain}. It must be a positive number.")
    layers = in_model_order(model.extractor.layers, cube)
    if cube.unreferenced and not model.sensor.referenced:  # the model learned from raw counts
        cube = replace(cube.unreferenced, mask=cube.mask)
    cube = replace(cube, layers=layers)
    if model.sensor.nodata is not None:
        cube = replace(cube, fills=(model.sensor.nodata,))
    costly = cube.compressed and np.prod(cube.shape) * cube.dtype.itemsize > _SMALL_BYTES
    try:
        matched = _look(
            model, sample_patches(cube, _GLANCE if costly else _LOOK), gain, align, force
        )
        settled = matched.source.match.mixing is None
        if costly and settled and matched.judgement.verdict != Verdict.FAMILIAR:
            matched = _look(model, sample_patches(cube, 2 * _GLANCE), gain, align, force)
    except HsiRvmError:
        settled = False
    if not settled:
        matched = _look(model, sample_patches(cube), gain, align, force)
    match, judgement = matched.source.match, matched.judgement
    if judgement.verdict in _CAUSES and not force:
        raise HsiRvmError(
            f"{cube.name} is unlike anything that the model has seen. "
            f"{_CAUSES[judgement.verdict]}. --force maps it anyway."
        )
    if match.mixing is not None:
        log.warning("%s: its bands differ from the model's, and are resampled.", cube.name)
    if judgement.verdict not in (Verdict.FAMILIAR, Verdict.ALIGNED):
        log.warning(
            "%s is unlike the training scene: expect errors, and add some labels from it.",
            cube.name,
        )
    return replace(
        matched,
        source=MatchedCube(cube, match.corrected(judgement.correction)),
        cloud_pixels=cube.cloud_pixels(),
    )


def describe_correction(correction: Correction | None, level: float) -> str:
    """What the cube was found to have, against the training scene of this mean `level`."""
    if correction is None:
        return "nothing"
    low, high = np.quantile(correction.gain, [0.02, 0.98])
    parts = [f"gain {low:.3g} to {high:.3g}"]
    offset = np.abs(correction.offset / correction.gain).max() / level
    parts += [f"offset up to {offset:.0%}"] if offset >= 0.01 else []
    drift = 0 if correction.drift is None else np.abs(correction.drift).max()
    parts += [f"drift up to {drift:.2f} of a band"] if drift >= 0.02 else []
    return ", ".join(parts)
