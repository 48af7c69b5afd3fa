"""The cubes of a run, brought to one set of bands and one radiometry."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.familiarity import Familiarity, Verdict
from hsi_rvm.features.layers import ExtraLayer, in_model_order
from hsi_rvm.features.matching import JUDGED_SPECTRA, match_sample
from hsi_rvm.features.sensor import BandMatch, Sensor
from hsi_rvm.io.cubes.bands import numbered
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import THOROUGH, PatchSample, sample_patches
from hsi_rvm.model.extractor import MatchedCube
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.space import Patches, fit_familiarity
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.classify.matching import ALIGNED_FACTOR, describe_correction

log = logging.getLogger(__name__)

_LAYER_PLACES = 400


@dataclass(frozen=True, eq=False)
class Scenes:
    sources: list[MatchedCube]
    sensor: Sensor
    dropped: dict[str, str]  # band numbers, by reason
    valid_share: float
    layers: tuple[ExtraLayer, ...]


def _asked_to_drop(cube: Cube, config: Config) -> Array:
    numbers, unwanted = np.arange(1, cube.bands.count + 1), np.zeros(cube.bands.count, bool)
    for first, last in config.drop_bands:
        if last > cube.bands.count:
            raise HsiRvmError(f"drop_bands names band {last}, but {cube.name} has {len(numbers)}.")
        unwanted |= (numbers >= first) & (numbers <= last)
    for low, high in config.drop_wavelengths:
        if cube.wavelengths is None:
            raise HsiRvmError(f"{cube.name} has no wavelengths. Give them, or use drop_bands.")
        unit = 1000 if high < 100 else 1
        unwanted |= (cube.wavelengths >= low * unit) & (cube.wavelengths <= high * unit)
    return np.flatnonzero(unwanted)


def _same_bands(cube: Cube, other: Cube) -> bool:
    if cube.bands.count != other.bands.count:
        return False
    ours, theirs = cube.wavelengths, other.wavelengths
    return (
        ours is None or theirs is None or bool(np.allclose(ours, theirs, atol=0.5, equal_nan=True))
    )


def _uncovered(cube: Cube, library: PatchSample) -> Array:
    """The cube's bands that lie in the library's gaps, or beyond its range."""
    if cube.wavelengths is None or library.cube.wavelengths is None:
        return np.zeros(0, int)
    offered = library.cube.wavelengths[library.usable()]
    usual_step = np.nanquantile(np.diff(np.sort(offered), prepend=np.nanmin(offered)), 0.9)
    gaps = np.nanmin(np.abs(cube.wavelengths[:, None] - offered), axis=1, initial=np.inf)
    return np.flatnonzero(gaps > 0.6 * usual_step)


def _choose_bands(samples: list[PatchSample], config: Config) -> tuple[Array, dict[str, str]]:
    """The first cube's bands, less those that are bad in any cube that shares them."""
    first = samples[0].cube
    reasons = {"asked for": _asked_to_drop(first, config)}
    for sample in samples:
        if not sample.live.any():
            raise HsiRvmError(f"{sample.cube.name} has no pixel with data. Check nodata and mask.")
        for reason, bands in sample.unusable.items() if _same_bands(first, sample.cube) else ():
            reasons[reason] = np.union1d(reasons.get(reason, bands), bands)
        if sample.cube.grid.records and not _same_bands(first, sample.cube):
            reasons[f"not in {sample.cube.stem}"] = _uncovered(first, sample)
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
    return used, dropped


def _patches(sample: PatchSample, match: BandMatch) -> Patches:
    stored, valid = sample.patches(match.bands)
    with np.errstate(all="ignore"):  # nodata may overflow, and is cleared just below
        spectra = match.apply(stored)
    spectra[~valid] = 0
    return Patches(spectra, valid, not sample.cube.grid.records)


