"""Fitting the measure of novelty, with its edge where held-out labels put it."""

from dataclasses import replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.compute.tiles import planar
from hsi_rvm.learn.clustering import cluster_means, farthest_first, k_means
from hsi_rvm.learn.kernel_loops import pairwise
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.learn.sampling import members
from hsi_rvm.model.expert import View
from hsi_rvm.model.novelty import Novelty, joint_ambiguity
from hsi_rvm.pipeline.expert_plan import ExpertPlan
from hsi_rvm.pipeline.fit import Fit

_LEAST_SQUARE = 1e-6  # of a distance that is more than rounding, where labels lie 1 apart
_LEAST_EDGE = 1e-3


def _view(fit: Fit, own: View, inputs: int) -> View:
    """An expert's metric beside the spectral angle, in the few directions that vary most.

    The expert's plays down the broad differences by which wholly other ground stands out.
    """
    size = max(own.stop, fit.space.channels)
    features = fit.features[:, :size]
    of_expert = own.on_rows(np.eye(size, dtype=np.float32)).T
    angles = fit.space.angles
    of_angle = np.pad(angles, ((0, 0), (0, size - angles.shape[1])))
    parts = [part / typical_distance(features @ part.T) for part in (of_expert, of_angle)]
    matrix = np.vstack(parts)
    some = np.vstack([features, fit.training.unlabelled[: len(features), :size]]) @ matrix.T
    centred = some - some.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return View.of(axes[:, -inputs:].T @ matrix)


def _centres(unlabelled: Array) -> tuple[Array, tuple[float, ...]]:
    """Of the scene's clusters, and the bounds of a squared distance to the nearest."""
    if not len(unlabelled):
        return unlabelled, (1.0, 1.0)
    centres = cluster_means(k_means(unlabelled, defaults.NOVELTY.centres), unlabelled)
    to_centre = pairwise(centres)(planar(unlabelled)).min(axis=0)
    spreads = np.quantile(to_centre, defaults.NOVELTY.spreads).clip(_LEAST_SQUARE)
    return centres, tuple(spreads.tolist())


def _held_out_distances(fit: Fit, inputs: Array, kept: Array) -> Array:
    """Squared, from each of the fit's rows to the nearest kept label of another group.

    A class with one group has only other classes to be near, and they may be very far. So its
    distances are capped at a few times its own spread, and at less for a large group.
    """
    groups = fit.training.samples.group
    classes = fit.training.classes
    to_kept = pairwise(inputs[kept])(planar(inputs[fit.rows]))
    to_kept[groups[kept, None] == groups[fit.rows]] = to_kept.max()
    bounds = np.full(len(fit.training.ids), np.inf)
    for number, own in enumerate(members(classes)):
        if len(own) >= defaults.SMALL_GROUP and not np.ptp(groups[own]):
            reach = 1 + defaults.NOVELTY.lone_reach / np.sqrt(len(own))
            bounds[number] = reach * inputs[own].var(axis=0).sum()
    return np.asarray(np.minimum(to_kept.min(axis=0), bounds[classes[fit.rows]]))


def _with_faint_channels(novelty: Novelty, fit: Fit) -> Novelty:
    """With the weaker half of the last whitening's components, and the most length they reach."""
    whitened = np.flatnonzero(np.isin(fit.space.kinds, ("neighbours", "bands")))
    if not len(whitened):
        return novelty
    own_kind = np.flatnonzero(fit.space.kinds == fit.space.kinds[whitened[-1]])
    first = int(own_kind[len(own_kind) // 2])
    stop = int(own_kind[-1]) + 1
    of_labels = np.linalg.norm(fit.features[:, first:stop], axis=1)
    of_unlabelled = np.linalg.norm(fit.training.unlabelled[:, first:stop], axis=1)
    of_scene = np.append(of_labels, of_unlabelled)
    edge = max(float(of_labels.max()), float(np.quantile(of_scene, 0.99)), _LEAST_EDGE)
    return replace(novelty, faint=(first, stop), faint_edge=edge)


def fit_novelty(fit: Fit, plans: list[ExpertPlan]) -> Novelty:
    """`plans` are a head's experts."""
    training = fit.training
    has_context = len(plans) > 1
    size, count = defaults.NOVELTY.large if has_context else defaults.NOVELTY.small
    view = _view(fit, plans[0].view, size)
    inputs = training.table.viewed(view.on_rows)
    # They cover the labels, rather than follow them, so that a rare kind of label is not lost.
    kept = farthest_first(inputs, count)
    centres, spreads = _centres(view.on_rows(training.unlabelled))
    novelty = Novelty(view, inputs[kept], centres, spreads, 1.0, defaults.NOVELTY.limit)

    features = planar(fit.features)
    nearest = novelty.nearest(view(features))
    nearest[0] = _held_out_distances(fit, inputs, kept)
    ambiguities = None
    if has_context:
        groups = training.samples.group
        distances = (plan.held_out_distances(training, fit.rows, groups) for plan in plans)
        ambiguities = joint_ambiguity(*distances)
    held_out = novelty.combined(nearest, ambiguities, features)
    edge = max(float(np.quantile(held_out, defaults.NOVELTY.within)), _LEAST_EDGE)
    if fit.are_borrowed and len(training.unlabelled):  # a library is cleaner than any pixel
        of_scene = novelty(planar(training.unlabelled))
        edge = max(edge, float(np.quantile(of_scene, defaults.NOVELTY.known)))
    novelty = replace(novelty, edge=edge)
    return novelty if fit.is_plain else _with_faint_channels(novelty, fit)
