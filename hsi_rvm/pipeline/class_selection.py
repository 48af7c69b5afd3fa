"""The spectral expert's recipe, and its metric by held-out Brier loss."""

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, frequencies
from hsi_rvm.defaults import Recipe
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.pipeline.fit import Fit
from hsi_rvm.pipeline.selection import averaged, with_layers_weighed
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.pipeline.views import Metric, channel_weights

_SHARPNESSES = np.geomspace(2, 16, 7)
_SMOOTHEST = 2.0  # power of an exponential kernel, which is then the RBF


def _brier_loss(scores: Array, membership: Array, worth: Array) -> float:
    """At the scores' best sharpness. Unlike log loss, it bears a wrong label."""
    errors = softmax(_SHARPNESSES[:, None, None] * scores, axis=2) - membership
    losses = (errors**2).sum(axis=2) @ worth
    return float(losses.min())


def spectral_recipe(training: TrainingSet) -> Recipe:
    """With large groups most of the map is new ground, where a smoother kernel does better."""
    usual = defaults.SPECTRAL_EXPERT
    group_size = np.median(frequencies(training.pure_groups))
    surplus = max(group_size / defaults.SMALL_GROUP, 1)
    roughness = (_SMOOTHEST - usual.power) / np.sqrt(surplus)
    return usual._replace(power=float(_SMOOTHEST - roughness))


def select_metric(fit: Fit) -> Metric:
    training = fit.training
    rows = training.validation_rows(defaults.SELECTION_ROWS, fit.rng)
    channels = training.table.take(rows).features[:, : fit.space.channels]
    membership = training.membership(rows)
    groups = training.samples.group
    worth = training.evidence_weights(rows, groups)

    def loss(metric: Metric) -> float:
        weights = channel_weights(fit.space, metric, defaults.FINE_POWER)
        X = channels * weights.astype(np.float32)
        teacher = Teacher.of(defaults.SPECTRAL_EXPERT, fit.config.teacher, typical_distance(X))
        held_out = teacher.held_out(X, membership, training.pure_groups[rows])
        return _brier_loss(held_out.scores(groups[rows]), membership, worth)

    neighbours, brightness = averaged(defaults.METRICS, lambda *each: loss(Metric(*each)), fit.jobs)
    return with_layers_weighed(fit, Metric(neighbours, brightness), loss)
