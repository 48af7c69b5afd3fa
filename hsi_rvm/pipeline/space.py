"""The features of a run, fitted to a sample of its scenes. No label's class affects them."""

from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.config import ContextSettings, WhiteningSettings
from hsi_rvm.defaults import ContextPlan
from hsi_rvm.features.context import Context, Scales, weighted_scales
from hsi_rvm.features.layers import ExtraLayer
from hsi_rvm.features.scene_spectra import SceneSpectra
from hsi_rvm.features.spectra import UnitLength
from hsi_rvm.features.whitening import (
    Components,
    SceneStatistics,
    leading_components,
    neighbour_differences,
)
from hsi_rvm.model.extractor import Extractor

_CONSTANT = 1e-12  # a variance that is only rounding


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """An extractor, and what each of its channels is."""

    extractor: Extractor
    kinds: Array  # "brightness", "neighbours", "bands", "plain", "standard", or a layer's
    variances: Array
    angles: Array  # (directions, spectral channels): distances in them are spectral angles
    mix: tuple[float, ...] = ()  # the context expert's weights for the pixel and each scale
    smoothing: Scales = ()  # of the spectral expert's probabilities

    @property
    def channels(self) -> int:
        return len(self.kinds)

    @property
    def layer_kinds(self) -> list[str]:
        return [_layer_kind(number) for number in range(len(self.extractor.layers))]

    @property
    def has_plain(self) -> bool:
        """Whether a plain model can be fitted in it."""
        return "plain" in self.kinds

    def weights(self, kind: str, power: float = 0, discount_noise: bool = False) -> Array:
        """Over the channels: those of one kind, by their variance, with a total spread of 1."""
        weights = np.where(self.kinds == kind, self.variances**power, 0)
        if discount_noise:  # a component counts by the share of it that is not noise
            weights *= (1 - 1 / self.variances).clip(0.02)
        spread = np.sqrt(weights**2 @ self.variances)
        return np.asarray(weights / (spread or 1))

    def with_layers_scaled(self, features: Array) -> "FeatureSpace":
        """With the variances that the layers have in these features, which are the labels'.

        A channel that is the same at every label is of no kind, and so gets no weight.
        """
        in_layers = np.flatnonzero(np.isin(self.kinds, self.layer_kinds))
        found = features[:, in_layers].var(axis=0, dtype=float)
        varies = found > _CONSTANT
        kinds = self.kinds.copy()
        kinds[in_layers[~varies]] = ""
        variances = self.variances.copy()
        variances[in_layers[varies]] = found[varies]
        return replace(self, kinds=kinds, variances=variances)


def planned_context(settings: ContextSettings, usual: ContextPlan) -> ContextPlan | None:
    """The usual plan, as far as the user's settings leave it."""
    if settings.mix == "none":
        return None
    mix = usual.mix if settings.mix == "auto" else settings.mix
    if not any(mix[1:]):
        return None
    return ContextPlan(mix, usual.smoothing if settings.vote else ())


def _layer_kind(number: int) -> str:
    return f"layer {number}"


def _whitened(
    statistics: SceneStatistics, settings: WhiteningSettings, one_length: bool = False
) -> dict[str, Components]:
    count = settings.components
    if settings.method != "auto":
        return {settings.method: statistics.whitening(settings.method, count, one_length)}
    return {
        "neighbours": statistics.whitening("neighbours", min(count, defaults.LEADING_COMPONENTS)),
        "bands": statistics.whitening("bands", count, one_length),
    }


def _plain(correlation: Array) -> Components:
    matrix, variances = leading_components(correlation, None, defaults.ROBUST_COMPONENTS)
    return Components(matrix, variances.clip(1e-4))


def _angles(extractor: Extractor, sample: SceneSpectra) -> Array:
    """From the channels to the leading components of the spectra's shapes, by regression.

    Channels that keep the brightness give those of the spectra themselves.
    """
    spectra = sample.drawn(defaults.UNLABELLED_PIXELS).astype(float)
    channels = extractor.on_rows(spectra).astype(float)
    spectra /= extractor.deviation
    if extractor.unit_length:
        spectra /= np.hypot(np.linalg.norm(spectra, axis=1), extractor.unit_length.floor)[:, None]
    spectra -= spectra.mean(axis=0)
    channels -= channels.mean(axis=0)
    axes, _ = leading_components(spectra.T @ spectra, None, defaults.ROBUST_COMPONENTS)
    products = channels.T @ channels
    ridge = np.diag(1e-6 * np.diag(products) + _CONSTANT)
    return np.asarray(np.linalg.solve(products + ridge, channels.T @ (spectra @ axes.T)).T)


def _space(
    extractor: Extractor, by_kind: dict[str, Components], sample: SceneSpectra
) -> FeatureSpace:
    variances = [components.variances for components in by_kind.values()]
    kinds = np.repeat(list(by_kind), list(map(len, variances)))
    return FeatureSpace(extractor, kinds, np.concatenate(variances), _angles(extractor, sample))


