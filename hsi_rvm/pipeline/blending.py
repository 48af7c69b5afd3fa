"""Fitting the blend's weights to held-out evidence."""

from itertools import product

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.model.blend import Blend, Veto, nearness
from hsi_rvm.pipeline.held_out import Trial
from hsi_rvm.progress import stop_if_cancelled

_PARTS = 4  # candidate weights are multiples of one over this
_INVERSE_TEMPERATURES = np.geomspace(0.5, 5, 5, dtype=np.float32)


def _brier_losses(trial: Trial, candidates: Array) -> Array:
    """(inverse temperatures, candidates, pixels). Unlike log loss, it bears a wrong label."""
    opinions = np.array(trial.evidence.opinions)
    pixels = np.arange(len(trial.classes))
    losses = np.empty((len(_INVERSE_TEMPERATURES), len(candidates), len(pixels)))
    for number, weights in enumerate(candidates.astype(np.float32)):
        stop_if_cancelled()
        logs = np.log(np.tensordot(weights, opinions, 1).clip(1e-30))
        tempered = softmax(_INVERSE_TEMPERATURES[:, None, None] * logs, axis=1)
        # |p - truth|^2, less 1
        losses[:, number] = (tempered**2).sum(axis=1) - 2 * tempered[:, trial.classes, pixels]
    return losses


def _without_context(candidates: Array) -> Array:
    """The same, with no weight for the last opinion. One with all its weight there turns even."""
    spectral = candidates + 1e-3
    spectral[:, -1] = 0
    return np.asarray(spectral / spectral.sum(axis=1, keepdims=True))


def _losses_at_knots(trial: Trial, candidates: Array, knots: Array) -> Array:
    """(knots, candidates), each at its best temperature."""
    near = nearness(trial.evidence.remoteness, knots)
    by_pixel = _brier_losses(trial, candidates)
    if trial.independent:
        losses = by_pixel @ (trial.worth * near.clip(defaults.SHARED_EVIDENCE)).T
    else:
        # Partly seen groups flatter the context expert, but judge the smoothing fairly anywhere.
        losses = by_pixel @ (trial.worth * near).T
        elsewhere = _brier_losses(trial, _without_context(candidates)) @ trial.worth
        losses[..., 1:] = defaults.SHARED_EVIDENCE * elsewhere[..., None]
    return np.asarray(losses.min(axis=0).T)


def _candidates(opinions: int, with_own: bool) -> Array:
    """(candidates, opinions): weights that sum to 1. The first opinion is the pixel's own."""
    parts = np.array(list(product(range(_PARTS + 1), repeat=opinions)))
    parts = parts[parts.sum(axis=1) == _PARTS]
    if not with_own:
        parts = parts[parts[:, 0] == 0]
    return np.asarray(parts / _PARTS)


def fit_blend(trials: list[Trial], with_own: bool) -> Blend:
    """At each knot, the mean of the candidate weights, each counted by its held-out loss.

    Where the labels cannot choose, the opinions are thus averaged.
    """
    evidence = trials[0].evidence
    if evidence.context is None:
        return Blend.of_one()
    knots = np.array(defaults.KNOTS)
    candidates = _candidates(len(evidence.opinions), with_own)
    losses = np.sum([_losses_at_knots(trial, candidates, knots) for trial in trials], axis=0)
    cost = defaults.LOSS_WEIGHT * losses
    cost[-1, candidates[:, -1] > 0] = np.inf  # the context expert has no say on wholly new ground
    return Blend(knots, softmax(-cost, axis=1) @ candidates, Veto(**defaults.VETO))
