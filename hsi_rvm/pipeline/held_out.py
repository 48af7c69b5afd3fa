"""What the teachers say of labelled pixels when they have not seen their groups."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, frequencies
from hsi_rvm.compute.tiles import planar
from hsi_rvm.learn.ridge import HeldOutRidge
from hsi_rvm.model.blend import Evidence
from hsi_rvm.model.expert import View
from hsi_rvm.pipeline.expert_plan import ExpertPlan
from hsi_rvm.pipeline.fit import Fit


class Trial(NamedTuple):
    """Held-out evidence, with the truth and the worth of each pixel."""

    evidence: Evidence
    classes: Array
    worth: Array
    independent: bool  # else the rest of each pixel's group was seen


def _probabilities(scores: Array) -> Array:
    """From (..., classes), in the same shape."""
    return np.asarray(softmax(defaults.SHARPNESS * scores, axis=-1), np.float32)


def _smoothed(fit: Fit, view: View, ridge: HeldOutRidge, groups: Array, own: Array) -> list[Array]:
    """At each scale, the mean probabilities (classes, pixels) where the walks from `own` end."""
    ends = fit.training.table.take(fit.rows[own]).neighbours  # (pixels, scales, walks)
    inputs = view.on_rows(fit.training.table.store[ends.ravel()])
    scores = ridge.scores_at(inputs.reshape(len(own), -1, view.size), groups[fit.rows], own)
    means = _probabilities(scores).reshape(*ends.shape, -1).mean(axis=2)
    return [planar(scale) for scale in means.swapaxes(0, 1)]


def held_out_trials(fit: Fit, plans: list[ExpertPlan], with_smoothing: bool) -> list[Trial]:
    """One trial without each row's group, and one without just its tile if groups are large."""
    training = fit.training
    rows = fit.rows
    membership = training.membership(rows)
    ridges = [
        plan.teacher.held_out(
            plan.view.on_rows(fit.features), membership, training.pure_groups[rows]
        )
        for plan in plans
    ]

    def trial(groups: Array, own: Array, independent: bool) -> Trial:
        """For rows[own], each without its one of these groups."""
        opinions = [planar(_probabilities(ridge.scores(groups[rows])[own])) for ridge in ridges]
        distances = [plan.held_out_distances(training, rows[own], groups) for plan in plans]
        smoothed = _smoothed(fit, plans[0].view, ridges[0], groups, own) if with_smoothing else []
        evidence = Evidence(
            spectral=opinions[0],
            smoothed=smoothed,
            context=opinions[1] if len(plans) > 1 else None,
            distances=distances[0],
            remoteness=distances[-1].min(axis=0),
        )
        worth = training.evidence_weights(rows, groups)[own]
        return Trial(evidence, training.classes[rows[own]], worth, independent)

    groups = training.samples.group
    trials = [trial(groups, np.arange(len(rows)), independent=True)]
    was_cut = np.flatnonzero(frequencies(training.tiles)[rows] < frequencies(groups)[rows])
    if len(plans) > 1 and len(was_cut):
        trials.append(trial(training.tiles, was_cut[::2], independent=False))
    return trials
