"""Fitting an expert: KPCA and an RVM, on the labels or on a teacher's soft labels."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hsi_rvm.arrays import Array
from hsi_rvm.config import Config
from hsi_rvm.learn.assembly import RvmFit, fit_kpca
from hsi_rvm.learn.kernels import Expansion, Kernel, typical_distance
from hsi_rvm.learn.machine import Machine
from hsi_rvm.learn.multiclass import probabilities
from hsi_rvm.learn.problem import SolverOptions
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.expert import View
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.training_set import TrainingSet

_SOFTENINGS = np.geomspace(0.05, 2, 25)


class DistillationSet(NamedTuple):
    """What an RVM is fitted to."""

    inputs: Array
    membership: Array  # (rows, classes)
    weight: float = 1.0
    easy_share: float = 1.0


def labels_alone(training: TrainingSet, inputs: Array) -> DistillationSet:
    order = np.argsort(training.classes, kind="stable")
    return DistillationSet(inputs[order], training.membership(order))


def distil(
    teacher: Expansion,
    view: View,
    training: TrainingSet,
    unlabelled: Array,
    rng: np.random.Generator,
) -> DistillationSet:
    """Labelled pixels, their neighbours, where rare classes are, and the inputs `unlabelled`."""
    table = training.table
    labelled = table.own[spread_over(training.classes, defaults.LABELLED_ROWS, rng)]
    ends = table.take(training.validation_rows(defaults.NEARBY_ROWS, rng)).neighbours
    shuffled = rng.permutation(ends[~np.isin(ends, labelled)])
    nearby = shuffled[np.sort(np.unique(shuffled, return_index=True)[1])][: defaults.NEARBY_ROWS]
    known = table.store[np.append(labelled, nearby)]
    inputs = np.concatenate([view.on_rows(known), unlabelled])
    scores = teacher.on_rows(inputs)
    best = scores.argmax(axis=1)
    drawn = len(known) + spread_over(best[len(known) :], defaults.UNLABELLED_ROWS, rng)
    rows = np.append(np.arange(len(known)), drawn)
    rows = rows[np.argsort(best[rows], kind="stable")]
    membership = softmax(defaults.GUESS_SHARPNESS * scores[rows], axis=1)
    return DistillationSet(inputs[rows], membership, defaults.DISTILLED_WEIGHT, defaults.EASY_SHARE)


@dataclass(frozen=True, eq=False)
class Student:
    reducer: Expansion | None
    machine: Machine
    outputs: Expansion

    def softened_like(self, teacher: Expansion, inputs: Array, scheme: str) -> "Student":
        """With its outputs scaled to be as sure as the teacher, which the blend was fitted to."""
        wanted = softmax(defaults.SHARPNESS * teacher.on_rows(inputs), axis=1).max(axis=1).mean()
        outputs = self.outputs(self.reducer(inputs.T) if self.reducer else inputs.T)
        classes = len(teacher.bias)
        found = [
            probabilities(outputs * s, classes, scheme).max(axis=0).mean() for s in _SOFTENINGS
        ]
        scale = np.float32(np.interp(wanted, found, _SOFTENINGS))
        scaled = replace(
            self.outputs, weights=self.outputs.weights * scale, bias=self.outputs.bias * scale
        )
        return replace(self, outputs=scaled)


@dataclass(frozen=True, eq=False)
class StudentFit:
    """KPCA and then an RVM. `labelled` is the inputs of some labels, which set their widths."""

    config: Config
    rng: np.random.Generator
    jobs: int | None

    def classifier(self, data: DistillationSet, labelled: Array, bases: int | None) -> Student:
        X, membership, weight, easy_share = data
        reducer, X, distance = self._reduced(X, membership.argmax(axis=1), labelled)
        fit = self._rvm(defaults.DISTILLED_GAMMA, distance, weight, bases)
        scheme = self.config.rvm.multi_class
        machine = fit.classifier(X, membership, np.full(len(X), weight), scheme, easy_share)
        return Student(reducer, machine, machine.expansion.astype(np.float32))

    def regressor(
        self, X: Array, targets: Array, labelled: Array, bases: int | None
    ) -> tuple[Expansion | None, Machine]:
        reducer, X, distance = self._reduced(X, np.zeros(len(X), int), labelled)
        fit = self._rvm(defaults.VALUE_GAMMA, distance, 1.0, bases)
        return reducer, fit.regressor(X, targets, np.ones(len(X)))

    def _reduced(
        self, X: Array, strata: Array, labelled: Array
    ) -> tuple[Expansion | None, Array, float]:
        """The KPCA, the components of X, and the typical distance between those of labels."""
        settings, distance = self.config.reducer, typical_distance(labelled)
        if settings.method == "none":
            return None, X, distance
        name = "linear" if settings.method == "pca" else settings.method
        kernel = Kernel.of_scale(name, settings.scale * distance)
        kpca = fit_kpca(
            kernel,
            X,
            strata,
            settings.landmarks,
            settings.components,
            self.rng,
            defaults.FLOAT32_NULL,
        )
        reducer = kpca.projection.astype(np.float32)
        return reducer, reducer.on_rows(X), typical_distance(reducer.on_rows(labelled))

    def _rvm(self, usual_gamma: float, distance: float, weight: float, bases: int | None) -> RvmFit:
        settings = self.config.rvm
        gamma = (usual_gamma if settings.gamma == "auto" else settings.gamma) / distance**2
        return RvmFit(
            replace(Kernel.of_gamma(settings.kernel, gamma), degree=settings.degree),
            SolverOptions(settings.solver, settings.max_iter, 1e-3 * weight, settings.hyperprior),
            bases if settings.max_basis == "auto" else settings.max_basis,
            self.rng,
            self.jobs,
        )