def _on_standard_bands(sample: SceneSpectra, settings: WhiteningSettings) -> FeatureSpace:
    statistics = sample.statistics()
    extractor = Extractor(statistics.mean, statistics.deviation)
    if settings.method == "none":
        bands = Components(np.eye(sample.bands), np.ones(sample.bands))
        return _space(extractor, {"standard": bands}, sample)
    by_kind = _whitened(statistics, settings)
    by_kind["plain"] = _plain(statistics.covariance)
    matrix = np.vstack([components.matrix for components in by_kind.values()])
    return _space(replace(extractor, whitening=matrix), by_kind, sample)


def _on_shapes(sample: SceneSpectra, settings: WhiteningSettings) -> FeatureSpace:
    """Brightness, whitened components of unit-length spectra, and plain principal components."""
    lengths = np.sqrt(np.einsum("...b,...b", sample.spectra, sample.spectra, dtype=np.float64))
    level = float(np.median(lengths[sample.valid])) or 1.0
    lengths = np.hypot(lengths, defaults.LEAST_LENGTH * level)
    brightness = np.log(lengths[sample.valid] / level)
    brightness_scale = 1 / max(float(brightness.std()), 1e-3)

    unit_spectra = sample.spectra / lengths[..., None].astype(np.float32)
    shapes = replace(sample, spectra=unit_spectra).statistics()
    whitened = _whitened(shapes, settings, one_length=True)
    shape_matrix = np.vstack([each.matrix for each in whitened.values()]) / shapes.deviation

    spectra = sample.drawn(defaults.LARGE_SAMPLE).astype(np.float64) / level
    mean = spectra.mean(axis=0)
    deviation = spectra.std(axis=0).clip(1e-9)
    standard = (spectra - mean) / deviation
    plain = _plain(standard.T @ standard / len(standard))
    plain_matrix = plain.matrix / deviation

    centres = [
        [brightness.mean() * brightness_scale],
        shape_matrix @ shapes.mean,
        plain_matrix @ mean,
    ]
    bias = -np.concatenate(centres).astype(np.float32)
    for_brightness = np.zeros((1, sample.bands))  # `UnitLength` fills this channel
    extractor = Extractor(
        mean=np.zeros(sample.bands),
        deviation=np.full(sample.bands, level),
        whitening=np.vstack([for_brightness, shape_matrix, plain_matrix]),
        unit_length=UnitLength(len(shape_matrix), defaults.LEAST_LENGTH, brightness_scale, bias),
    )
    by_kind = {"brightness": Components(for_brightness, np.ones(1)), **whitened, "plain": plain}
    return _space(extractor, by_kind, sample)


def _guide(space: FeatureSpace, sample: SceneSpectra, leading: Array) -> Array:
    """Weights of the leading channels, under which the median distance between neighbours is 1."""
    some = sample.thinned(patches=100)
    channels = space.extractor.on_rows(some.spectra.reshape(-1, some.bands))[:, leading]
    differences = neighbour_differences(channels.reshape(*some.valid.shape, -1), some.valid)
    distances = np.linalg.norm(differences, axis=1)
    distances = distances[distances > 1e-2]  # resampling repeats pixels, and repeats say nothing
    guide = np.zeros(leading[-1] + 1, np.float32)
    guide[leading] = 1 / np.median(distances) if len(distances) else 1
    return guide


def _with_context(space: FeatureSpace, sample: SceneSpectra, plan: ContextPlan) -> FeatureSpace:
    own_weight, *scale_weights = plan.mix
    first_kind = space.kinds[space.kinds != "brightness"][0]
    smoothed = leading = np.flatnonzero(space.kinds == first_kind)
    if first_kind != "standard":
        smoothed = smoothed[: defaults.LEADING_COMPONENTS]
        leading = leading[: defaults.ROBUST_COMPONENTS]
    context = Context(
        guide=_guide(space, sample, leading),
        softness=defaults.LINK_SOFTNESS,
        own_weight=defaults.OWN_WEIGHT,
        channels=int(smoothed[-1]) + 1,
        scales=weighted_scales(defaults.SCALES, scale_weights),
    )
    return replace(
        space,
        extractor=replace(space.extractor, context=context),
        mix=(own_weight, *filter(None, scale_weights)),
        smoothing=plan.smoothing,
    )


def _with_layers(space: FeatureSpace, layers: tuple[ExtraLayer, ...]) -> FeatureSpace:
    kinds = [_layer_kind(number) for number, layer in enumerate(layers) for _ in layer.matrix]
    return replace(
        space,
        extractor=replace(space.extractor, layers=layers),
        kinds=np.array([*space.kinds, *kinds]),
        variances=np.append(space.variances, np.ones(len(kinds))),
    )


def fit_space(
    sample: SceneSpectra,
    settings: WhiteningSettings,
    layers: tuple[ExtraLayer, ...] = (),
    context: ContextPlan | None = None,
) -> FeatureSpace:
    by_shape = sample.bands >= defaults.FEWEST_BANDS_FOR_SHAPE and settings.method != "none"
    fit_channels = _on_shapes if by_shape else _on_standard_bands
    space = _with_layers(fit_channels(sample, settings), layers)
    return _with_context(space, sample, context) if context else space
