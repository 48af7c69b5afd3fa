"""Temperatures under which held-out confidence equals held-out accuracy, at each knot."""

from dataclasses import replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.model.blend import Blend, Calibration, nearness
from hsi_rvm.pipeline.held_out import Trial

_INVERSE_TEMPERATURES = np.geomspace(0.1, 8, 40)
_SHOWN_SHARE = 0.95  # of held-out labels: the rest are too few to show anything


def _relative_variance(chance: Array) -> Array:
    """Of being right with this chance, beside that of a coin toss."""
    chance = chance.clip(0.5, 0.98)
    return np.asarray(4 * chance * (1 - chance))


def _excess(blend: Blend, flattening: Calibration, trial: Trial) -> Array:
    """(knots, inverse temperatures): confidence less accuracy, summed over groups.

    It is in units of a coin toss's variance, so an error counts for more where few are expected.
    """
    winners, probabilities = blend(trial.evidence)
    confidences = []
    for inverse_temperature in _INVERSE_TEMPERATURES.tolist():
        tempered = flattening(probabilities, inverse_temperature, trial.evidence.distances)
        confidences.append(tempered.max(axis=0))
    confidence = np.array(confidences).T
    # Each group counts once here: a whole one tends to be right or wrong.
    weights = trial.worth**2 * nearness(trial.evidence.remoteness, blend.knots)
    if not trial.independent:  # further from the labels, ground is new more than partly seen
        weights[1:] = 0
    mean = weights @ confidence / weights.sum(axis=1, keepdims=True).clip(1e-9)
    right = (winners == trial.classes)[:, None]
    return np.asarray(weights @ (confidence - right) / _relative_variance(mean))


def _matching(excess: Array, usual: float) -> float:
    """The inverse temperature that leaves no excess. Some imaginary groups vote for `usual`."""
    logs = np.log(_INVERSE_TEMPERATURES)
    pull = excess + defaults.IMAGINARY_GROUPS * (logs - np.log(usual))
    return float(np.exp(np.interp(0, np.maximum.accumulate(pull), logs)))


def _faded(inverse_temperature: float, knots: Array, remoteness: Array) -> Array:
    """At each knot. Beyond the remoteness that the labels show, nothing vouches for being surer."""
    shown = np.quantile(remoteness, _SHOWN_SHARE)
    fading = np.sqrt(np.minimum(shown / knots.clip(1e-9), 1))
    least = min(inverse_temperature, defaults.USUAL_INVERSE_TEMPERATURE)
    return np.asarray(np.maximum(inverse_temperature * fading, least))


def calibrated(blend: Blend, trials: list[Trial], trust: float) -> Blend:
    """`trust` is the most confidence that a pixel may get."""
    knots = blend.knots
    flattening = Calibration(np.ones(len(knots)), **defaults.FLATTENING, trust=1.0)
    excess = [_excess(blend, flattening, trial) for trial in trials]
    over_all_knots = excess[0].sum(axis=0) / len(knots) ** 0.5
    pooled = _matching(over_all_knots, defaults.USUAL_INVERSE_TEMPERATURE)
    usual = _faded(pooled, knots, trials[0].evidence.remoteness)
    at_knots = np.array(list(map(_matching, np.sum(excess, axis=0), usual)))
    calibration = replace(flattening, inverse_temperatures=at_knots, trust=trust)
    return replace(blend, calibration=calibration)
