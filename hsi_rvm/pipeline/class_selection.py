"""The spectral expert's metric and teacher, by their held-out Brier loss."""

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, frequencies
from hsi_rvm.defaults import TeacherRecipe
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.pipeline.fit import Fit
from hsi_rvm.pipeline.selection import averaged, with_layers_weighed
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.views import Metric, channel_weights

_SHARPNESSES = np.geomspace(2, 16, 7)


def _brier_loss(scores: Array, membership: Array, worth: Array) -> float:
    """At the scores' best sharpness. Unlike log loss, it bears a wrong label."""
    errors = softmax(_SHARPNESSES[:, None, None] * scores, axis=2) - membership
    losses = (errors**2).sum(axis=2) @ worth
    return float(losses.min())


def select_for_classes(fit: Fit) -> tuple[Metric, TeacherRecipe]:
    training = fit.training
    rows = training.validation_rows(defaults.SELECTION_ROWS, fit.rng)
    channels = training.table.take(rows).features[:, : fit.space.channels]
    membership = training.membership(rows)
    groups = training.samples.group
    worth = training.evidence_weights(rows, groups)

    def loss(metric: Metric, recipe: TeacherRecipe = defaults.SPECTRAL_TEACHER) -> float:
        weights = channel_weights(fit.space, metric, defaults.BANDS_POWER)
        X = channels * weights.astype(np.float32)
        teacher = Teacher.of(recipe, fit.config.teacher, typical_distance(X))
        held_out = teacher.held_out(X, membership, training.pure_groups[rows])
        return _brier_loss(held_out.scores(groups[rows]), membership, worth)

    def with_smoothness(power: float, ridge: float) -> TeacherRecipe:
        return defaults.SPECTRAL_TEACHER._replace(power=power, ridge=ridge)

    neighbours, brightness = averaged(defaults.METRICS, lambda *each: loss(Metric(*each)), fit.jobs)
    metric = with_layers_weighed(fit, Metric(neighbours, brightness), loss)
    # Large groups are few, and judge poorly. Most of the map is then new ground.
    group_size = np.median(frequencies(training.pure_groups))
    largeness = max(np.log(group_size / defaults.SMALL_GROUP), 0)
    candidates = {
        (power, ridge): penalty - (power - 1) * largeness
        for (power, ridge), penalty in defaults.SMOOTHNESSES.items()
    }
    smoothness = averaged(candidates, lambda *each: loss(metric, with_smoothness(*each)), fit.jobs)
    return metric, with_smoothness(*smoothness)
