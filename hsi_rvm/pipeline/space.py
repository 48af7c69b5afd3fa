"""The features of a run, fitted to a patch sample of its scenes. No label affects them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.config import Config
from hsi_rvm.features.context import Context, Scales
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.features.layers import ExtraLayer
from hsi_rvm.features.radiometry import Radiometry
from hsi_rvm.features.spectra import UnitLength
from hsi_rvm.features.whitening import (
    Components,
    SceneStatistics,
    leading_components,
    neighbour_differences,
)
from hsi_rvm.model.extractor import Extractor
from hsi_rvm.pipeline import defaults


class Patches(NamedTuple):
    spectra: Array  # (patches, rows, cols, bands), float32, and 0 where not valid
    valid: Array  # (patches, rows, cols)
    is_image: bool = True  # else the spectra are rows of a table

    def drawn(self, count: int) -> Array:
        """At most this many of the valid spectra, in random order."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self.valid))[:count]
        return np.asarray(self.spectra.reshape(-1, self.spectra.shape[3])[rows])


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """An extractor, and what each of its channels is."""

    extractor: Extractor
    kinds: Array  # "brightness", "neighbours", "bands", "plain", "standard" or a layer's number
    variances: Array
    mix: tuple[float, ...] = ()  # the context expert's weights for the pixel and each scale
    smoothing: Scales = ()  # of the spectral expert's probabilities

    @property
    def layers(self) -> list[str]:
        """The kind of each extra layer's channels."""
        return list(map(str, range(len(self.extractor.layers))))

    def weights(self, kind: str, power: float, discount_noise: bool = False) -> Array:
        """Over the channels: those of one kind, by their variance, with a total spread of 1."""
        weights = np.where(self.kinds == kind, self.variances**power, 0)
        if discount_noise:  # a component counts by the share of it that is not noise
            weights *= (1 - 1 / self.variances).clip(0.02)
        return np.asarray(weights / (np.sqrt(weights**2 @ self.variances) or 1))


def _whitened(
    statistics: SceneStatistics, config: Config, one_length: bool = False
) -> dict[str, Components]:
    method, count = config.whitening.method, config.whitening.components
    if method != "auto":
        return {method: statistics.whitening(method, count, one_length)}
    return {
        "neighbours": statistics.whitening("neighbours", min(count, defaults.CONTEXT_COMPONENTS)),
        "bands": statistics.whitening("bands", count, one_length),
    }


def _space(extractor: Extractor, blocks: dict[str, Components]) -> FeatureSpace:
    kinds = np.repeat(list(blocks), [len(block.variances) for block in blocks.values()])
    return FeatureSpace(extractor, kinds, np.concatenate([b.variances for b in blocks.values()]))


def _on_standard_bands(patches: Patches, config: Config) -> FeatureSpace:
    statistics = SceneStatistics.of(*patches)
    extractor = Extractor(statistics.mean, statistics.deviation)
    if config.whitening.method == "none":
        bands = len(statistics.mean)
        return FeatureSpace(extractor, np.full(bands, "standard"), np.ones(bands))
    blocks = _whitened(statistics, config)
    blocks["plain"] = _plain(statistics.covariance)
    matrix = np.vstack([block.matrix for block in blocks.values()])
    return _space(replace(extractor, whitening=matrix), blocks)


def _plain(correlation: Array) -> Components:
    matrix, variances = leading_components(correlation, None, defaults.PLAIN_COMPONENTS)
    return Components(matrix, variances.clip(1e-4))


def _on_shapes(patches: Patches, config: Config) -> FeatureSpace:
    """Brightness, whitened components of unit-length spectra, and plain principal components."""
    lengths = np.sqrt(np.einsum("...b,...b", patches.spectra, patches.spectra, dtype=np.float64))
    level = float(np.median(lengths[patches.valid])) or 1.0
    lengths = np.hypot(lengths, defaults.LEAST_LENGTH * level)
    brightness = np.log(lengths[patches.valid] / level)
    brightness_scale = 1 / max(float(brightness.std()), 1e-3)
    shapes = SceneStatistics.of(
        patches.spectra / lengths[..., None].astype(np.float32), *patches[1:]
    )
    whitened = _whitened(shapes, config, one_length=True)
    shape_matrix = np.vstack([block.matrix for block in whitened.values()]) / shapes.deviation

    spectra = patches.drawn(defaults.SCENE_SPECTRA).astype(np.float64) / level
    mean, deviation = spectra.mean(axis=0), spectra.std(axis=0).clip(1e-9)
    standard = (spectra - mean) / deviation
    plain = _plain(standard.T @ standard / len(standard))
    plain_matrix = plain.matrix / deviation

    no_bands = np.zeros((1, len(mean)))
    centres = (
        [brightness.mean() * brightness_scale],
        shape_matrix @ shapes.mean,
        plain_matrix @ mean,
    )
    bias = -np.concatenate(centres).astype(np.float32)
    extractor = Extractor(
        mean=no_bands[0],
        deviation=np.full(len(mean), level),
        whitening=np.vstack([no_bands, shape_matrix, plain_matrix]),
        unit_length=UnitLength(len(shape_matrix), defaults.LEAST_LENGTH, brightness_scale, bias),
    )
    return _space(
        extractor, {"brightness": Components(no_bands, np.ones(1)), **whitened, "plain": plain}
    )


