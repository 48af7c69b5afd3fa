"""An expert before its KPCA and RVM are fitted: its view, its teacher, and its prototypes."""

from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.compute.tiles import planar
from hsi_rvm.learn.kernel_loops import pairwise
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.expert import Prototypes, View
from hsi_rvm.pipeline.fit import Fit
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.training_set import TrainingSet

_WITHIN_RADIUS = 0.98  # the share of held-out labels. It defines the unit of remoteness


@dataclass(frozen=True, eq=False)
class ExpertPlan:
    view: View
    teacher: Teacher
    prototypes: Prototypes
    prototype_rows: Array  # among the labels

    @classmethod
    def of(cls, fit: Fit, view: View, teacher: Teacher) -> "ExpertPlan":
        training = fit.training
        classes = len(training.ids)
        rows = spread_over(training.classes, max(defaults.PROTOTYPES, classes), fit.rng)
        rows = rows[np.argsort(training.classes[rows], kind="stable")]
        starts = np.searchsorted(training.classes[rows], np.arange(classes + 1))
        prototypes = Prototypes(training.inputs(view, rows), starts, radius=1.0)
        return cls(view, teacher, prototypes, rows)

    def held_out_distances(self, training: TrainingSet, rows: Array, groups: Array) -> Array:
        """As the prototypes give them, (classes, rows), without each row's own group."""
        inputs = training.inputs(self.view, rows)
        gaps = pairwise(self.prototypes.vectors)(planar(inputs))
        same_group = groups[self.prototype_rows, None] == groups[rows]
        gaps[same_group] = gaps.max()
        nearest = np.minimum.reduceat(gaps, self.prototypes.starts[:-1])
        return np.asarray(nearest / self.prototypes.radius**2)

    def with_radius(self, fit: Fit, tolerance: float = 1.0) -> "ExpertPlan":
        """With the radius that few labels lie beyond, when their own group is not counted."""
        by_class = self.held_out_distances(fit.training, fit.rows, fit.training.samples.group)
        bound = float(np.quantile(by_class.min(axis=0), _WITHIN_RADIUS))
        least = 1e-4 * float(self.prototypes.vectors.var(axis=0).sum()) + 1e-12
        radius = float(np.sqrt(max(bound, least))) * tolerance
        return replace(self, prototypes=replace(self.prototypes, radius=radius))
