"""Getting a model and a cube ready for each other: bands, units, and the check of familiarity."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.correction import describe_correction
from hsi_rvm.features.familiarity import Familiarity, Judgement, Likeness
from hsi_rvm.features.layer_check import check_layers
from hsi_rvm.features.layers import in_model_order, require_no_layers
from hsi_rvm.features.sensor import BandMatch, Sensor
from hsi_rvm.features.units import ALIGNED_FACTOR, match_sample
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import PatchSample, sample_patches
from hsi_rvm.io.cubes.spectra_sample import SpectraSample
from hsi_rvm.io.sources import OpenFiles
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.model.matched import AS_TRAINED, Finding, MatchedModel
from hsi_rvm.model.predictor import Predictor
from hsi_rvm.model.scenes import ImageScene, TableScene

log = logging.getLogger(__name__)

# Patches along a side: of a large compressed cube at first, and of any other.
_GLANCE = 2
_LOOK = 8
_SMALL_BYTES = 64 * 2**20
_NOISY_SPECTRA = 128
# A model of format 1 knows only its labels, so these are part of that format:
# the remoteness of an unfamiliar pixel,
_REMOTE = 4.0
_LOST = 25.0  # and of a cube that is past recognising

_CAUSES = {
    Likeness.REVERSED: (
        "Its bands seem to be in reverse order. Reverse them, or give both cubes wavelengths"
    ),
    Likeness.UNRECOGNISED: (
        "The likely cause is radiance against reflectance, bands in another order, or wholly "
        "other ground. Convert it, or train with some labels from it"
    ),
}


class Look(NamedTuple):
    """What one sample of a cube shows."""

    match: BandMatch  # before any correction
    judgement: Judgement
    spectra: Array = np.zeros((0, 0))  # a few of its own, uncorrected, if it is noisier


class MatchedTable(NamedTuple):
    predictor: Predictor
    scene: TableScene
    finding: Finding


def _by_remoteness(remoteness: Array) -> Judgement:
    if not len(remoteness):
        return Judgement(Likeness.FAMILIAR)
    share = float(np.mean(remoteness > _REMOTE))
    if np.quantile(remoteness, 0.25) > _LOST:
        return Judgement(Likeness.UNRECOGNISED)
    return Judgement(Likeness.UNFAMILIAR if share > 0.75 else Likeness.FAMILIAR)


@dataclass(frozen=True, eq=False)
class Matcher:
    """The parts of a model that meet a cube, and what the user allows."""

    sensor: Sensor
    familiarity: Familiarity | None
    predictor: Predictor
    fallback: Predictor | None
    gain: float | None
    align: bool
    force: bool

    def __post_init__(self) -> None:
        if self.gain is not None and not 0 < self.gain < 1e30:
            raise HsiRvmError(f"gain is {self.gain}. It must be a positive number.")

    def to_cube(self, cube: Cube, look: Look | None = None) -> MatchedModel:
        """`look` is what an earlier look at this cube found."""
        cube = self._as_needed(cube)
        check_layers(self.predictor.extractor.layers, cube, self.force)
        predictor, match, finding = self._decided(look or self._look_at(cube), cube.name)
        return MatchedModel(predictor, ImageScene(cube, match), finding, OpenFiles(cube.files))

    def look_at(self, cube: Cube) -> Look:
        return self._look_at(self._as_needed(cube))

    def judged_spectra(self, cube: Cube, look: Look) -> Array:
        """A sample (spectra, the model's bands), before any correction."""
        return look.match.judged_spectra(sample_patches(self._as_needed(cube), _LOOK))

    def _as_needed(self, cube: Cube) -> Cube:
        """With the model's order of layers, its nodata, and raw counts if it learned from them."""
        layers = in_model_order(self.predictor.extractor.layers, cube.layers, cube.name)
        if cube.unreferenced and not self.sensor.referenced:
            cube = replace(cube.unreferenced, mask=cube.mask)
        return replace(cube, layers=layers, fills=self._fills)

    def _look_at(self, cube: Cube) -> Look:
        costly = cube.compressed and cube.grid.whole.size * cube.pixel_bytes > _SMALL_BYTES
        sample = partial(sample_patches, cube)
        with single_threaded_blas():
            return self._glance(sample, costly) or self._look(sample())

    def to_table(self, table: SpectraTable) -> MatchedTable:
        require_no_layers(self.predictor.extractor.layers, table.name)
        table = replace(table, fills=self._fills)
        with single_threaded_blas():
            look = self._glance(table.sample) or self._look(table.sample())
        predictor, match, finding = self._decided(look, table.name)
        return MatchedTable(predictor, TableScene(table, match), finding)

    @property
    def _fills(self) -> tuple[float, ...]:
        return () if self.sensor.nodata is None else (self.sensor.nodata,)

    def _glance(self, sample: Callable[[int], SpectraSample], costly: bool = False) -> Look | None:
        """A small sample settles most cubes. Only a thorough one may resample or refuse one."""
        try:
            look = self._look(sample(_GLANCE if costly else _LOOK))
            if look.match.mixing is not None:
                return None
            if costly and look.judgement.likeness != Likeness.FAMILIAR:
                return self._look(sample(2 * _GLANCE))
        except HsiRvmError:
            return None
        return look

    def _look(self, sample: SpectraSample) -> Look:
        match = match_sample(self.sensor, sample, self.gain, self._tolerated, self.familiarity)
        spectra = match.judged_spectra(sample)
        if not len(spectra):
            return Look(match, AS_TRAINED.judgement)
        if self.familiarity is None:
            return Look(match, _by_remoteness(self._remoteness(sample, match)))
        judgement = self.familiarity.judge(spectra, self.sensor.position, self.align)
        kept = _NOISY_SPECTRA if judgement.noise > 1 else 0
        return Look(match, judgement, spectra[:kept].astype(np.float32))

    @property
    def _tolerated(self) -> float:
        """The factor by which a cube's brightness may be off."""
        if self.force:
            return np.inf
        return ALIGNED_FACTOR if self.align and self.familiarity else 1.0

    def _remoteness(self, sample: SpectraSample, match: BandMatch) -> Array:
        """Of a table's sample, or of a few patches of a cube."""
        if not isinstance(sample, PatchSample):
            valid = sample.valid(match.bands)
            planes = self.predictor.alone(sample.stored, valid, match)
            return np.asarray(planes["remoteness"][0, valid])
        cube = sample.source
        found = []
        for window in sample.windows[:: len(sample.windows) // 5 + 1]:
            lines = self.predictor.lines(cube, match, cube.scanned(window), ["remoteness"])
            found += [planes["remoteness"][0, valid] for valid, planes in lines]
        return np.concatenate(found)

    def _decided(self, look: Look, name: str) -> tuple[Predictor, BandMatch, Finding]:
        match, judgement, spectra = look
        if judgement.likeness in _CAUSES and not self.force:
            raise HsiRvmError(
                f"{name} is unlike anything that the model has seen. "
                f"{_CAUSES[judgement.likeness]}. --force maps it anyway."
            )
        if match.mixing is not None:
            log.warning("%s: its bands differ from the model's, and are resampled.", name)
        if not judgement.likeness.is_good:
            log.warning(
                "%s is unlike the training scene: expect errors, and add some labels from it.", name
            )
        finding = Finding(judgement)
        if self.familiarity:
            corrected = describe_correction(judgement.correction, self.familiarity.scene)
            finding = replace(finding, corrected=corrected)
        predictor = self.predictor
        needs_plain = match.crosses_sensors(self.sensor.is_table) or judgement.other_sensor
        if needs_plain and self.align and self.fallback:
            predictor = self.fallback
            finding = replace(finding, fallback=True)
        if judgement.noise > 1:
            if judgement.correction and len(spectra):
                spectra = judgement.correction.apply(spectra)
            predictor = predictor.for_noise(judgement.noise, spectra)
        if judgement.likeness in _CAUSES:  # the user has asked for a map all the same
            predictor = predictor.with_novelty(limit=None)
        return predictor, match.corrected(judgement.correction), finding
