"""Bringing a run's cubes and tables to one set of bands, one radiometry and one feature space."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.config import Config
from hsi_rvm.dataset.band_selection import select_bands
from hsi_rvm.dataset.pixel_features import PixelFeatures
from hsi_rvm.dataset.scene_alignment import Proposal
from hsi_rvm.dataset.scene_set import SceneSet
from hsi_rvm.defaults import ContextPlan
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.correction import Correction, describe_correction
from hsi_rvm.features.familiarity import Familiarity, Likeness
from hsi_rvm.features.layers import ExtraLayer, in_model_order, require_no_layers
from hsi_rvm.features.scene_spectra import Patches, SceneSpectra
from hsi_rvm.features.sensor import BandMatch, Sensor
from hsi_rvm.features.units import ALIGNED_FACTOR, match_sample
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import THOROUGH, PatchSample, sample_patches
from hsi_rvm.io.cubes.spectra_sample import SpectraSample
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.model.scenes import ImageScene, Scene, TableScene
from hsi_rvm.pipeline.familiarity import fit_familiarity
from hsi_rvm.pipeline.space import fit_space
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.samples import Samples

log = logging.getLogger(__name__)

_LAYER_PLACES = 400


def _sample(source: Cube | SpectraTable, images: int) -> SpectraSample:
    """Together, the images' samples are about as large as that of one alone."""
    if isinstance(source, SpectraTable):
        return source.sample()
    sample = sample_patches(source, max(int(THOROUGH / np.sqrt(images)), 4))
    if source.clouds:
        log.warning("%s: %s pixels are masked as cloud.", source.name, f"{source.cloud_pixels():,}")
    return sample


def _matched(sample: SpectraSample, sensor: Sensor) -> BandMatch:
    """A further scene, in the bands of the first."""
    match = match_sample(sensor, sample, tolerated=np.inf)
    if not sample.valid(match.bands).any():
        raise HsiRvmError(
            f"{sample.source.name} has no pixel with data in all the first scene's bands. "
            "Drop some."
        )
    return match


def _correction(
    sample: SpectraSample, match: BandMatch, sensor: Sensor, first: Familiarity
) -> Correction | None:
    """The one that a further scene's spectra call for."""
    judgement = first.judge(match.judged_spectra(sample), sensor.position)
    if judgement.likeness == Likeness.REVERSED:
        raise HsiRvmError(
            f"{sample.source.name} seems to have the first scene's bands reversed. Reverse them."
        )
    return judgement.correction


def _check_units(sample: SpectraSample, match: BandMatch, sensor: Sensor) -> None:
    ratio = match.brightness(sample).median / sensor.typical_value
    if not 1 / ALIGNED_FACTOR < ratio < ALIGNED_FACTOR:
        raise HsiRvmError(
            f"{sample.source.name} seems to be in other units than the first scene: its values are "
            f"{ratio:.3g} times as large. Give both the same units, or a scale factor."
        )


def _proposals(
    samples: Sequence[SpectraSample],
    matches: Sequence[BandMatch],
    numbers: Collection[int],
    sensor: Sensor,
) -> Iterator[Proposal]:
    """For those of the numbered scenes that call for a correction. All are images."""

    def scene(number: int) -> ImageScene:
        source = samples[number].source
        assert isinstance(source, Cube)
        return ImageScene(source, matches[number])

    if not numbers:
        return
    first = fit_familiarity(SceneSpectra.of(samples[0], matches[0]))
    for number in numbers:
        correction = _correction(samples[number], matches[number], sensor, first)
        if correction:
            corrected = matches[number].corrected(correction)
            description = describe_correction(correction, first.scene)
            yield Proposal(scene(0), number, scene(number), corrected, description)


def _fit_layers(first: Cube | SpectraTable, labelled: Samples) -> tuple[ExtraLayer, ...]:
    """From the first scene's, about its labels. A layer need not cover the rest."""
    if isinstance(first, SpectraTable):
        return ()
    own = labelled.in_scene(0)
    places = own.take(slice(None, None, len(own) // _LAYER_PLACES + 1))
    stages = []
    for layer in first.layers:
        values = layer.around(places.row, places.col, 2).reshape(-1, layer.bands.count)
        stages.append(ExtraLayer.of(layer, values, defaults.ROBUST_COMPONENTS))
    return tuple(stages)


def _scene(source: Cube | SpectraTable, match: BandMatch, layers: Sequence[ExtraLayer]) -> Scene:
    if isinstance(source, SpectraTable):
        require_no_layers(layers, source.name)
        return TableScene(source, match)
    ordered = in_model_order(layers, source.layers, source.name)
    return ImageScene(replace(source, layers=ordered), match)


def prepare_scenes(
    sources: Sequence[Cube | SpectraTable],
    aligned: Collection[int],
    labelled: Samples,
    context: ContextPlan | None,
    config: Config,
) -> SceneSet:
    """One pass, over a sample of each cube. `aligned` numbers the scenes that may be aligned."""
    images = sum(isinstance(source, Cube) for source in sources)
    samples = [_sample(source, images) for source in sources]
    used, dropped = select_bands(samples, config)
    stop_if_cancelled()
    sensor = Sensor.of(samples[0], used)
    matches = [BandMatch(used, sensor.gains, sensor.offsets)]
    matches += [_matched(sample, sensor) for sample in samples[1:]]
    proposed = list(_proposals(samples, matches, aligned, sensor))
    proposals = [(proposal, proposal.helps(labelled)) for proposal in proposed]
    for proposal, is_taken in proposals:
        if is_taken:
            name = proposal.scene.source.name
            log.warning("%s is aligned to the first scene: %s.", name, proposal.description)
            matches[proposal.number] = proposal.corrected
    for sample, match in zip(samples[1:], matches[1:], strict=True):
        _check_units(sample, match, sensor)
    parts = list(map(SceneSpectra.of, samples, matches))
    layers = _fit_layers(sources[0], labelled)
    scenes = [_scene(source, match, layers) for source, match in zip(sources, matches, strict=True)]

    valid = sum(part.valid.sum() for part in parts if isinstance(part, Patches))
    looked_at = sum(sample.looked_at for sample in samples if isinstance(sample, PatchSample))
    valid_share = valid / looked_at if images else 0
    spectra = SceneSpectra.joined(parts)
    del samples, parts  # they are large
    space = fit_space(spectra, config.whitening, layers, context)
    stop_if_cancelled()
    pixels = PixelFeatures(scenes, space, config.seed, valid_share)
    return SceneSet(scenes, sensor, dropped, space, fit_familiarity(spectra), pixels, proposals)


def with_tables(scenes: SceneSet, tables: Sequence[TableScene], config: Config) -> SceneSet:
    """With further tables that are already matched. The features of the images are kept."""
    extended = replace(scenes, scenes=[*scenes, *tables])
    all_tables = [scene for scene in extended.scenes if isinstance(scene, TableScene)]
    if len(all_tables) < len(extended.scenes):
        return extended
    # Without an image, the tables' own spectra are all that shows what the model will meet.
    parts = [SceneSpectra.of(table.source.sample(), table.match) for table in all_tables]
    spectra = SceneSpectra.joined(parts)
    space = fit_space(spectra, config.whitening)
    return replace(extended, space=space, familiarity=fit_familiarity(spectra))
