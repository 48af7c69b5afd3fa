"""What the teachers say of labelled pixels when they have not seen their groups."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hsi_rvm.arrays import Array
from hsi_rvm.compute.tiles import planar
from hsi_rvm.learn.kernel_loops import pairwise
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.blend import Evidence
from hsi_rvm.model.expert import Prototypes, View
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class Pupil:
    """An expert before it is fitted: its view, its teacher, and its prototypes among the labels."""

    view: View
    teacher: Teacher
    bases: int
    prototypes: Prototypes
    prototype_rows: Array

    @classmethod
    def of(
        cls,
        view: View,
        teacher: Teacher,
        bases: int,
        training: TrainingSet,
        rng: np.random.Generator,
    ) -> "Pupil":
        rows = spread_over(training.classes, max(defaults.PROTOTYPES, len(training.ids)), rng)
        rows = rows[np.argsort(training.classes[rows], kind="stable")]
        starts = np.searchsorted(training.classes[rows], np.arange(len(training.ids) + 1))
        vectors = view.on_rows(training.table.take(rows).features)
        return cls(view, teacher, bases, Prototypes(vectors, starts, 1.0), rows)

    def held_out_distances(self, training: TrainingSet, rows: Array, groups: Array) -> Array:
        """As the prototypes give them, (classes, rows), without each row's own group."""
        inputs = self.view.on_rows(training.table.take(rows).features)
        gaps = pairwise(self.prototypes.vectors)(planar(inputs))
        gaps[groups[self.prototype_rows, None] == groups[rows]] = gaps.max()
        return np.asarray(
            np.minimum.reduceat(gaps, self.prototypes.starts[:-1]) / self.prototypes.radius**2
        )

    def with_radius(self, training: TrainingSet, rows: Array, tolerance: float = 1.0) -> "Pupil":
        """With the radius that few labels lie beyond, when their own group is not counted."""
        gaps = self.held_out_distances(training, rows, training.samples.group).min(axis=0)
        least = 1e-4 * float(self.prototypes.vectors.var(axis=0).sum()) + 1e-12
        radius = np.sqrt(max(float(np.quantile(gaps, defaults.FAMILIAR_SHARE)), least))
        return replace(self, prototypes=replace(self.prototypes, radius=float(radius) * tolerance))


class Trial(NamedTuple):
    """Held-out evidence, with the truth and the worth of each pixel."""

    evidence: Evidence
    classes: Array
    worth: Array
    independent: bool  # else the rest of each pixel's group was seen


def _probabilities(scores: Array) -> Array:
    return np.asarray(softmax(defaults.SHARPNESS * scores, axis=-1), np.float32)


def held_out_trials(
    pupils: list[Pupil], smoothed: bool, training: TrainingSet, rows: Array
) -> list[Trial]:
    """One trial without each row's group, and one without just its tile if groups are large."""
    table, membership = training.table.take(rows), training.membership(rows)
    ridges = [
        p.teacher.held_out(p.view.on_rows(table.features), membership, training.fields[rows])
        for p in pupils
    ]

    def trial(groups: Array, own: Array, independent: bool) -> Trial:
        opinions = [_probabilities(ridge.scores(groups[rows])[own]).T for ridge in ridges]
        if smoothed:
            ends = table.take(own).neighbours
            probes = (
                pupils[0]
                .view.on_rows(table.store[ends.ravel()])
                .reshape(len(own), ends[0].size, -1)
            )
            nearby = _probabilities(ridges[0].scores_at(probes, groups[rows], own))
            opinions[1:1] = nearby.reshape(*ends.shape, -1).mean(axis=2).transpose(1, 2, 0)
        distances = [pupil.held_out_distances(training, rows[own], groups) for pupil in pupils]
        evidence = Evidence(
            list(map(np.ascontiguousarray, opinions)),
            distances[0],
            distances[-1].min(axis=0),
            np.zeros((0, len(own))),
        )
        worth = training.evidence_weights(rows, groups)[own]
        return Trial(evidence, training.classes[rows[own]], worth, independent)

    groups, tiles = training.samples.group, training.tiles
    trials = [trial(groups, np.arange(len(rows)), independent=True)]
    was_cut = np.flatnonzero(np.bincount(tiles)[tiles[rows]] < np.bincount(groups)[groups[rows]])
    if len(pupils) > 1 and len(was_cut):
        trials.append(trial(tiles, was_cut[::2], independent=False))
    return trials
