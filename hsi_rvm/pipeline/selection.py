"""Settings as the mean of some candidates, each counted by how well it does.

With few labels, choosing one candidate is mostly luck.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.pipeline.fit import Fit
from hsi_rvm.pipeline.views import Metric


def averaged(
    candidates: Mapping[Any, float], loss: Callable[..., float], jobs: int | None
) -> list[float]:
    """Each candidate is a tuple of settings, with its penalty. Their mean is a geometric one."""
    settings = list(candidates)
    losses = thread_map(lambda each: loss(*each), settings, jobs)
    costs = np.array(losses) + np.array(list(candidates.values()))
    mean_logs = softmax(-costs) @ np.log(settings)
    return list(np.exp(mean_logs).tolist())


def with_layers_weighed(fit: Fit, metric: Metric, loss: Callable[[Metric], float]) -> Metric:
    """Each layer in turn, beside those before it."""

    def with_next(weight: float) -> Metric:
        return metric._replace(layers=(*metric.layers, weight))

    for _ in fit.space.layer_kinds:
        (weight,) = averaged(defaults.LAYER_WEIGHTS, lambda each: loss(with_next(each)), fit.jobs)
        metric = with_next(weight)
    return metric
