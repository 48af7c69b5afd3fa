"""The metric in which each expert compares pixels. In each, labels typically lie 1 apart."""

from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.model.expert import View
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.space import FeatureSpace


class Metric(NamedTuple):
    """Weights of the kinds of feature, beside 1 for the `bands` components."""

    neighbours: float = 0.0
    brightness: float = 0.0
    layers: tuple[float, ...] = ()
    context: float = 0.0  # for values. Classes have an expert for it

    def as_dict(self) -> dict[str, Any]:
        weights = {
            "neighbours_weight": round(self.neighbours, 3),
            "brightness_weight": round(self.brightness, 3),
        }
        return weights | (
            {"layer_weights": [round(each, 3) for each in self.layers]} if self.layers else {}
        )


def scaled_view(metric: Array, features: Array) -> View:
    return View.of(metric / typical_distance(features[:, : metric.shape[1]] @ metric.T))


def diagonal_view(weights: Array, features: Array) -> View:
    return scaled_view(np.diag(weights)[weights > 0], features)


def _layer_weights(space: FeatureSpace, metric: Metric) -> Array:
    weights = np.zeros(len(space.kinds))
    for kind, weight in zip(space.layers, metric.layers, strict=False):
        weights += weight * space.weights(kind, 0)
    return weights


def channel_weights(
    space: FeatureSpace, metric: Metric, power: float = defaults.BANDS_POWER
) -> Array:
    bands = space.weights("bands", power, discount_noise=True) + space.weights("standard", 0)
    beside = space.weights("neighbours", defaults.NEIGHBOURS_POWER, discount_noise=True)
    shape = bands + beside * (metric.neighbours if bands.any() else 1)
    brightness = metric.brightness * space.weights("brightness", 0)
    return np.asarray(shape + brightness + _layer_weights(space, metric))


def smoothed_weights(space: FeatureSpace, brightness: float) -> Array:
    """Of the channels that the context smooths, at any one scale."""
    context = space.extractor.context
    assert context is not None
    shape = space.weights(space.kinds[context.channels - 1], defaults.SMOOTHED_POWER)
    return np.asarray(shape + brightness * space.weights("brightness", 0))[: context.channels]


def spectral_view(
    space: FeatureSpace, features: Array, classes: Array, fields: int, chosen: Metric
) -> View:
    """The weighted channels, with the directions in which a class varies played down.

    `fields` counts the separate places that the samples come from.
    """
    weights = channel_weights(space, chosen)
    metric = np.diag(weights)[weights > 0]
    X = features[:, : len(weights)] @ metric.T
    membership = np.eye(classes.max() + 1)[classes]
    within = X - (membership.T @ X / membership.sum(axis=0).clip(1)[:, None])[classes]
    spreads, axes = np.linalg.eigh(within.T @ within)
    shrinkage = defaults.WITHIN_CLASS_SHRINKAGE * min(defaults.FEW_FIELDS / fields, 1)
    shrunk = spreads + shrinkage * spreads.mean() + 1e-12
    metric = (axes / np.sqrt(shrunk / shrunk.mean())).T @ metric
    # Directions in which the scene hardly varies cost time and tell nothing.
    scene = np.linalg.svd(metric * np.sqrt(space.variances), full_matrices=False)[0]
    return scaled_view(scene.T[: defaults.SPECTRAL_INPUTS] @ metric, features)


def context_view(space: FeatureSpace, features: Array, metric: Metric) -> View:
    weights = smoothed_weights(space, metric.brightness)
    own = np.pad(space.mix[0] * weights, (0, len(space.kinds) - len(weights)))
    diagonal = np.concatenate([own, *(share * weights for share in space.mix[1:])])
    # Layers weigh as much against the smoothed features as against the pixel's own.
    spread = typical_distance(features * diagonal) / np.sqrt(2)
    diagonal[: len(own)] += spread * _layer_weights(space, metric)
    return diagonal_view(diagonal, features)


def plain_view(space: FeatureSpace, features: Array, metric: Metric) -> View:
    weights = space.weights("plain", defaults.PLAIN_POWER) + _layer_weights(space, metric)
    return diagonal_view(weights, features)
