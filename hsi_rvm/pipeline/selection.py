"""A teacher's settings: the mean of the candidates, each counted by how well it does.

With few labels, choosing one candidate is mostly luck.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.config import Config
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.pipeline.views import Metric, channel_weights

_SHARPNESSES = np.geomspace(2, 16, 7)


class Selection(NamedTuple):
    metric: Metric
    kernel_power: float
    ridge: float


def averaged(
    candidates: Sequence[tuple[float, ...]], loss: Callable[..., float], jobs: int | None
) -> list[float]:
    """Each candidate is some settings and then a penalty. Their mean is a geometric one."""
    losses = thread_map(lambda each: loss(*each[:-1]) + each[-1], candidates, jobs)
    return list(np.exp(softmax(-np.array(losses)) @ np.log(np.array(candidates)[:, :-1])).tolist())


def with_layers_weighed(
    metric: Metric, count: int, loss: Callable[[Metric], float], jobs: int | None
) -> Metric:
    """Each layer in turn, beside those before it."""

    def with_next(weight: float) -> Metric:
        return metric._replace(layers=(*metric.layers, weight))

    for _ in range(count):
        metric = with_next(*averaged(defaults.LAYER_WEIGHTS, lambda w: loss(with_next(w)), jobs))
    return metric


def _brier_loss(scores: Array, membership: Array, worth: Array) -> float:
    """At the scores' best sharpness. Unlike log loss, it bears a wrong label."""
    errors = softmax(_SHARPNESSES[:, None, None] * scores, axis=2) - membership
    return float(((errors**2).sum(axis=2) @ worth).min())


def select(
    space: FeatureSpace,
    training: TrainingSet,
    config: Config,
    rng: np.random.Generator,
    jobs: int | None,
) -> Selection:
    """For the spectral expert of classes."""
    rows = training.validation_rows(defaults.SELECTION_ROWS, rng)
    channels = training.table.take(rows).features[:, : len(space.kinds)]
    membership, groups = training.membership(rows), training.samples.group
    worth = training.evidence_weights(rows, groups)

    def loss(metric: Metric, **smoothness: float) -> float:
        X = channels * channel_weights(space, metric).astype(np.float32)
        teacher = Teacher.of(defaults.SPECTRAL_TEACHER | smoothness, config, typical_distance(X))
        scores = teacher.held_out(X, membership, training.fields[rows]).scores(groups[rows])
        return _brier_loss(scores, membership, worth)

    neighbours, brightness = averaged(defaults.METRICS, lambda n, b: loss(Metric(n, b)), jobs)
    metric = with_layers_weighed(Metric(neighbours, brightness), len(space.layers), loss, jobs)
    # Large fields are few, and judge poorly. Most of the map is then new fields.
    field_size = np.median(np.bincount(training.fields)[training.fields])
    largeness = max(np.log(field_size / defaults.SMALL_FIELD), 0)
    candidates = [(p, r, penalty - (p - 1) * largeness) for p, r, penalty in defaults.SMOOTHNESSES]
    power, ridge = averaged(candidates, lambda p, r: loss(metric, power=p, ridge=r), jobs)
    return Selection(
        metric, power, ridge if config.teacher.ridge == "auto" else config.teacher.ridge
    )
