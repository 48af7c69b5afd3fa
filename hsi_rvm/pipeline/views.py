"""The metric in which each expert compares pixels. In each, labels typically lie 1 apart."""

from typing import Any, NamedTuple

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.model.expert import View
from hsi_rvm.pipeline.space import FeatureSpace


class Metric(NamedTuple):
    """Weights of the kinds of feature, beside 1 for the `bands` components."""

    neighbours: float = 0.0
    brightness: float = 0.0
    layers: tuple[float, ...] = ()
    context: float = 0.0  # for values. Classes have an expert for it

    def as_dict(self) -> dict[str, Any]:
        weights: dict[str, Any] = {
            "neighbours_weight": round(self.neighbours, 3),
            "brightness_weight": round(self.brightness, 3),
        }
        if self.layers:
            weights["layer_weights"] = [round(each, 3) for each in self.layers]
        return weights


def _scaled_view(matrix: Array, features: Array) -> View:
    inputs = features[:, : matrix.shape[1]] @ matrix.T
    return View.of(matrix / typical_distance(inputs))


def _diagonal(weights: Array) -> Array:
    """The matrix that gives an input for each feature with a weight."""
    return np.asarray(np.diag(weights)[weights > 0])


def _layer_weights(space: FeatureSpace, metric: Metric) -> Array:
    weights = np.zeros(space.channels)
    for kind, weight in zip(space.layer_kinds, metric.layers, strict=False):
        weights += weight * space.weights(kind, -0.5)
    return weights


def channel_weights(space: FeatureSpace, metric: Metric, power: float) -> Array:
    """Each whitened component counts by its variance to this power."""
    bands = space.weights("bands", power, discount_noise=True) + space.weights("standard")
    neighbours = space.weights("neighbours", power, discount_noise=True)
    shape = bands + metric.neighbours * neighbours if bands.any() else neighbours
    brightness = metric.brightness * space.weights("brightness")
    return np.asarray(shape + brightness + _layer_weights(space, metric))


def _smoothed_weights(space: FeatureSpace, metric: Metric) -> Array:
    """Of the channels that the context smooths, at any one scale."""
    context = space.extractor.context
    assert context is not None
    kind = space.kinds[context.channels - 1]
    shape = space.weights(kind, defaults.FINE_POWER)
    brightness = metric.brightness * space.weights("brightness")
    return np.asarray(shape + brightness)[: context.channels]


def _within_class_whitening(X: Array, classes: Array, groups: int) -> Array:
    membership = np.eye(classes.max() + 1)[classes]
    means = membership.T @ X / membership.sum(axis=0).clip(1)[:, None]
    within = X - means[classes]
    spreads, axes = np.linalg.eigh(within.T @ within)
    shrinkage = defaults.WITHIN_CLASS_SHRINKAGE * min(defaults.FEW_GROUPS / groups, 1)
    shrunk = spreads + shrinkage * spreads.mean() + 1e-12
    return np.asarray(axes / np.sqrt(shrunk / shrunk.mean())).T


def spectral_view(
    space: FeatureSpace, features: Array, classes: Array, groups: int, metric: Metric
) -> View:
    """The weighted channels, with the directions in which a class varies played down.

    `groups` counts the separate places that the samples come from.
    """
    matrix = _diagonal(channel_weights(space, metric, defaults.FINE_POWER))
    X = features[:, : space.channels] @ matrix.T
    matrix = _within_class_whitening(X, classes, groups) @ matrix
    # Directions in which the scene hardly varies cost time and tell nothing.
    directions = np.linalg.svd(matrix * np.sqrt(space.variances), full_matrices=False).U.T
    return _scaled_view(directions[: defaults.SPECTRAL_INPUTS] @ matrix, features)


def context_view(space: FeatureSpace, features: Array, metric: Metric) -> View:
    smoothed = _smoothed_weights(space, metric)
    own_share, *scale_shares = space.mix
    own = np.pad(own_share * smoothed, (0, space.channels - len(smoothed)))
    weights = np.concatenate([own, *(share * smoothed for share in scale_shares)])
    # Layers weigh as much against the smoothed features as against the pixel's own.
    spread = typical_distance(features * weights) / np.sqrt(2)
    weights[: space.channels] += spread * _layer_weights(space, metric)
    return _scaled_view(_diagonal(weights), features)


def value_view(space: FeatureSpace, features: Array, metric: Metric) -> View:
    """The pixel's own channels, and the smoothed ones if the metric gives them a weight."""
    weights = channel_weights(space, metric, defaults.COARSE_POWER)
    if metric.context:
        smoothed = _smoothed_weights(space, metric)
        spread = typical_distance(features[:, : len(smoothed)] * smoothed) / np.sqrt(2)
        scales = [metric.context * share / spread * smoothed for share in space.mix[1:]]
        weights = np.concatenate([weights, *scales])
    return _scaled_view(_diagonal(weights), features)


def plain_view(space: FeatureSpace, features: Array, metric: Metric) -> View:
    weights = space.weights("plain", defaults.COARSE_POWER) + _layer_weights(space, metric)
    return _scaled_view(_diagonal(weights), features)