def _aligned(sample: PatchSample, sensor: Sensor, first: Familiarity | None) -> BandMatch:
    """A further scene, in the bands and, if it may be aligned, the radiometry of the first."""
    name, match = sample.cube.name, match_sample(sensor, sample, tolerated=np.inf)
    spectra = match.spectra(sample, JUDGED_SPECTRA).astype(np.float64)
    if not len(spectra):
        raise HsiRvmError(
            f"{name} has no pixel with data in all the first scene's bands. Drop some."
        )
    if first:
        judgement = first.judge(spectra, sensor.position)
        if judgement.verdict == Verdict.REVERSED:
            raise HsiRvmError(
                f"{name} seems to have the first scene's bands reversed. Reverse them."
            )
        if judgement.correction:
            found = describe_correction(judgement.correction, first.scene.level.mean())
            log.warning("%s is aligned to the first scene: %s.", name, found)
        match = match.corrected(judgement.correction)
    ratio = match.brightness(sample)[1] / sensor.brightness[1]
    if not 1 / ALIGNED_FACTOR < ratio < ALIGNED_FACTOR:
        raise HsiRvmError(
            f"{name} seems to be in other units than the first scene: its values are {ratio:.3g} "
            "times as large. Give both the same units, or a scale factor."
        )
    return match


def _shares_classes(labelled: Samples, scene: int) -> bool:
    """A scene of other materials must not be aligned: that would erase what tells them apart."""
    own, first = (labelled.target[labelled.scene == number] for number in (scene, 0))
    return bool(len(own) and np.isin(own, first).mean() >= 0.5)


def _fit_layers(cubes: Sequence[Cube], labelled: Samples) -> tuple[ExtraLayer, ...]:
    """From the first scene's, about its labels. A layer need not cover the rest."""
    own = labelled.take(labelled.scene == 0)
    own = own.take(slice(None, None, len(own) // _LAYER_PLACES + 1))
    values = (
        layer.around(own.row, own.col, 2).reshape(-1, layer.bands.count)
        for layer in cubes[0].layers
    )
    return tuple(
        ExtraLayer.of(*pair, defaults.LAYER_CHANNELS)
        for pair in zip(cubes[0].layers, values, strict=True)
    )


def open_scenes(cubes: Sequence[Cube], labelled: Samples, config: Config) -> tuple[Scenes, Patches]:
    """The scenes, and a patch sample of them all in the model's bands."""
    samples = [sample_patches(cube, max(int(THOROUGH / np.sqrt(len(cubes))), 4)) for cube in cubes]
    for cube in filter(lambda cube: cube.clouds, cubes):
        log.warning("%s: %s pixels are masked as cloud.", cube.name, f"{cube.cloud_pixels():,}")
    used, dropped = _choose_bands(samples, config)
    limits.check(
        len(used), limits.TRAINING_BANDS, "Bands to train on", "Bin them, or set drop_bands."
    )
    listed_first = config.scenes[0].nodata if config.scenes and not config.cube else None
    sensor = Sensor.of(samples[0], used, config.nodata if listed_first is None else listed_first)
    matches = [BandMatch(used, sensor.gains, sensor.offsets)]
    parts = [_patches(samples[0], matches[0])]
    first = fit_familiarity(parts[0]) if config.align and len(cubes) > 1 else None
    for number, sample in enumerate(samples[1:], 1):
        alike = _shares_classes(labelled, number) and not (
            cubes[0].grid.records or sample.cube.grid.records
        )
        matches.append(_aligned(sample, sensor, first if alike else None))
        parts.append(_patches(sample, matches[-1]))
    share = sum(part.valid.sum() for part in parts) / sum(each.looked_at for each in samples)
    layers = _fit_layers(cubes, labelled)
    cubes = [replace(cube, layers=in_model_order(layers, cube)) for cube in cubes]
    scenes = Scenes(list(map(MatchedCube, cubes, matches)), sensor, dropped, share, layers)
    # Only an image shows the noise that the model will meet.
    parts = [part for part in parts if part.is_image] or parts
    if len(parts) == 1:
        return scenes, parts[0]
    spectra, valid, is_image = zip(*parts, strict=True)
    return scenes, Patches(np.concatenate(spectra), np.concatenate(valid), is_image[0])
