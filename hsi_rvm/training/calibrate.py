"""Fitting the calibration from the teacher's held-out predictions.

The RVM has seen every label, so it has no held-out predictions of its own. Each of the teacher's
is stood in for by an unlabelled pixel on which the teacher is just as sure. The RVM's mean
confidence on the stand-ins is then made equal to the held-out accuracy.

With labels in polygons this is done twice: for the rest of a polygon that was partly seen, and for
a wholly new one, which is harder. A pixel's distance from the labels says which it is like.
"""

from collections.abc import Callable

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.learn.kernels import Kernel, typical_distance
from hsi_rvm.learn.multiclass import margins
from hsi_rvm.learn.ridge import held_out_scores, softmax
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.calibration import Calibration
from hsi_rvm.training.jury import Jury

_STAND_INS = 4  # for each held-out prediction
_OPTIMISM = 0.7  # standard errors: the same labels chose the setting that looked best on them
_POWERS = np.geomspace(0.04, 2.5, 60)
_PROTOTYPES = 256
_FURTHER = 1.3  # in squared distance; below it, new regions are no different from parts of old ones
_NEAR = 0.93  # of pixels in partly seen polygons get the first power in full
_FAMILIAR = 0.98  # of labelled pixels lie within the radius


def like_held_out(answers: Array, held_out: Array) -> Array:
    """For each held-out prediction in turn, the rows of `answers` with the nearest margins."""
    available = margins(answers)
    order = np.argsort(available)
    nearest = np.searchsorted(available[order], margins(held_out))
    offsets = np.arange(_STAND_INS) - _STAND_INS // 2
    return np.asarray(order[(nearest[:, None] + offsets).clip(0, len(order) - 1).ravel()])


def _power(shares: Array, held_out: Array, jury: Jury) -> float:
    right = held_out.argmax(axis=1) == jury.targets.argmax(axis=1)
    accuracy = np.average(right, weights=jury.weights)
    count = jury.weights.sum() ** 2 / (jury.weights**2).sum()
    wanted = min(accuracy - _OPTIMISM * np.sqrt(accuracy * (1 - accuracy) / count), 1 - 0.5 / count)
    logs, weights = np.log(shares.clip(1e-30)), np.repeat(jury.weights, _STAND_INS)
    found = [np.average(softmax(p * logs).max(axis=1), weights=weights) for p in _POWERS]
    return float(np.interp(wanted, found, _POWERS))


def _gaps(X: Array, groups: Array, prototypes: Array) -> Array:
    """Each row's squared distance to the nearest prototype of another group."""
    squares = (X**2).sum(axis=1)
    gaps = squares[:, None] + squares[prototypes] - 2 * X @ X[prototypes].T
    gaps[groups[:, None] == groups[prototypes]] = gaps.max()
    return np.asarray(gaps.min(axis=1).clip((typical_distance(X) / 100) ** 2))


def fit_calibration(
    X: Array,
    juries: tuple[Jury, Jury],
    kernel: Kernel,
    ridge: float,
    stand_ins: Callable[[Array], Array],
    rng: np.random.Generator,
) -> Calibration:
    """X holds the features of both juries' rows. The second jury has the larger groups.

    `stand_ins` gives the RVM's probabilities on the stand-ins for some held-out scores.
    """
    prototypes = spread_over(juries[0].targets.argmax(axis=1), _PROTOTYPES, rng)
    rows = X.astype(np.float64)
    gaps = [_gaps(rows, jury.groups, prototypes) for jury in juries]
    count = 2 if np.median(gaps[1]) > _FURTHER * np.median(gaps[0]) else 1
    gram, powers = kernel(rows, rows), []
    for jury in juries[:count]:
        held_out = held_out_scores(gram, jury.targets, jury.groups, ridge)
        powers.append(_power(stand_ins(held_out), held_out, jury))
    limit = np.quantile(gaps[count - 1], _FAMILIAR)
    inside = np.quantile(gaps[0], _NEAR)
    knots = np.array([inside, max(np.median(gaps[1]), _FURTHER * inside)])[:count] / limit
    return Calibration(knots, np.array(powers), X[prototypes], float(np.sqrt(limit)))
