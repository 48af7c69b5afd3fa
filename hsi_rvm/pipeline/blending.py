"""Fitting the blend's weights to held-out evidence."""

from itertools import product

import numpy as np
from scipy.special import softmax

from hsi_rvm.arrays import Array
from hsi_rvm.model.blend import Blend, nearness
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.held_out import Trial

_PARTS = 4  # candidate weights are multiples of one over this
_INVERSE_TEMPERATURES = np.geomspace(0.5, 5, 5, dtype=np.float32)


def _brier_losses(trial: Trial, candidates: Array) -> Array:
    """(inverse temperatures, candidates, pixels). Unlike log loss, it bears a wrong label."""
    stacked, pixels = np.array(trial.evidence.probabilities), np.arange(len(trial.classes))
    losses = np.empty((len(_INVERSE_TEMPERATURES), len(candidates), len(pixels)))
    for number, weights in enumerate(candidates.astype(np.float32)):
        logs = np.log(np.tensordot(weights, stacked, 1).clip(1e-30))
        tempered = softmax(_INVERSE_TEMPERATURES[:, None, None] * logs, axis=1)
        losses[:, number] = (tempered**2).sum(axis=1) - 2 * tempered[:, trial.classes, pixels]
    return losses


def _losses_at_knots(trial: Trial, candidates: Array, knots: Array) -> Array:
    """(inverse temperatures, candidates, knots)"""
    near, shared = nearness(trial.evidence.novelty, knots), defaults.SHARED_EVIDENCE
    if trial.independent:
        return np.asarray(_brier_losses(trial, candidates) @ (trial.worth * near.clip(shared)).T)
    # Partly seen groups flatter the context expert, but judge the smoothing fairly anywhere.
    spectral = (candidates + 1e-3) * (np.arange(candidates.shape[1]) < candidates.shape[1] - 1)
    losses = _brier_losses(trial, candidates) @ (trial.worth * near).T
    elsewhere = _brier_losses(trial, spectral / spectral.sum(axis=1, keepdims=True)) @ trial.worth
    losses[..., 1:] = shared * elsewhere[..., None]
    return np.asarray(losses)


def fit_blend(trials: list[Trial], with_context: bool, with_own: bool) -> Blend:
    """At each knot, the mean of the candidate weights, each counted by its held-out loss.

    Where the labels cannot choose, the sources are thus averaged.
    """
    sources = len(trials[0].evidence.probabilities)
    if sources == 1:
        return Blend(np.zeros(1), np.ones((1, 1)))
    knots = np.array(defaults.KNOTS if with_context else [0.0])
    parts = product(range(_PARTS + 1), repeat=sources)
    candidates = (
        np.array([w for w in parts if sum(w) == _PARTS and (with_own or not w[0])]) / _PARTS
    )
    # (knots, candidates), each trial at its best temperature
    losses = np.sum(
        [_losses_at_knots(trial, candidates, knots).min(axis=0).T for trial in trials], axis=0
    )
    cost = defaults.LOSS_WEIGHT * losses
    if with_context:
        cost += np.outer(defaults.CONTEXT_PENALTIES, candidates[:, -1])
    return Blend(knots, softmax(-cost, axis=1) @ candidates, defaults.VETO)
