"""Temperatures under which held-out confidence equals held-out accuracy, at each knot."""

from dataclasses import replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.model.blend import Blend, Calibration, nearness
from hsi_rvm.pipeline.held_out import Trial

_INVERSE_TEMPERATURES = np.geomspace(0.1, 8, 40)


def _excess(blend: Blend, flattening: Calibration, trial: Trial, class_shares: Array) -> Array:
    """(knots, inverse temperatures): confidence less accuracy, summed over groups.

    It is in units of a coin toss's variance, so an error counts for more where few are expected.
    """
    winners, probabilities = blend(trial.evidence)
    confidences = []
    for inverse_temperature in _INVERSE_TEMPERATURES.tolist():
        tempered = flattening(probabilities, inverse_temperature, trial.evidence.distances)
        confidences.append(tempered.max(axis=0))
    confidence = np.array(confidences).T
    labelled = np.bincount(trial.classes, trial.worth, len(class_shares))[trial.classes]
    standing = class_shares[trial.classes] * trial.worth.sum() / labelled.clip(1e-9)
    # Each group counts once here: a whole one tends to be right or wrong.
    weights = trial.worth**2 * standing**0.5 * nearness(trial.evidence.novelty, blend.knots)
    if not trial.independent:  # further from the labels, ground is new more than partly seen
        weights[1:] = 0
    mean = weights @ confidence / weights.sum(axis=1, keepdims=True).clip(1e-9)
    mean = mean.clip(0.5, 0.98)
    right = (winners == trial.classes)[:, None]
    return np.asarray(weights @ (confidence - right) / (4 * mean * (1 - mean)))


def _matching(excess: Array, usual: float) -> float:
    """The inverse temperature that leaves no excess. Some imaginary groups vote for `usual`."""
    logs = np.log(_INVERSE_TEMPERATURES)
    pull = excess + defaults.IMAGINARY_GROUPS * (logs - np.log(usual))
    return float(np.exp(np.interp(0, np.maximum.accumulate(pull), logs)))


def calibrated(blend: Blend, trials: list[Trial], class_shares: Array, trust: float) -> Blend:
    """`class_shares` is of the scene, whose pixels the held-out ones are weighted to stand for."""
    knots = blend.knots
    flattening = Calibration(np.ones(len(knots)), defaults.NOVELTY_DECAY, defaults.FURTHEST_NOVELTY)
    excess = [_excess(blend, flattening, trial, class_shares) for trial in trials]
    over_all_knots = excess[0].sum(axis=0) / len(knots) ** 0.5
    pooled = _matching(over_all_knots, defaults.USUAL_INVERSE_TEMPERATURE)
    # Beyond the novelty that the labels show, nothing vouches for their temperature.
    shown = np.quantile(trials[0].evidence.novelty, defaults.APPLICABLE_SHARE)
    fading = np.minimum(shown / knots.clip(1e-9), 1) ** defaults.FADING
    usual = np.maximum(pooled * fading, min(pooled, defaults.LEAST_INVERSE_TEMPERATURE))
    at_knots = np.array(list(map(_matching, np.sum(excess, axis=0), usual)))
    calibration = replace(flattening, inverse_temperatures=at_knots, trust=trust)
    return replace(blend, calibration=calibration)
