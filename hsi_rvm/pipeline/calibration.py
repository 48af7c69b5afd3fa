"""The temperature and the distrust under which confidence best foretells held-out errors.

A temperature suits errors that come with a close second class. Distrust suits those that come with
no warning, as when a whole field or tray looks like another class.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.model.blend import Blend, Calibration, nearness
from hsi_rvm.pipeline.held_out import Trial

_INVERSE_TEMPERATURES = np.geomspace(0.2, 8, 24)
_DISTRUSTS = np.append([0, 0.05], np.linspace(0.1, 0.95, 12))
_SUREST = 0.995  # so that one wrong label cannot decide
_SHOWN_SHARE = 0.95  # of held-out labels: the rest are too few to show anything


def _log_losses(blend: Blend, flattening: Calibration, trial: Trial) -> Array:
    """(distrusts, inverse temperatures, pixels), of confidence as the chance of being right."""
    winners, probabilities = blend(trial.evidence)
    distances = trial.evidence.distances
    tempered = [
        flattening(probabilities, inverse_temperature, 0, distances).max(axis=0)
        for inverse_temperature in _INVERSE_TEMPERATURES.tolist()
    ]
    distrust = _DISTRUSTS[:, None, None]
    confidence = (1 - distrust) * np.array(tempered) + distrust / len(probabilities)
    confidence = confidence.clip(max=_SUREST)
    is_right = winners == trial.classes
    return np.asarray(-np.log(np.where(is_right, confidence, 1 - confidence)))


def _posterior_mean(losses: Array) -> tuple[float, float]:
    """From the loss of each pair: the inverse temperature and the distrust."""
    prior = defaults.CALIBRATION
    logs = np.log(_INVERSE_TEMPERATURES)
    costs = losses + ((logs - np.log(prior.inverse_temperature)) / prior.spread) ** 2 / 2
    chances = softmax(-costs - prior.distrust_cost * _DISTRUSTS[:, None])
    distrust = float(chances.sum(axis=1) @ _DISTRUSTS)
    # Each can stand in for the other, so their two means need not suit each other.
    given_distrust = [np.interp(distrust, _DISTRUSTS, column) for column in costs.T]
    inverse_temperature = float(np.exp(softmax(-np.array(given_distrust)) @ logs))
    return inverse_temperature, distrust


def _faded(inverse_temperature: float, knots: Array, remoteness: Array) -> Array:
    """At each knot. Beyond the remoteness that the labels show, nothing vouches for being surer."""
    shown = np.quantile(remoteness, _SHOWN_SHARE) + 1e-9
    fading = np.sqrt(shown / knots.clip(shown))
    least = min(inverse_temperature, defaults.CALIBRATION.inverse_temperature)
    return np.asarray(np.maximum(inverse_temperature * fading, least))


def calibrated(blend: Blend, trials: list[Trial], trust: float) -> Blend:
    """`trust` is the most confidence that a pixel may get."""
    knots = blend.knots
    flattening = Calibration(np.ones(len(knots)), **defaults.FLATTENING, distrust=None)
    unseen = trials[0]
    on_new_ground = _log_losses(blend, flattening, unseen) @ unseen.worth
    inverse_temperature, distrust = _posterior_mean(on_new_ground)
    inverse_temperatures = _faded(inverse_temperature, knots, unseen.evidence.remoteness)
    distrusts = np.full(len(knots), distrust)
    if len(trials) > 1:  # partly seen groups speak only for the ground most like the labels
        seen = trials[1]
        weights = seen.worth * nearness(seen.evidence.remoteness, knots)[0]
        beside_labels = _log_losses(blend, flattening, seen) @ weights
        inverse_temperatures[0], distrusts[0] = _posterior_mean(on_new_ground + beside_labels)
    calibration = replace(
        flattening, inverse_temperatures=inverse_temperatures, distrust=distrusts, trust=trust
    )
    return replace(blend, calibration=calibration)