def _guide(space: FeatureSpace, patches: Patches, leading: Array) -> Array:
    """Weights of the leading channels, under which the median distance between neighbours is 1."""
    some = slice(None, None, len(patches.valid) // 100 + 1)
    spectra, valid = patches.spectra[some], patches.valid[some]
    channels = space.extractor.on_rows(spectra.reshape(-1, spectra.shape[3]))[:, leading]
    distances = np.linalg.norm(
        neighbour_differences(channels.reshape(*valid.shape, -1), valid), axis=1
    )
    distances = distances[distances > 1e-2]  # resampling repeats pixels, and repeats say nothing
    guide = np.zeros(leading[-1] + 1, np.float32)
    guide[leading] = 1 / np.median(distances) if len(distances) else 1
    return guide


def _with_context(space: FeatureSpace, patches: Patches, config: Config) -> FeatureSpace:
    usual = defaults.VALUE_CONTEXT_MIX if config.maps_values else defaults.CONTEXT_MIX
    mix = usual if isinstance(config.context.mix, str) else config.context.mix
    kept = [number for number, weight in enumerate(mix) if weight and number]
    scales = tuple(sum(defaults.SCALES[low:high], ()) for low, high in pairwise([0, *kept]))
    first_kind = space.kinds[space.kinds != "brightness"][0]
    smoothed = leading = np.flatnonzero(space.kinds == first_kind)
    if first_kind != "standard":
        smoothed, leading = (
            smoothed[: defaults.CONTEXT_COMPONENTS],
            leading[: defaults.GUIDE_COMPONENTS],
        )
    context = Context(
        _guide(space, patches, leading),
        defaults.LINK_SOFTNESS,
        defaults.OWN_WEIGHT,
        int(smoothed[-1]) + 1,
        scales,
    )
    return replace(
        space,
        extractor=replace(space.extractor, context=context),
        mix=(mix[0], *(mix[number] for number in kept)),
        smoothing=defaults.SMOOTHING if config.context.vote and not config.maps_values else (),
    )


def _with_layers(space: FeatureSpace, layers: tuple[ExtraLayer, ...]) -> FeatureSpace:
    kinds = [str(number) for number, layer in enumerate(layers) for _ in layer.matrix]
    return FeatureSpace(
        replace(space.extractor, layers=layers),
        np.array([*space.kinds, *kinds]),
        np.append(space.variances, np.ones(len(kinds))),
    )


def fit_space(
    patches: Patches, layers: tuple[ExtraLayer, ...], config: Config, with_context: bool
) -> FeatureSpace:
    """`with_context` is False where no label has neighbours."""
    by_shape = patches.spectra.shape[3] >= defaults.FEWEST_BANDS_FOR_SHAPE
    fit = _on_shapes if by_shape and config.whitening.method != "none" else _on_standard_bands
    space, mix = _with_layers(fit(patches, config), layers), config.context.mix
    has_context = mix == "auto" or (mix != "none" and any(mix[1:]))
    return _with_context(space, patches, config) if has_context and with_context else space


def fit_familiarity(patches: Patches) -> Familiarity:
    spectra = patches.drawn(defaults.SCENE_SPECTRA)
    some = slice(None, None, len(patches.valid) // 64 + 1)
    statistics = SceneStatistics.of(patches.spectra[some], patches.valid[some], patches.is_image)
    matrix, variances = statistics.whitening("bands", 24)
    metric = matrix * variances[:, None] ** defaults.BANDS_POWER / statistics.deviation
    features = ((spectra - statistics.mean) @ metric.T).astype(np.float32)
    scene = Radiometry.of(spectra, features, defaults.SCENE_PROTOTYPES)
    # A library's mean spectrum is no scene's, so a cube's difference from it says nothing of gain.
    settings = defaults.FAMILIARITY | ({} if patches.is_image else {"radiometric_share": 0.0})
    return Familiarity(scene, defaults.ALIGNMENT, **settings)
